import fs from "node:fs";
import { Transform } from "node:stream";

/** Gives the text with its secrets masked, or `null` if it holds none. */
export type OutputMask = (text: string) => Promise<string | null>;

const COMPLAINT_LENGTH = 16 * 1024;
const LARGEST_MASKED_FILE = 8 * 1024 * 1024;
/** A secret may be split between two writes, so an unfinished line waits this long for its end. */
const LINE_WAIT_MS = 50;
const LONGEST_LINE = 64 * 1024;

async function masked(bytes: Buffer, mask: OutputMask): Promise<Buffer> {
  const text = bytes.length > 0 ? await mask(bytes.toString()) : null;
  return text === null ? bytes : Buffer.from(text);
}

function maskingLines(mask: OutputMask): Transform {
  let held = Buffer.alloc(0);
  let written: Promise<unknown> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  const release = (length: number): Promise<unknown> => {
    const bytes = held.subarray(0, length);
    held = held.subarray(length);
    clearTimeout(timer);
    if (held.length > 0) timer = setTimeout(() => release(held.length), LINE_WAIT_MS);
    written = written.then(async () => bytes.length > 0 && stream.push(await masked(bytes, mask)));
    return written;
  };
  const stream: Transform = new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      held = Buffer.concat([held, chunk]);
      release(held.length > LONGEST_LINE ? held.length : held.lastIndexOf("\n") + 1).then(() => done(), done);
    },
    flush: (done): void => void release(held.length).then(() => done(), done),
  });
  return stream;
}

/**
 * A command's output, where it can be looked at without the command noticing. A program can tell a file, a pipe or a
 * terminal from the socket that we would give it, so only sockets are passed through us.
 */
export class CommandOutput {
  readonly filters: { stdout?: Transform; stderr?: Transform } = {};
  readonly #mask: OutputMask | undefined;
  readonly #stdout = fs.fstatSync(1);
  readonly #stderr = fs.fstatSync(2);
  #complaints = "";

  constructor(mask: OutputMask | undefined, mayFilter: boolean) {
    this.#mask = mask;
    // Two ways to one socket would put its lines out of order.
    if (!mayFilter || this.#stdout.ino === this.#stderr.ino) return;
    if (mask && this.#stdout.isSocket()) this.filters.stdout = maskingLines(mask);
    if (!this.#stderr.isSocket()) return;
    this.filters.stderr = maskingLines(async (text) => {
      this.#complaints = (this.#complaints + text).slice(-COMPLAINT_LENGTH);
      return (await mask?.(text)) ?? null;
    });
  }

  /** The end of its standard error. */
  get complaints(): string {
    return this.#complaints;
  }

  /** Claude Code collects both streams in one file, and lets no hook change what a failed command left there. */
  async maskFile(): Promise<void> {
    const isHostsFile = this.#stdout.isFile() && this.#stdout.ino === this.#stderr.ino;
    if (!this.#mask || !isHostsFile || process.platform !== "linux" || fs.fstatSync(1).size > LARGEST_MASKED_FILE)
      return;
    const bytes = fs.readFileSync("/proc/self/fd/1");
    const changed = await masked(bytes, this.#mask);
    if (changed !== bytes) fs.writeFileSync("/proc/self/fd/1", changed);
  }
}
