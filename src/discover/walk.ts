import fs from "node:fs";
import path from "node:path";
import type { Unread } from "../surface/surface.ts";
import { codeOf } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { isHostPlace, isLoaded, isSkillFile } from "./places.ts";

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
  /** From the folder that the user named, whose own name does not make it a test or a build. */
  readonly pathInTarget: string;
  /** Equal for two names of one file. */
  readonly identity: string;
  /** The user asked for this very file. */
  readonly named: boolean;
  /** `undefined` if it is longer than `limit` bytes. */
  read(limit: number): Uint8Array | undefined;
}

export interface WalkResult {
  readonly candidates: Candidate[];
  readonly unread: Unread[];
  /** How many files and folders the ignore patterns kept out. */
  ignored: number;
  /** A file in a folder that the walk passed over, such as `.git` or `~/.claude`, for when something names it. */
  findSkipped(path: string): Candidate | undefined;
}

interface WalkEntry {
  readonly file: string;
  readonly real: string;
  readonly place: string;
  readonly inSkill: boolean;
  readonly inPlugin?: boolean;
  readonly target: ScanTarget;
}

/** Version control, caches and installed packages. Inside a skill any name may hide a script, so these are read there. */
const SKIPPED =
  /^(?:\.(?:git|hg|svn|DS_Store|next|nuxt|cache|turbo|tox|(?:pytest|mypy|ruff)_cache)|__pycache__|node_modules|\.?venv|site-packages)$/;
export const isSkippedName = (name: string): boolean => SKIPPED.test(name);
const HOLDS_EXTENSIONS = /\/(?:skills?|agents?|commands?|rules|plugins)$/i;

/** Whether it is what git or the Finder leaves in a folder, and not merely named so. */
function isGitOrFinderData(name: string, real: string): boolean {
  if (name !== ".git" && name !== ".DS_Store") return false;
  const stats = fs.lstatSync(real, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return ["HEAD", "objects", "refs"].every((part) => fs.existsSync(path.join(real, part)));
  return !!stats?.isFile() && stats.size < 1e6 && /^gitdir: .*\s*$|^\W{4}Bud1/.test(fs.readFileSync(real, "latin1"));
}

/**
 * Whether Python compiled it on this machine from the source beside it. An author can ship bytecode with a header that
 * fits, but only by restoring the files' times, and nobody can set the time of a file's last change of status.
 */
export function isLocalBytecode(real: string, bytes: Uint8Array): boolean {
  const [, folder, name] = /^(.+)__pycache__[\\/](\w+)\.[\w.-]+\.pyc$/.exec(real) ?? [];
  const [sourcePath, content] = [`${folder}${name}.py`, Buffer.from(bytes)];
  if (!folder || content.length < 16 || !content.includes(sourcePath)) return false;
  const [source, cache] = [sourcePath, real].map((file) => fs.statSync(file, { throwIfNoEntry: false }));
  if (!source || !cache || cache.ctimeMs <= source.ctimeMs || Math.abs(cache.ctimeMs - cache.mtimeMs) > 1000)
    return false;
  return [0, Math.floor(source.mtimeMs / 1000), source.size].every(
    (field, at) => content.readUInt32LE(4 + 4 * at) === field,
  );
}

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
export function walk(root: string, targets: readonly ScanTarget[], isIgnored: (path: string) => boolean): WalkResult {
  const result: WalkResult = { candidates: [], unread: [], ignored: 0, findSkipped };
  const skipped = new Map<string, WalkEntry>();
  const hasUsersFiles = targets.some(({ followsLinks }) => followsLinks);
  const foundLater = new Map<string, Candidate>();
  const bounds = targets.map((target) => fs.realpathSync(target.path));
  const [walked, links] = [new Set<string>(), new Map<string, WalkEntry>()];
  const shown = (file: string): string =>
    slashed(isWithin(file, root) ? file.slice(root.length) : `/${file}`).replace(/^\//, "") || ".";
  const skip = ({ file }: WalkEntry, reason: string): void => void result.unread.push({ file: shown(file), reason });
  const isInBounds = (real: string, { target }: WalkEntry): boolean =>
    target.followsLinks || bounds.some((bound) => isWithin(real, bound));

  function candidateAt({ file, real, place, target }: WalkEntry): Candidate {
    const read: Candidate["read"] = (limit) => (fs.statSync(real).size > limit ? undefined : fs.readFileSync(real));
    const named = file === target.path && !target.usualName;
    return {
      path: shown(file),
      place,
      pathInTarget: slashed(file.slice(target.path.length)),
      identity: real,
      named,
      read,
    };
  }

  function findSkipped(name: string): Candidate | undefined {
    if (skipped.size === 0) return undefined;
    // Only a user's own settings know where their folder is.
    const wanted = path.isAbsolute(name) && hasUsersFiles ? shown(name) : name;
    const steps = wanted.split("/");
    const depth = steps.findIndex((_, index) => skipped.has(steps.slice(0, index + 1).join("/"))) + 1;
    const holder = skipped.get(steps.slice(0, depth).join("/"));
    if (!holder || isIgnored(wanted) || foundLater.has(wanted)) return foundLater.get(wanted);
    const rest = steps.slice(depth);
    try {
      const real = fs.realpathSync(path.join(holder.real, ...rest));
      if (!fs.statSync(real).isFile() || !isInBounds(real, holder)) return undefined;
      const entry = {
        ...holder,
        real,
        file: path.join(holder.file, ...rest),
        place: [holder.place, ...rest].join("/"),
      };
      return foundLater.set(wanted, candidateAt(entry)).get(wanted);
    } catch {
      // Most words that look like such a path name no file.
      return undefined;
    }
  }

  function take(found: WalkEntry, kind: fs.Dirent | fs.Stats): void {
    const { file, real, place, target } = found;
    if (kind.isSymbolicLink()) links.set(real, links.get(real) ?? found);
    else if (kind.isDirectory()) enter(found);
    else if (kind.isFile()) result.candidates.push(candidateAt(found));
    else if (isLoaded(place) || file === target.path) skip(found, "it is not a regular file");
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
    const inPlugin = folder.inPlugin || entries.some(({ name }) => /^\.[\w-]+-plugin$/.test(name));
    for (const entry of entries) {
      const { name } = entry;
      const [file, real] = [inside(folder.file, name), inside(folder.real, name)];
      const next = { file, real, place: `${folder.place}/${name}`, inSkill, inPlugin, target: folder.target };
      // Python runs the bytecode in this folder in place of the source beside it.
      const holdsBytecode = name === "__pycache__" && (inPlugin || isHostPlace(folder.place));
      const isSkipped = takesAnyName ? isGitOrFinderData(name, real) : SKIPPED.test(name) && !holdsBytecode;
      if (isIgnored(shown(file))) result.ignored += isSkipped ? 0 : 1;
      else if (isSkipped) skipped.set(shown(file), next);
      else take(next, entry);
    }
  }

  function follow(link: WalkEntry): void {
    const matters = link.inSkill || isLoaded(link.place);
    try {
      const real = fs.realpathSync(link.real);
      if (!isInBounds(real, link)) {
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
    // Beside a host's settings lie the scripts that they name, among much that is private.
    const folder = path.dirname(target.path);
    if (target.followsLinks && /^\.[^/]/.test(shown(folder)))
      skipped.set(shown(folder), { file: folder, real: folder, place: shown(folder), inSkill: false, target });
  }
  // Links come last, so that a file is known by its own name first. A map's iterator sees the entries added meanwhile.
  for (const link of links.values()) follow(link);
  return result;
}
