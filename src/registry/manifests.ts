import fs from "node:fs";
import path from "node:path";
import { readTextFile } from "../config/read-file.ts";
import { parseToml } from "../discover/syntax/toml.ts";
import { PROJECT_FILES, SCOPE_FILES, searchPaths } from "../manifest/files.ts";
import type { Manifest } from "../manifest/load.ts";
import type { Surface } from "../surface/surface.ts";
import { jsonOf, type Node } from "../surface/tree.ts";
import { isObject } from "../text/json.ts";
import type { LockedServer } from "./enforce.ts";
import { changeBetween, type Entry, type Found, type Pin, pin } from "./entry.ts";
import { LOCK_NAME, readLock } from "./file.ts";

function pinOf(root: Node | undefined): Pin {
  const content = root && jsonOf(root);
  return pin(isObject(content) ? Object.fromEntries(content) : {});
}

/** A manifest is pinned whole, since its command matters as much as its description. */
export const manifestEntries = ({ files }: Surface): Found[] =>
  files
    .filter(({ kind }) => kind === "manifest")
    .map(({ source, root }) => ({
      kind: "manifest",
      id: path.posix.basename(source.path),
      file: source.path,
      span: { source, start: 0, end: 0 },
      ...pinOf(root),
    }));

/** What the lock in `folder` says of the manifests that are about to be served, or `undefined` if there is no lock. */
export function lockedManifests(folder: string, manifests: readonly Manifest[]): LockedServer | undefined {
  const file = path.join(folder, LOCK_NAME);
  const entries = readLock(file)?.entries;
  if (!entries) return undefined;
  const entryFor = (at: string): Entry | undefined =>
    entries.find((entry) => entry.kind === "manifest" && path.resolve(folder, entry.file) === path.resolve(at));
  const changeIn = (at: string): string => {
    const locked = entryFor(at);
    if (!locked) return `${path.basename(at)} is not in the lock`;
    if (!fs.existsSync(at)) return `${path.basename(at)} has been removed`;
    return changeBetween(locked, pinOf(parseToml({ path: at, content: readTextFile(at) }).root));
  };
  const locked = manifests.filter((manifest) => entryFor(manifest.file));
  const tools = locked.map((manifest) => {
    // A locked file that is gone counts as well, since its limits went with it.
    const nearest = (names: readonly string[]): string[] =>
      [...searchPaths(manifest.file, names)].filter((at) => entryFor(at) || fs.existsSync(at)).slice(0, 1);
    const files = [manifest.file, ...nearest(PROJECT_FILES), ...(manifest.usesScopeFile ? nearest(SCOPE_FILES) : [])];
    const change = files.map(changeIn).find(Boolean) ?? "";
    return [manifest.document.tool.name, { effects: [], changeIn: (): string => change }] as const;
  });
  const drift = locked.length === 0 ? `none of these manifests is in ${file}` : undefined;
  return { file, drift, tools: new Map(tools), changeInInstructions: () => "" };
}
