import { setFlagsFromString } from "node:v8";
import { type MessagePort, workerData } from "node:worker_threads";
import { lexicon } from "../scan/prose/lexicon.ts";
import { readProse } from "../scan/prose/read.ts";
import { type Answer, type Batch, claim, markRead } from "./prose-batch.ts";

// The engine of Node 20 optimises hundreds of functions that a scan has nearly done with, on cores that are now in use.
if (process.versions.v8.startsWith("11.")) setFlagsFromString("--interrupt-budget=500000");

// Made while the first batch is still being found.
lexicon();

const port = workerData as MessagePort;

port.on("message", ({ index, state, passages }: Batch) => {
  if (!claim(state)) return;
  try {
    const answer: Answer = {
      index,
      verdicts: passages.map(({ text, place, payloads }) => readProse(text, place, payloads)),
    };
    port.postMessage(answer);
  } finally {
    markRead(state);
  }
});
