process.argv[2] = "offer.json";
process.argv[3] = "../received";
await import("../scripted.mjs");
