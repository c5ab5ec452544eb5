import { availableParallelism } from "node:os";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { isMarkdown } from "../discover/places.ts";
import { adoptVerdicts, passageOf, verdictsOn } from "../scan/prose/match.ts";
import type { Prompt } from "../surface/surface.ts";
import { type Answer, type Batch, claim, isFree, isReadSoon, newState } from "./prose-batch.ts";

/** In characters. The thread starts when there is a whole batch, or when so many documents promise several. */
const BATCH = 128 * 1024;
const MANY_DOCUMENTS = 100;
/** A running thread gets small batches first, so that it does not stand idle while a whole one is found. */
const FIRST = { count: 4, size: 8 * 1024 } as const;
/** This thread reads its first batches many times slower than the other, so it helps only with more left than this. */
const LEFT_TO_THREAD = 12;

/** Reading makes little but short-lived objects, which a small nursery keeps in the processor's cache. */
const resourceLimits = { maxYoungGenerationSizeMb: 6 } as const;

interface Sent {
  readonly prompts: readonly Prompt[];
  readonly state: Int32Array;
}

/**
 * Reads prose on a second thread while this one finds files and runs the other rules. It only saves time: a text that
 * the thread has not answered for, whatever the cause, is read by the first rule that asks about it.
 */
export class ProseThread {
  /** For `discover`. */
  readonly listeners = {
    onFound: (path: string): void => this.#expect(path),
    onPrompt: (prompt: Prompt): void => this.#offer(prompt),
  };
  readonly #script: URL;
  readonly #hasSecondCore = availableParallelism() > 1;
  readonly #sent: Sent[] = [];
  #waiting: Prompt[] = [];
  #size = 0;
  #documents = 0;
  #port: MessagePort | undefined;

  constructor(script: URL) {
    this.#script = script;
  }

  #expect(path: string): void {
    if (isMarkdown(path) && ++this.#documents === MANY_DOCUMENTS && this.#hasSecondCore)
      this.#port = start(this.#script);
  }

  #offer(prompt: Prompt): void {
    // What a tool's text may say depends on its other texts, which this thread has to read in any case.
    if (prompt.tool || !this.#hasSecondCore) return;
    this.#waiting.push(prompt);
    this.#size += prompt.value.length;
    const isStarting = this.#port !== undefined && this.#sent.length < FIRST.count;
    if (this.#size >= (isStarting ? FIRST.size : BATCH)) this.#send();
  }

  /** Waits for the thread and takes over its verdicts. While it is far behind, this one reads from the other end. */
  finish(): void {
    if (!this.#port) return;
    this.#send();
    const left = [...this.#sent];
    while (left.length > LEFT_TO_THREAD && isFree((left.at(-LEFT_TO_THREAD) as Sent).state))
      readHere(left.pop() as Sent);
    for (const { state } of left) if (!isReadSoon(state)) break;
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

function readHere({ prompts, state }: Sent): void {
  if (!claim(state)) return;
  try {
    prompts.forEach(verdictsOn);
  } catch {
    // The rules will meet the same fault, and the report will name them.
  }
}

function start(script: URL): MessagePort {
  const { port1, port2 } = new MessageChannel();
  try {
    new Worker(script, { workerData: port2, transferList: [port2], resourceLimits }).on("error", () => {}).unref();
  } catch {
    // Node's permission model can forbid threads.
  }
  return port1;
}
