import fs from "node:fs";
import { Failure } from "../text/failure.ts";

/** The number that the first of a launch's `opens` has in the new process. Those below are left to its own use. */
export const FIRST_OPENED = 10;
/** Linux's `O_PATH`: a handle on the file itself, which needs no right to read it. */
const PATH_ONLY = 0o10000000;

function openExactly(file: string): number {
  const descriptor = fs.openSync(file, PATH_ONLY | fs.constants.O_NOFOLLOW);
  if (fs.readlinkSync(`/proc/self/fd/${descriptor}`) === file && !fs.fstatSync(descriptor).isSymbolicLink())
    return descriptor;
  fs.closeSync(descriptor);
  throw new Failure(`${file} was moved just now; run the command again`);
}

/** Opens files for a new process, through no link, and gives `start` the entries that follow its three streams. */
export function withOpened<T>(files: readonly string[], start: (more: ("ignore" | number)[]) => T): T {
  const opened: number[] = [];
  try {
    for (const file of files) opened.push(openExactly(file));
    return start(files.length === 0 ? [] : [...Array<"ignore">(FIRST_OPENED - 3).fill("ignore"), ...opened]);
  } finally {
    for (const descriptor of opened) fs.closeSync(descriptor);
  }
}
