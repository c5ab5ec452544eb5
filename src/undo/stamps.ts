import fs from "node:fs";
import path from "node:path";
import { orAbsent } from "../text/failure.ts";

/** What a path's status was when it was last read. While that stays the same, so does the content. */
export interface Stamp {
  readonly ino: number;
  readonly size: number;
  readonly mtimeMs: number;
  /** No program can set this one back. */
  readonly ctimeMs: number;
  /** How a change is detected: by a watcher on the path itself, by one on its folder, or only by polling its status. */
  readonly watch: "self" | "parent" | "poll";
}

/** By absolute path. `null` stands for a path that did not exist. */
export type Stamps = ReadonlyMap<string, Stamp | null>;

/** A file's times lag behind the clock by up to one tick of the kernel. */
export const TICK_MS = 16;
/** Disks that keep no fractions count in steps of up to two seconds. */
const tickOf = (ctimeMs: number): number => (ctimeMs % 1000 === 0 ? 2000 : TICK_MS);
const SMALLEST_PAGE = 512;

export const statusOf = (file: string): fs.Stats | undefined =>
  orAbsent(() => fs.lstatSync(file, { throwIfNoEntry: false }));

export const DAY_MS = 24 * 60 * 60_000;

/** The time since a file was written. A missing one is as old as can be. */
export const ageOf = (file: string): number => Date.now() - (statusOf(file)?.mtimeMs ?? 0);

export const namesIn = (folder: string): string[] => orAbsent(() => fs.readdirSync(folder)) ?? [];

export function removeOlderThan(milliseconds: number, folder: string): void {
  for (const file of namesIn(folder).map((name) => path.join(folder, name)))
    if (ageOf(file) > milliseconds) orAbsent(() => fs.rmSync(file));
}

/** A watcher gets no event for a write through another hard link, or to a database's memory-mapped pages. */
function watchFor(status: fs.Stats): Stamp["watch"] {
  if (status.isDirectory()) return "self";
  return status.nlink > 1 || (status.size > 0 && status.size % SMALLEST_PAGE === 0) ? "poll" : "parent";
}

/** A path that changed just now could change again within the same tick, so its stamp matches nothing. */
export function stampOf(status: fs.Stats, watch = watchFor(status)): Stamp {
  const { ino, size, mtimeMs, ctimeMs } = status;
  const settled = Math.abs(Date.now() - ctimeMs) > tickOf(ctimeMs);
  return { ino, size, mtimeMs, ctimeMs: settled ? ctimeMs : -1, watch };
}

export function matches(stamp: Stamp | null | undefined, status: Omit<Stamp, "watch"> | undefined): boolean {
  if (!stamp || !status) return stamp === null && !status;
  const { ino, size, mtimeMs, ctimeMs } = stamp;
  return ctimeMs === status.ctimeMs && mtimeMs === status.mtimeMs && size === status.size && ino === status.ino;
}

export function allMatch(stamps: Iterable<readonly [string, Stamp | null]>): boolean {
  for (const [file, stamp] of stamps) if (!matches(stamp, statusOf(file))) return false;
  return true;
}
