import fs from "node:fs";
import { PassThrough, pipeline, Transform } from "node:stream";
import type { AttachedLaunch } from "../../process/attached.ts";
import { messageOf } from "../../text/failure.ts";

/**
 * Gives the text with its secrets masked, or `null` if it holds none. For an unfinished line that may end in the first
 * part of a secret, it gives an empty text.
 */
export type OutputMask = (text: string, isUnfinished: boolean) => Promise<string | null>;

const COMPLAINT_LENGTH = 16 * 1024;
/** A prompt or a row of dots has no line end, and is shown once the command has been silent for this long. */
const LINE_WAIT_MS = 50;
const LONGEST_LINE = 1024 * 1024;
const LONGEST_SECRET = 16 * 1024;

export function maskingLines(mask: OutputMask): Transform {
  let held: Buffer = Buffer.alloc(0);
  let turn: Promise<unknown> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  const inTurn = (step: () => Promise<void>): Promise<unknown> => {
    clearTimeout(timer);
    turn = turn.then(step).catch((error: Error) => stream.destroy(error));
    return turn;
  };
  /** Masks the first `length` bytes and passes them on, less the last `kept`. */
  const release = async (length: number, { isUnfinished = false, kept = 0 } = {}): Promise<void> => {
    if (length === 0) return;
    const text = await mask(held.toString("utf8", 0, length), isUnfinished);
    if (isUnfinished && text === "") return;
    const shown = text === null ? held.subarray(0, length) : Buffer.from(text);
    const end = Math.max(0, shown.length - kept);
    held = Buffer.concat([shown.subarray(end), held.subarray(length)]);
    stream.push(shown.subarray(0, end));
  };
  const take = async (chunk: Buffer): Promise<void> => {
    held = Buffer.concat([held, chunk]);
    await release(held.lastIndexOf("\n") + 1);
    if (held.length > LONGEST_LINE) await release(held.length, { kept: LONGEST_SECRET });
    waitForEnd();
  };
  // Only the command's own silence ends a line early, not a slow mask or a slow reader.
  const waitForEnd = (): void => {
    const show = (): unknown => inTurn(() => release(held.length, { isUnfinished: true }));
    if (held.length > 0) timer = setTimeout(() => (stream.writableLength > 0 ? waitForEnd() : show()), LINE_WAIT_MS);
  };
  const stream: Transform = new Transform({
    transform: (chunk: Buffer, _encoding, done): void => void inTurn(() => take(chunk)).then(() => done()),
    flush: (done): void => void inTurn(() => release(held.length)).then(() => done()),
  });
  return stream;
}

/** Masks a file of output. What cannot be checked for secrets is replaced by a notice. */
export async function maskInPlace(file: string, mask: OutputMask): Promise<void> {
  let holdsSecret = false;
  const noting: OutputMask = async (...part) => {
    const shown = await mask(...part);
    holdsSecret ||= shown !== null;
    return shown;
  };
  try {
    const parts = fs.createReadStream(file, { highWaterMark: LONGEST_LINE });
    const shown = await pipeline(parts, maskingLines(noting), () => {}).toArray();
    if (holdsSecret) fs.writeFileSync(file, Buffer.concat(shown));
  } catch (error) {
    const notice = `The command ran, but Toolfence withheld its output, which it could not check: ${messageOf(error)}`;
    fs.writeFileSync(file, `${notice}\n`);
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
  /** The end of its standard error. */
  complaints = "";

  constructor(mask: OutputMask | undefined, launch: AttachedLaunch, startsJobs: boolean) {
    this.launch = launch;
    this.#mask = mask;
    // A job would lose its streams when we exit.
    if (startsJobs || (launch.leavesJobs && !mask)) return;
    // The command gets a socket from us, which it can tell from a pipe. Only masking is worth that.
    const passesThrough = (stream: fs.Stats): boolean => stream.isSocket() || (mask !== undefined && stream.isFIFO());
    const errors = mask ? maskingLines(mask) : new PassThrough();
    if (this.#stdout.ino !== this.#stderr.ino) {
      if (mask && passesThrough(this.#stdout)) this.filters.stdout = maskingLines(mask);
      if (passesThrough(this.#stderr)) this.filters.stderr = errors;
    } else if (mask && passesThrough(this.#stdout)) {
      // Two ways to one stream would put its lines out of order.
      this.launch = withErrorsInOutput(launch);
      this.filters.stdout = errors;
    }
    errors.on("data", (text: Buffer) => {
      this.complaints = (this.complaints + text).slice(-COMPLAINT_LENGTH);
    });
  }

  /** Claude Code collects both streams in one file, and lets no hook change what a failed command left there. */
  async maskFile(): Promise<void> {
    const isHostsFile = this.#stdout.isFile() && this.#stdout.ino === this.#stderr.ino;
    if (!this.#mask || !isHostsFile || process.platform !== "linux") return;
    await maskInPlace("/proc/self/fd/1", this.#mask);
  }
}
