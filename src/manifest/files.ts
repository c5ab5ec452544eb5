import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import { Failure } from "../text/failure.ts";

/** The first of `names` beside a manifest or in a folder above it. */
export function nearest(manifest: string, names: readonly string[]): string | undefined {
  for (let below = path.resolve(manifest); path.dirname(below) !== below; below = path.dirname(below)) {
    const found = names.map((name) => path.join(path.dirname(below), name)).find((file) => fs.existsSync(file));
    if (!found) continue;
    // Anyone can put a file in a shared folder such as /tmp.
    const owners = [0, process.getuid?.(), fs.statSync(manifest).uid];
    if (!owners.includes(fs.statSync(found).uid)) throw new Failure(`${found}: it belongs to another user`);
    return found;
  }
  return undefined;
}

/** The manifests in a folder and those below it, or the one file that was named. */
export function manifestFiles(place: string): string[] {
  if (!fs.existsSync(place) || !fs.statSync(place).isDirectory()) return [place];
  const found = globSync("**/*.clad.toml", { cwd: place, ignore: "**/node_modules", caseSensitiveMatch: false });
  if (found.length === 0) throw new Failure(`${place}: it holds no .clad.toml file`);
  return found.sort().map((file) => path.join(place, file));
}
