import { type MessagePort, workerData } from "node:worker_threads";
import { readProse } from "../scan/prose/read.ts";
import { type Answer, type Batch, claim, markRead } from "./prose-batch.ts";

const port = workerData as MessagePort;

port.on("message", ({ index, state, passages }: Batch) => {
  if (!claim(state)) return;
  try {
    const answer: Answer = { index, verdicts: passages.map(({ text, place }) => readProse(text, place)) };
    port.postMessage(answer);
  } finally {
    markRead(state);
  }
});
