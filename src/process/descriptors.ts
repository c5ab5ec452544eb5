import type { ChildProcess } from "node:child_process";
import fs from "node:fs";
import type { Writable } from "node:stream";
import { Failure, orAbsent } from "../text/failure.ts";

/** What a new process is handed besides its three streams. */
export interface Descriptors {
  /** Bytes, in base64, that it can read from descriptor `DATA_DESCRIPTOR`. */
  readonly data?: string | undefined;
  /** Files, which are opened through no link. Their descriptors follow that one. */
  readonly files: readonly string[];
}

export const DATA_DESCRIPTOR = 3;
/** Linux's `O_PATH`: a handle on the file itself, which needs no right to read it. */
const PATH_ONLY = 0o10000000;
const CLOSE_ON_EXEC = 0o2000000;

type Entry = "pipe" | "ignore" | number;

/** Our descriptors from `first` on that a new process would inherit, in order. Node marks all of its own to be closed. */
function inherited(first: number): number[] {
  const isKept = (descriptor: number): boolean => {
    const info = orAbsent(() => fs.readFileSync(`/proc/self/fdinfo/${descriptor}`, "utf8"));
    const flags = /^flags:\s*(\d+)/m.exec(info ?? "")?.[1];
    return flags !== undefined && !(Number.parseInt(flags, 8) & CLOSE_ON_EXEC);
  };
  return fs
    .readdirSync("/proc/self/fd")
    .map(Number)
    .filter((descriptor) => descriptor >= first && isKept(descriptor))
    .sort((a, b) => a - b);
}

function openExactly(file: string): number {
  const descriptor = fs.openSync(file, PATH_ONLY | fs.constants.O_NOFOLLOW);
  if (fs.readlinkSync(`/proc/self/fd/${descriptor}`) === file && !fs.fstatSync(descriptor).isSymbolicLink())
    return descriptor;
  fs.closeSync(descriptor);
  throw new Failure(`${file} was moved just now; run the command again`);
}

/** Gives `start` the entries of `stdio` that follow the three streams. */
export function withDescriptors(
  descriptors: Descriptors | undefined,
  start: (more: Entry[]) => ChildProcess,
): ChildProcess {
  if (!descriptors) return start([]);
  const opened: number[] = [];
  try {
    for (const file of descriptors.files) opened.push(openExactly(file));
    const more: Entry[] = ["pipe", ...opened];
    // Whatever our own parent left open would pass into the sandbox, so /dev/null takes its place.
    for (const stray of inherited(DATA_DESCRIPTOR + more.length)) {
      while (DATA_DESCRIPTOR + more.length < stray) more.push("ignore");
      const nothing = fs.openSync("/dev/null", "r");
      for (const list of [opened, more]) list.push(nothing);
    }
    const child = start(more);
    const pipe = child.stdio[DATA_DESCRIPTOR] as Writable | undefined;
    pipe?.on("error", () => {}).write(descriptors.data ?? "", "base64", () => pipe.destroy());
    return child;
  } finally {
    for (const descriptor of opened) fs.closeSync(descriptor);
  }
}
