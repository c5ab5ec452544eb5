import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { recorded, treeOf } from "./support.ts";

// Few names, so that files, folders and links keep taking each other's place.
const name = fc.constantFrom("a", "b", "é 語", '"q"\\', "line\nbreak", "-x", ".gitattributes", "git~1", "__proto__");
const place = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const content = fc.oneof(fc.uint8Array({ maxLength: 40 }), fc.constantFrom("", "a\r\nb\n", "* text eol=crlf\n"));
const edit = fc.oneof(
  { weight: 4, arbitrary: fc.record({ write: place, content }) },
  fc.record({ remove: place }),
  fc.record({ folder: place }),
  fc.record({ link: place, target: fc.constantFrom("a", "../b", "missing", "../../outside") }),
  fc.record({ chmod: place, mode: fc.constantFrom(0o700, 0o755, 0o775, 0o600, 0o664, 0o400) }),
  fc.record({ move: place, to: place }),
);
const edits = fc.array(edit, { minLength: 1, maxLength: 12, size: "max" });

function apply(root: string, step) {
  const status = (file: string) => fs.lstatSync(file, { throwIfNoEntry: false });
  /** The path, with real folders above it. */
  const reach = (relative: string) => {
    let folder = root;
    for (const part of relative.split("/").slice(0, -1)) {
      folder = path.join(folder, part);
      if (status(folder)?.isDirectory()) continue;
      fs.rmSync(folder, { force: true });
      fs.mkdirSync(folder);
    }
    return path.join(root, relative);
  };
  const cleared = (relative: string) => {
    const file = reach(relative);
    if (status(file)) fs.rmSync(file, { recursive: true });
    return file;
  };
  if (step.write) fs.writeFileSync(cleared(step.write), step.content);
  if (step.remove) cleared(step.remove);
  if (step.folder) fs.mkdirSync(cleared(step.folder));
  if (step.link) fs.symlinkSync(step.target, cleared(step.link));
  const changed = step.chmod && status(reach(step.chmod));
  if (changed && !changed.isSymbolicLink()) fs.chmodSync(reach(step.chmod), step.mode | (changed.isFile() ? 0 : 0o700));
  if (step.move && status(reach(step.move))) {
    const aside = path.join(root, "../aside");
    fs.renameSync(reach(step.move), aside);
    fs.renameSync(aside, cleared(step.to));
  }
}

it.skipIf(process.platform === "win32")(
  "undo restores a random tree byte for byte, and so does undoing it",
  async () => {
    const property = fc.asyncProperty(edits, fc.array(edits, { minLength: 1, maxLength: 3 }), async (start, calls) => {
      const { cwd, root, call, undo, write } = recorded();
      for (const step of start) apply(cwd, step);
      const before = treeOf(cwd);
      const { id } = await call(() => write("first", "so that the first call changes something"));
      for (const steps of calls) await call(() => steps.map((step) => apply(cwd, step)));
      const after = treeOf(cwd);

      expect(await undo({ id })).toMatchObject({ kept: [], failed: [] });
      expect(treeOf(cwd)).toEqual(before);
      await undo();
      expect(treeOf(cwd)).toEqual(after);
      expect(fs.existsSync(path.join(root, "outside"))).toBe(false);
    });
    await fc.assert(property, { numRuns: Number(process.env.UNDO_RUNS ?? 20) });
  },
  600_000,
);
