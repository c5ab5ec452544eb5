import type { Readable, Writable } from "node:stream";
import { canonical, type Json } from "../text/json.ts";
import { JSON_LIMITS } from "../text/parse-json.ts";
import { EDGE_LENGTH, type Incoming, readMessage, type Sender, salvage } from "./message.ts";

const NEWLINE = 0x0a;
const UNREAD_LOG_BYTES = 1024 * 1024;
const decoder = new TextDecoder();

/** Cuts bytes into lines. Of a line past the limit it keeps only the two ends. */
export class LineReader {
  #parts: Uint8Array[] = [];
  #length = 0;
  readonly #limit: number;
  readonly #onLine: (line: string, whole: boolean) => void;

  constructor(limit: number, onLine: (line: string, whole: boolean) => void) {
    this.#limit = limit;
    this.#onLine = onLine;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.#add(chunk.subarray(start, end));
      start = end + 1;
      this.flush();
    }
    if (start < chunk.length) this.#add(chunk.subarray(start));
  }

  flush(): void {
    const line = decoder.decode(this.#parts.length === 1 ? this.#parts[0] : Buffer.concat(this.#parts));
    const whole = this.#length <= this.#limit;
    this.#parts = [];
    this.#length = 0;
    if (line.trim() !== "") this.#onLine(line, whole);
  }

  #add(part: Uint8Array): void {
    this.#parts.push(part);
    this.#length += part.length;
    if (this.#length <= this.#limit) return;
    const all = Buffer.concat(this.#parts);
    if (all.length > 2 * EDGE_LENGTH)
      this.#parts = [Buffer.concat([all.subarray(0, EDGE_LENGTH), all.subarray(-EDGE_LENGTH)])];
  }
}

/** Reads one message a line until the stream ends. `receive` also gets the line, to log one that is no message. */
export function readMessages(
  input: Readable,
  sender: Sender,
  receive: (incoming: Incoming, line: string) => void,
): Promise<void> {
  const limit = JSON_LIMITS.characters;
  const lines = new LineReader(limit, (line, whole) =>
    receive(whole ? readMessage(line, sender) : salvage(line, `it is longer than ${limit} bytes`), line),
  );
  return new Promise((resolve) => {
    input.on("data", (chunk: Buffer) => lines.push(chunk));
    input.once("end", () => resolve(lines.flush()));
    input.once("close", resolve).on("error", () => resolve());
  });
}

/** Writes one message a line, and pauses `source` while the reader lags by over `slack` bytes, so that memory stays level. */
export function messageWriter(output: Writable, source?: Readable, slack = 0): (message: Json) => void {
  output.on("drain", () => source?.resume()).once("close", () => source?.resume());
  return (message) => {
    if (output.writable && !output.write(`${canonical(message)}\n`) && output.writableLength > slack) source?.pause();
  };
}

/** Drops lines while nobody reads them, so that a talkative server cannot fill the memory. */
export function writeLog(line: string): void {
  if (process.stderr.writableLength < UNREAD_LOG_BYTES) process.stderr.write(`${line}\n`);
}
