// Git may prune the commits of a dropped branch or stash, even in the call that drops it. So they are packed beforehand.
import fs from "node:fs";
import { git, gitRecords } from "./git.ts";
import type { ProjectHistory } from "./history.ts";

/** Saves what only `commit` holds. `others` are arguments of `git rev-list` for the refs that stay. */
export async function saveCommits(history: ProjectHistory, commit: string, others: readonly string[]): Promise<void> {
  const place = { folder: history.root };
  const objects = await gitRecords(place, ["rev-list", "--objects", commit, "--not", ...others, "--"]);
  if (objects.length === 0) return;
  const pack = await git(place, ["pack-objects", "--quiet", "--stdout"], [`${objects.join("\n")}\n`]);
  history.store.savePack(commit, pack);
}

/** Gives the repository back what was saved, if it has lost a part of this commit, which may build on any of the packs. */
export async function restoreCommits({ root, store }: ProjectHistory, commit: string): Promise<void> {
  const place = { folder: root };
  const isWhole = await git(place, ["rev-list", "--quiet", "--objects", commit, "--not", "--all", "--"]).then(
    () => true,
    () => false,
  );
  for (const pack of isWhole ? [] : store.packs()) await git(place, ["unpack-objects", "-q"], [fs.readFileSync(pack)]);
}
