import fs from "node:fs";
import path from "node:path";
import type { Unread } from "../surface/surface.ts";
import { codeOf } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { isLoaded, isSkillFile } from "./places.ts";

/** A file or folder to scan. */
export interface ScanTarget {
  /** Absolute. */
  readonly path: string;
  /** The path that it has when no environment variable has moved it. */
  readonly usualName?: string;
  /** For the user's own settings, which often link into a folder of dotfiles. */
  readonly followsLinks?: boolean;
}

/** A file that the walk found, not yet read. */
export interface Candidate {
  /** As reports show it. */
  readonly path: string;
  /** The path with enough of the folders above it to tell what it is. */
  readonly place: string;
  /** Equal for two names of one file. */
  readonly identity: string;
  /** The user asked for this very file. */
  readonly named: boolean;
  /** `undefined` if it is longer than `limit` bytes. */
  read(limit: number): Uint8Array | undefined;
}

export interface Walk {
  readonly candidates: Candidate[];
  readonly unread: Unread[];
  /** How many files and folders the ignore patterns kept out. */
  ignored: number;
}

interface WalkEntry {
  readonly file: string;
  readonly real: string;
  readonly place: string;
  readonly inSkill: boolean;
  readonly target: ScanTarget;
}

const NEVER_LOADED = /^(?:\.git|\.hg|\.svn|__pycache__|\.(?:pytest|mypy|ruff)_cache|\.DS_Store)$/;
const INSTALLED = /^(?:node_modules|\.?venv|site-packages|\.next|\.nuxt|\.cache|\.turbo|\.tox)$/;
const HOLDS_EXTENSIONS = /\/(?:skills?|agents?|commands?|rules|plugins)$/i;

const slashed = (file: string): string => file.replaceAll(path.sep, "/");

/** `path.join` would tidy the whole path again for every file. */
const inside = (folder: string, name: string): string =>
  (folder.endsWith(path.sep) ? folder : folder + path.sep) + name;

/** A target's own name, and the folders above it if they may be a host's, as in `.claude/agents`. */
function placeOf({ path: file, usualName }: ScanTarget): string {
  const names = slashed(file).split("/").slice(-4);
  const dotted = names.findIndex((name) => name.startsWith("."));
  return usualName ?? names.slice(dotted < 0 ? -1 : dotted).join("/");
}

export const reasonFor = (error: unknown): string =>
  codeOf(error) === "EACCES" || codeOf(error) === "EPERM"
    ? "permission to read it was denied"
    : `it could not be opened (${codeOf(error) ?? "unknown cause"})`;

/** Lists the files under the targets in a fixed order. It opens none, and follows each link at most once. */
export function walk(root: string, targets: readonly ScanTarget[], isIgnored: (path: string) => boolean): Walk {
  const result: Walk = { candidates: [], unread: [], ignored: 0 };
  const bounds = targets.map((target) => fs.realpathSync(target.path));
  const [walked, links] = [new Set<string>(), new Map<string, WalkEntry>()];
  const shown = (file: string): string =>
    slashed(isWithin(file, root) ? file.slice(root.length) : `/${file}`).replace(/^\//, "") || ".";
  const skip = ({ file }: WalkEntry, reason: string): void => void result.unread.push({ file: shown(file), reason });

  function take(spot: WalkEntry, kind: fs.Dirent | fs.Stats): void {
    const { file, real, place, target } = spot;
    if (kind.isSymbolicLink()) links.set(real, links.get(real) ?? spot);
    else if (kind.isDirectory()) enter(spot);
    else if (kind.isFile()) {
      const read: Candidate["read"] = (limit) => (fs.statSync(real).size > limit ? undefined : fs.readFileSync(real));
      const named = file === target.path && !target.usualName;
      result.candidates.push({ path: shown(file), place, identity: real, named, read });
    } else if (isLoaded(place) || file === target.path) skip(spot, "it is not a regular file");
  }

  function enter(folder: WalkEntry): void {
    let entries: fs.Dirent[];
    try {
      entries = fs.readdirSync(folder.real, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    } catch (error) {
      skip(folder, reasonFor(error));
      return;
    }
    walked.add(folder.real);
    const inSkill = folder.inSkill || entries.some(({ name }) => isSkillFile(name));
    const takesAnyName = inSkill || HOLDS_EXTENSIONS.test(`/${folder.place}`);
    for (const entry of entries) {
      const { name } = entry;
      if (NEVER_LOADED.test(name) && !HOLDS_EXTENSIONS.test(`/${folder.place}`)) continue;
      if (name === ".git" || (INSTALLED.test(name) && !takesAnyName)) continue;
      const [file, real] = [inside(folder.file, name), inside(folder.real, name)];
      if (isIgnored(shown(file))) result.ignored++;
      else take({ file, real, place: `${folder.place}/${name}`, inSkill, target: folder.target }, entry);
    }
  }

  function follow(link: WalkEntry): void {
    const matters = link.inSkill || isLoaded(link.place);
    try {
      const real = fs.realpathSync(link.real);
      if (!link.target.followsLinks && !bounds.some((bound) => isWithin(real, bound))) {
        if (matters) skip(link, "it is a link that leaves the scanned folder; name its target too to scan it");
      } else if (!isWithin(link.real, real) && (matters || !walked.has(real)))
        take({ ...link, real }, fs.statSync(real));
    } catch (error) {
      // A loop of links holds nothing that a host could load.
      if (!matters || codeOf(error) === "ELOOP") return;
      skip(link, codeOf(error) === "ENOENT" ? "it is a link to nothing" : reasonFor(error));
    }
  }

  for (const [index, target] of targets.entries()) {
    const real = bounds[index] ?? target.path;
    take({ file: target.path, real, place: placeOf(target), inSkill: false, target }, fs.statSync(real));
  }
  // Links come last, so that a file is known by its own name first. A map's iterator sees the entries added meanwhile.
  for (const link of links.values()) follow(link);
  return result;
}
