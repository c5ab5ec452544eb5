import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { ProjectHistory } from "../../src/undo/history.ts";
import { planUndo, type UndoRequest } from "../../src/undo/plan.ts";
import { applyUndo } from "../../src/undo/restore.ts";
import { project } from "../support/project.ts";

export const gitIn =
  (cwd: string) =>
  (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=dev", "-c", "user.email=dev@example.com", ...args], {
      cwd,
      encoding: "utf8",
      stdio: "pipe",
    });

/** Every path under a folder, with its type, permissions and bytes. */
export function treeOf(folder: string, prefix = ""): Record<string, string> {
  const tree = Object.create(null);
  for (const name of fs.readdirSync(folder)) {
    const file = path.join(folder, name);
    const status = fs.lstatSync(file);
    const mode = (status.mode & 0o7777).toString(8);
    if (status.isSymbolicLink()) tree[prefix + name] = `link ${fs.readlinkSync(file)}`;
    else if (status.isFile()) tree[prefix + name] = `file ${mode} ${fs.readFileSync(file, "hex")}`;
    else Object.assign(tree, { [prefix + name]: `folder ${mode}` }, treeOf(file, `${prefix}${name}/`));
  }
  return tree;
}

/** A project whose changes are recorded as calls, with no guard in between. */
export function recorded(files: Parameters<typeof project>[0] = {}, { repository = false } = {}) {
  const place = project(files);
  const git = gitIn(place.cwd);
  if (repository) for (const args of ["init -qb main", "add -A", "commit -qm Start"]) git(...args.split(" "));
  const history = ProjectHistory.of(place.cwd, place.state);
  onTestFinished(() => history.snapshots.close());
  const at = (name: string) => path.join(place.cwd, name);
  const start = async (terms = {}) => {
    const id = randomUUID();
    history.start({ id, session: "s", summary: "a call", ...terms }, await history.snapshots.take({ thorough: false }));
    return id;
  };
  const plan = async (request: UndoRequest = {}) =>
    planUndo(history, await history.snapshots.take({ thorough: true }), request);
  return {
    ...place,
    git,
    history,
    at,
    start,
    plan,
    read: (name: string) => (fs.existsSync(at(name)) ? fs.readFileSync(at(name), "utf8") : undefined),
    remove: (...names: string[]) => {
      for (const name of names) fs.rmSync(at(name), { recursive: true });
    },
    async call(change: () => unknown, terms = {}) {
      const id = await start(terms);
      await change();
      return { id, changed: (await history.end(id)).map(({ path }) => path).sort() };
    },
    undo: async (request: UndoRequest = {}) => applyUndo(history, await plan(request)),
  };
}
