import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import { isPresent } from "../config/read-file.ts";
import { Failure } from "../text/failure.ts";

export const PROJECT_FILES = ["toolclad.toml"];
export const SCOPE_FILES = ["scope.toml", "scope/scope.toml"];

/** The paths at which each of `names` is looked for, nearest first: beside a manifest, then in the folders above it. */
export function* searchPaths(manifest: string, names: readonly string[]): Generator<string> {
  for (let below = path.resolve(manifest); path.dirname(below) !== below; below = path.dirname(below))
    for (const name of names) yield path.join(path.dirname(below), name);
}

export function nearest(manifest: string, names: readonly string[]): string | undefined {
  const found = [...searchPaths(manifest, names)].find(isPresent);
  // Anyone can put a file in a shared folder such as /tmp.
  const owners = found ? [fs.lstatSync(found), fs.statSync(found, { throwIfNoEntry: false })] : [];
  if (owners.some((owner) => owner && ![0, process.getuid?.(), fs.statSync(manifest).uid].includes(owner.uid)))
    throw new Failure(`${found}: it belongs to another user; put a file of your own beside the manifest`);
  return found;
}

/** The manifests in a folder and those below it, or the one file that was named. */
export function manifestFiles(place: string): string[] {
  if (!fs.existsSync(place) || !fs.statSync(place).isDirectory()) return [place];
  const found = globSync("**/*.clad.toml", { cwd: place, ignore: "**/node_modules", caseSensitiveMatch: false });
  if (found.length === 0) throw new Failure(`${place}: it holds no .clad.toml file; name a folder of manifests`);
  return found.sort().map((file) => path.join(place, file));
}
