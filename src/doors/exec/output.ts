import fs from "node:fs";
import { Transform } from "node:stream";
import type { AttachedLaunch } from "../../process/attached.ts";
import { messageOf } from "../../text/failure.ts";

/** Gives the text with its secrets masked, or `null` if it holds none. */
export type OutputMask = (text: string) => Promise<string | null>;

const COMPLAINT_LENGTH = 16 * 1024;
const MASKED_AT_ONCE = 8 * 1024 * 1024;
/** A secret may be split between two writes, so an unfinished line waits this long for its end. */
const LINE_WAIT_MS = 50;
const LONGEST_LINE = 1024 * 1024;

async function masked(bytes: Buffer, mask: OutputMask): Promise<Buffer> {
  const text = await mask(bytes.toString());
  return text === null ? bytes : Buffer.from(text);
}

export function maskingLines(mask: OutputMask): Transform {
  let held = Buffer.alloc(0);
  let written: Promise<unknown> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  const release = (length: number): Promise<unknown> => {
    const bytes = held.subarray(0, length);
    held = held.subarray(length);
    clearTimeout(timer);
    written = written.then(async () => bytes.length > 0 && stream.push(await masked(bytes, mask)));
    return written;
  };
  // Only the command's own silence ends a line early, not a slow mask or a slow reader.
  const waitForEnd = (): void => {
    if (held.length === 0) return;
    timer = setTimeout(() => (stream.writableLength > 0 ? waitForEnd() : release(held.length)), LINE_WAIT_MS);
  };
  const stream: Transform = new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      held = Buffer.concat([held, chunk]);
      const length = held.lastIndexOf("\n") + 1 || (held.length > LONGEST_LINE ? held.length : 0);
      release(length)
        .then(waitForEnd)
        .then(() => done(), done);
    },
    flush: (done): void => void release(held.length).then(() => done(), done),
  });
  return stream;
}

async function maskedInParts(bytes: Buffer, mask: OutputMask): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (let start = 0; start < bytes.length; ) {
    const part = bytes.subarray(start, start + MASKED_AT_ONCE);
    const length = (start + part.length < bytes.length && part.lastIndexOf("\n") + 1) || part.length;
    parts.push(await masked(part.subarray(0, length), mask));
    start += length;
  }
  return Buffer.concat(parts);
}

/** Masks a file of output. What cannot be checked for secrets is replaced by a notice. */
export async function maskInPlace(file: string, mask: OutputMask): Promise<void> {
  try {
    const bytes = fs.readFileSync(file);
    const changed = await maskedInParts(bytes, mask);
    if (!changed.equals(bytes)) fs.writeFileSync(file, changed);
  } catch (error) {
    fs.writeFileSync(
      file,
      `The command ran, but Toolfence withheld its output, which it could not check: ${messageOf(error)}\n`,
    );
  }
}

const withErrorsInOutput = (launch: AttachedLaunch): AttachedLaunch => ({
  ...launch,
  command: "/bin/sh",
  args: ["-c", 'exec "$@" 2>&1', "toolfence", launch.command, ...launch.args],
});

/** Passes a command's output through us, to mask its secrets and to hear its errors. A file or a terminal gets it directly. */
export class CommandOutput {
  readonly launch: AttachedLaunch;
  readonly filters: { stdout?: Transform; stderr?: Transform } = {};
  readonly #mask: OutputMask | undefined;
  readonly #stdout = fs.fstatSync(1);
  readonly #stderr = fs.fstatSync(2);
  #complaints = "";

  constructor(mask: OutputMask | undefined, launch: AttachedLaunch, startsJobs: boolean) {
    this.launch = launch;
    this.#mask = mask;
    // A job would lose its streams when we exit.
    if (startsJobs || (launch.leavesJobs && !mask)) return;
    // The command gets a socket from us, which it can tell from a pipe. Only masking is worth that.
    const passesThrough = (stream: fs.Stats): boolean => stream.isSocket() || (mask !== undefined && stream.isFIFO());
    const errors: OutputMask = async (text) => {
      this.#complaints = (this.#complaints + text).slice(-COMPLAINT_LENGTH);
      return (await mask?.(text)) ?? null;
    };
    if (this.#stdout.ino !== this.#stderr.ino) {
      if (mask && passesThrough(this.#stdout)) this.filters.stdout = maskingLines(mask);
      if (passesThrough(this.#stderr)) this.filters.stderr = maskingLines(errors);
    } else if (mask && passesThrough(this.#stdout)) {
      // Two ways to one stream would put its lines out of order.
      this.launch = withErrorsInOutput(launch);
      this.filters.stdout = maskingLines(errors);
    }
  }

  /** The end of its standard error. */
  get complaints(): string {
    return this.#complaints;
  }

  /** Claude Code collects both streams in one file, and lets no hook change what a failed command left there. */
  async maskFile(): Promise<void> {
    const isHostsFile = this.#stdout.isFile() && this.#stdout.ino === this.#stderr.ino;
    if (!this.#mask || !isHostsFile || process.platform !== "linux") return;
    await maskInPlace("/proc/self/fd/1", this.#mask);
  }
}
