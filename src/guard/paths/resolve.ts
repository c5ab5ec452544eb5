import fs from "node:fs";
import path from "node:path";
import { orAbsent } from "../../text/failure.ts";

const MAX_LINKS = 40;
const MAX_LENGTH = 4096;

/** Where the system would end up, following every link, even a dangling one or one before a `..`. */
export function realPath(absolute: string, links = 0): string {
  try {
    return fs.realpathSync.native(absolute);
  } catch {
    const parent = path.dirname(absolute);
    if (parent === absolute || absolute.length > MAX_LENGTH) return path.normalize(absolute);
    const folder = realPath(parent, links);
    const candidate = path.join(folder, path.basename(absolute));
    const target = links < MAX_LINKS ? orAbsent(() => fs.readlinkSync(candidate)) : undefined;
    return target === undefined ? candidate : realPath(under(folder, target), links + 1);
  }
}

/** Joins without tidying, since `..` after a link is not the folder that the link stands in. */
const under = (base: string, written: string): string =>
  path.isAbsolute(written) ? written : `${base}${path.sep}${written}`;

export interface ResolvedPath {
  /** As it is named, before links are followed. */
  readonly named: string;
  readonly real: string;
}

/**
 * Every place that a tool might take a path to mean, the likeliest first. Tools differ in whether they trim quotes,
 * expand the home folder, tidy `..` before following links, and in what a relative path starts from.
 */
export function candidatePaths(written: string, bases: readonly string[], home: string): ResolvedPath[] {
  const trimmed = written.trim().replace(/^["']|["']$/g, "");
  const expanded = trimmed
    .replace(/^(~|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=$|[\\/])/, () => home)
    .replace(/^~(?=[a-z_][\w-]*\/)/, () => path.dirname(home) + path.sep);
  const spellings = expanded === written || expanded !== trimmed ? [expanded] : [written, expanded];
  const absolutes = new Set(spellings.flatMap((spelling) => bases.map((base) => under(base, spelling))));
  return [...absolutes].flatMap((absolute) => {
    const named = path.resolve(absolute);
    const readings = absolute.includes("..") ? [absolute, named] : [named];
    return readings.map((reading) => ({ named, real: realPath(reading) }));
  });
}

const LARGEST_TEXT = 1_000_000;

/** The text of a small, plain file. */
export function smallText(file: string, largest = LARGEST_TEXT): string | undefined {
  return orAbsent(() => {
    const status = fs.statSync(file, { throwIfNoEntry: false });
    return status?.isFile() && status.size <= largest ? fs.readFileSync(file, "utf8") : undefined;
  });
}
