// Usage: npx tsx scripts/train-wording.ts DATA_FOLDER
// Fits the wording model on training/wording/ and on the public records in DATA_FOLDER, and rewrites its weights.
import fs from "node:fs";
import { fitHostility, fitOffences, quantized } from "./wording/fit.ts";
import { fitScreen } from "./wording/fit-screen.ts";
import { leaveEachSourceOut, loadSamples, SEED, thresholdsFrom } from "./wording/held-out.ts";
import { seeded } from "./wording/random.ts";

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("usage: npx tsx scripts/train-wording.ts DATA_FOLDER");

const samples = loadSamples(folder);
const folds = leaveEachSourceOut(samples);
if (folds.length < 2) throw new Error(`${folder} must hold records from several sources, to choose thresholds by`);
const hostility = fitHostility(samples, seeded(SEED));
const offences = fitOffences(samples, hostility, seeded(SEED));

const base64 = (weights: Float32Array): string => Buffer.from(quantized(weights).buffer).toString("base64");
const screen = fitScreen(samples, seeded(SEED));
const stored = {
  thresholds: thresholdsFrom(folds),
  screen: base64(screen),
  hostility: base64(hostility),
  offences: base64(offences),
};
fs.writeFileSync(new URL("../src/scan/wording/weights.json", import.meta.url), `${JSON.stringify(stored, null, 2)}\n`);
console.log(`Fitted on ${samples.length} samples. Thresholds, with each of ${folds.length} sources left out in turn:`);
console.table(stored.thresholds);
