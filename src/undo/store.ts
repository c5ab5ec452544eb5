import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { type GitPlace, git, gitRecords, readObjects } from "./git.ts";
import { namesIn } from "./stamps.ts";
import { hasContent, type SnapshotEntry, type SnapshotState } from "./state.ts";

/** A change to the files of the snapshot before. Without content, the file is gone. */
export interface FileUpdate {
  readonly path: string;
  readonly saved?: { readonly entry: SnapshotEntry; readonly content: Buffer };
}

export interface SavedTree {
  readonly name: string;
  readonly tree: string;
}

const REFS = "refs/snapshots";
const PACKS = "dropped-commits";
const GIT_MODES: Readonly<Record<string, SnapshotEntry>> = {
  100644: { kind: "file", mode: 0o644 },
  100755: { kind: "file", mode: 0o755 },
  120000: { kind: "link" },
};
const CONFIG = {
  "core.compression": "1",
  // These names are refused to protect a checkout, and git never checks a snapshot out.
  "core.protectNTFS": "false",
  "core.protectHFS": "false",
  // A snapshot exists while its ref's file does.
  "gc.packRefs": "false",
  "gc.autoDetach": "false",
};
/** Another process may be about to use a snapshot or an object that nothing names yet. */
const GRACE_MINUTES = 10;

const gitMode = ({ kind, mode = 0 }: SnapshotEntry): string =>
  kind === "link" ? "120000" : mode & 0o100 ? "100755" : "100644";

const quoted = (file: string): string => `"files/${file.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** What a git tree cannot say: other permissions, folders, refs, and what was left out. */
const metadataOf = (state: SnapshotState): [string, SnapshotEntry][] =>
  [...state].filter(([, entry]) => !hasContent(entry) || entry.mode !== GIT_MODES[gitMode(entry)]?.mode);

/** Whoever reads the file sees all of the old content or all of the new. */
export function writeAtomically(file: string, content: string | Buffer): void {
  const temporary = `${file}.${process.pid}.tmp`;
  fs.writeFileSync(temporary, content, { mode: 0o600 });
  fs.renameSync(temporary, file);
}

/**
 * One project's snapshots, as a bare git repository. Each is a commit with no parent that holds `files/` and
 * `metadata.json`. Its ref is written last and never changes, so processes need no lock and may die at any point.
 */
export class SnapshotStore {
  readonly folder: string;
  readonly place: GitPlace;

  constructor(folder: string) {
    this.folder = folder;
    const env = { GIT_DIR: folder, GIT_CONFIG_GLOBAL: os.devNull, GIT_CONFIG_NOSYSTEM: "1" };
    this.place = { folder, config: CONFIG, env };
  }

  /** Without `git init`, which leaves a lock behind if it is killed. */
  create(): void {
    const head = path.join(this.folder, "HEAD");
    if (fs.existsSync(head)) return;
    for (const name of ["objects", REFS]) fs.mkdirSync(path.join(this.folder, name), { recursive: true, mode: 0o700 });
    writeAtomically(head, "ref: refs/heads/unused\n");
  }

  /** Lets git list the files of a folder that is no repository, so that its `.gitignore` still counts. */
  standInFor(folder: string): GitPlace {
    return { folder, env: { ...this.place.env, GIT_WORK_TREE: folder } };
  }

  has(snapshot: string): boolean {
    return fs.existsSync(path.join(this.folder, REFS, snapshot));
  }

  /** Saves the tree `base` with the updates. `state` is read once the updates have ended. */
  async write(base: string | undefined, updates: Iterable<FileUpdate>, state: SnapshotState): Promise<SavedTree> {
    const name = `${Date.now()}-${randomBytes(4).toString("hex")}`;
    function* commands(): Generator<string | Buffer> {
      yield `commit ${REFS}/${name}\ncommitter Toolfence <> now\ndata 0\n`;
      if (base) yield `M 040000 ${base} ""\n`;
      for (const { path: file, saved } of updates) {
        if (!saved) yield `D ${quoted(file)}\n`;
        else yield* [`M ${gitMode(saved.entry)} inline ${quoted(file)}\ndata ${saved.content.length}\n`, saved.content];
      }
      const metadata = JSON.stringify(metadataOf(state));
      yield `M 100644 inline metadata.json\ndata ${Buffer.byteLength(metadata)}\n${metadata}\nls ""\ndone\n`;
    }
    // With `--done`, input that is cut short makes no snapshot.
    const listed = await git(this.place, ["fast-import", "--quiet", "--done", "--date-format=now"], commands());
    return { name, tree: String(listed).split(/\s/)[2] as string };
  }

  async read(snapshot: string): Promise<SnapshotState> {
    const state = new Map<string, SnapshotEntry>();
    for (const record of await gitRecords(this.place, ["ls-tree", "-r", "-z", `${REFS}/${snapshot}`])) {
      const [, mode = "", id, file] = /^(\d+) blob (\w+)\tfiles\/(.+)$/s.exec(record) ?? [];
      if (file && id) state.set(file, { ...(GIT_MODES[mode] as SnapshotEntry), id });
    }
    const metadata = await git(this.place, ["cat-file", "blob", `${REFS}/${snapshot}:metadata.json`]);
    return new Map([...state, ...(JSON.parse(String(metadata)) as [string, SnapshotEntry][])]);
  }

  /** Rejects if the snapshot does not hold the file. */
  async textOf(snapshot: string, file: string): Promise<string> {
    return String(await git(this.place, ["cat-file", "blob", `${REFS}/${snapshot}:files/${file}`]));
  }

  contents(ids: readonly string[]): Promise<Map<string, Buffer>> {
    return readObjects(this.place, ids);
  }

  /** Keeps a pack of the project's own commits. It lies beside the objects, since it lacks their ancestors. */
  savePack(name: string, pack: Buffer): void {
    fs.mkdirSync(path.join(this.folder, PACKS), { recursive: true, mode: 0o700 });
    writeAtomically(path.join(this.folder, PACKS, `${name}.pack`), pack);
  }

  packs(): string[] {
    const names = namesIn(path.join(this.folder, PACKS)).filter((name) => name.endsWith(".pack"));
    return names.map((name) => path.join(this.folder, PACKS, name));
  }

  async bytes(): Promise<number> {
    const counts = await gitRecords(this.place, ["count-objects", "-v"]);
    return counts.reduce((sum, line) => sum + 1024 * Number(/^size\S*: (\d+)/.exec(line)?.[1] ?? 0), 0);
  }

  /** Drops every other snapshot, and the content that only those held. */
  async keepOnly(wanted: ReadonlySet<string>): Promise<void> {
    const refs = path.join(this.folder, REFS);
    const isOld = (name: string): boolean => Date.now() - Number.parseInt(name, 10) > GRACE_MINUTES * 60_000;
    const unwanted = fs.readdirSync(refs).filter((name) => !wanted.has(name) && isOld(name));
    for (const name of unwanted) fs.rmSync(path.join(refs, name), { force: true });
    if (unwanted.length > 0) await git(this.place, ["gc", "--quiet", `--prune=${GRACE_MINUTES}.minutes.ago`]);
  }
}
