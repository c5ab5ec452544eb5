import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { recorded, treeOf } from "./support.ts";

const preload = path.join(import.meta.dirname, "kill-at.cjs");
/** Set KILL_STRIDE=1 to try every point, which takes a minute or two. */
const STRIDE = Number(process.env.KILL_STRIDE ?? 8);

it.skipIf(process.platform === "win32")(
  "a snapshot or an undo that is killed at any point loses nothing",
  async () => {
    const p = recorded({ "edited.txt": "one", "gone/a.txt": "a", "was-file": "file", "was-folder/b.txt": "b" });
    const original = treeOf(p.cwd);
    for (let point = 1; ; point += STRIDE) {
      const { id } = await p.call(() => {
        p.remove("gone", "was-file", "was-folder");
        for (const name of ["edited.txt", "was-file/c.txt", "was-folder"]) p.write(name, "agent");
      });
      // The command has to snapshot this before it restores anything.
      p.write("mine.txt", `person ${point}`);
      const { signal, status } = p.run(["undo", "--yes"], {
        env: { ...p.env, KILL_AT: point, NODE_OPTIONS: `--require "${preload}"` },
      });

      await p.undo({ id });
      expect(p.read("mine.txt"), `killed at ${point}`).toBe(`person ${point}`);
      fs.rmSync(p.at("mine.txt"));
      expect(treeOf(p.cwd), `killed at ${point}`).toEqual(original);
      if (signal === "SIGKILL") continue;
      expect([status, point > 20]).toEqual([0, true]);
      return;
    }
  },
  300_000,
);
