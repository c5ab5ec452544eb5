void import("./main.ts");
