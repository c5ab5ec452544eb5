// Reads git's index without starting git, which would obey a config that a program may just have written.

import fs from "node:fs";
import path from "node:path";
import { orAbsent } from "../text/failure.ts";
import { textOf } from "./git-files.ts";
import { statOf } from "./profile.ts";

const HEADER_BYTES = 12;
const OFFSET = { mode: 24, hash: 40 };
const HAS_MORE_FLAGS = 0x4000;
const [TYPE, SUBMODULE] = [0o170000, 0o160000];
/** SHA-1 and SHA-256. Only the config says which is in use, and read with the wrong one an index names no real folder. */
const HASH_BYTES = [20, 32];
const LONGEST_NAME = 4096;

function indexFileOf(checkout: string): string {
  const linked = /^gitdir: (.*)/.exec(textOf(`${checkout}/.git`) ?? "")?.[1];
  return path.resolve(checkout, linked ?? ".git", "index");
}

const bytesOf = (file: string): Buffer | undefined =>
  statOf(file)?.isFile() ? orAbsent(() => fs.readFileSync(file)) : undefined;

/** Whether a file's name stands in the index of the checkout at `root`, as it does if git has just written the file. */
export const isInIndex = (file: string, root: string): boolean =>
  bytesOf(indexFileOf(root))?.includes(path.relative(root, file)) === true;

/** The format is in gitformat-index(5). */
function submodulesIn(index: Buffer, hashBytes: number): string[] {
  const isCompressed = index.readUInt32BE(4) === 4;
  const found: string[] = [];
  let name = "";
  for (let at = HEADER_BYTES, left = index.readUInt32BE(8); left > 0; left--) {
    const flags = at + OFFSET.hash + hashBytes;
    let start = flags + (index.readUInt16BE(flags) & HAS_MORE_FLAGS ? 4 : 2);
    // A compressed name begins with how many bytes to drop from the end of the last one.
    let dropped = isCompressed ? -1 : name.length;
    for (let more = isCompressed; more; start++) {
      dropped = (dropped + 1) * 128 + (index.readUInt8(start) & 127);
      more = index.readUInt8(start) >= 128;
    }
    const end = index.indexOf(0, start);
    if (end < 0 || end - start > LONGEST_NAME) break;
    name = (name.slice(0, name.length - dropped) + index.toString("latin1", start, end)).slice(0, LONGEST_NAME);
    if ((index.readUInt32BE(at + OFFSET.mode) & TYPE) === SUBMODULE) found.push(Buffer.from(name, "latin1").toString());
    at = isCompressed ? end + 1 : at + ((end - at + 8) & ~7);
  }
  return found;
}

export interface Submodules {
  /** Changes whenever the index does. */
  readonly stamp: string;
  readonly folders: readonly string[];
}

/** The folders that a checkout's index holds as submodules, whether or not `.gitmodules` lists them. */
export function submodulesOf(checkout: string, earlier: Submodules | undefined): Submodules {
  const file = indexFileOf(checkout);
  const { ino, size, ctimeMs } = statOf(file) ?? {};
  const stamp = [ino, size, ctimeMs].join();
  if (stamp === earlier?.stamp) return earlier;
  const gitFolder = path.dirname(file);
  const shared = (orAbsent(() => fs.readdirSync(gitFolder)) ?? []).filter((name) => name.startsWith("sharedindex."));
  const names = ["index", ...shared]
    .flatMap((name) => bytesOf(path.join(gitFolder, name)) ?? [])
    .flatMap((index) => HASH_BYTES.flatMap((hashBytes) => orAbsent(() => submodulesIn(index, hashBytes)) ?? []));
  return { stamp, folders: [...new Set(names)].map((name) => path.join(checkout, name)) };
}
