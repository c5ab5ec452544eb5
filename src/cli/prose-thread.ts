import { availableParallelism } from "node:os";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { adoptVerdicts, passageOf, verdictsOn } from "../scan/prose/match.ts";
import type { Prompt } from "../surface/surface.ts";
import { type Answer, type Batch, claim, newState, waitUntilRead } from "./prose-batch.ts";

/** In characters. A project with less text than one batch starts no thread. */
const BATCH = 128 * 1024;

/**
 * Reads prose on a second thread while this one finds files and runs the other rules. It only saves time: a text that
 * the thread has not answered for, whatever the cause, is read by the first rule that asks about it.
 */
export class ProseThread {
  readonly #script: URL;
  readonly #sent: { readonly prompts: readonly Prompt[]; readonly state: Int32Array }[] = [];
  #waiting: Prompt[] = [];
  #size = 0;
  #port: MessagePort | undefined;

  constructor(script: URL) {
    this.#script = script;
  }

  offer(prompt: Prompt): void {
    // What a tool's text may say depends on its other texts, which this thread has to read in any case.
    if (prompt.tool) return;
    this.#waiting.push(prompt);
    this.#size += prompt.value.length;
    if (this.#size >= BATCH) this.#send();
  }

  /** Reads from the last batch backwards until it meets the thread, and takes over the thread's verdicts. */
  finish(): void {
    if (!this.#port) return;
    this.#send();
    for (const { prompts, state } of this.#sent.toReversed()) {
      if (claim(state)) readHere(prompts);
      else waitUntilRead(state);
    }
    for (let got = receiveMessageOnPort(this.#port); got; got = receiveMessageOnPort(this.#port)) {
      const { index, verdicts }: Answer = got.message;
      for (const [at, found] of verdicts.entries()) adoptVerdicts(this.#sent[index]?.prompts[at] as Prompt, found);
    }
    this.#port.close();
  }

  #send(): void {
    this.#port ??= start(this.#script);
    const batch: Batch = { index: this.#sent.length, state: newState(), passages: this.#waiting.map(passageOf) };
    this.#port.postMessage(batch);
    this.#sent.push({ prompts: this.#waiting, state: batch.state });
    this.#waiting = [];
    this.#size = 0;
  }
}

function readHere(prompts: readonly Prompt[]): void {
  try {
    prompts.forEach(verdictsOn);
  } catch {
    // The rules will meet the same fault, and the report will name them.
  }
}

function start(script: URL): MessagePort {
  const { port1, port2 } = new MessageChannel();
  try {
    if (availableParallelism() > 1)
      new Worker(script, { workerData: port2, transferList: [port2] }).on("error", () => {}).unref();
  } catch {
    // Node's permission model can forbid threads.
  }
  return port1;
}
