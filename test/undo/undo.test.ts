import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { ProjectHistory } from "../../src/undo/history.ts";
import { applyUndo } from "../../src/undo/restore.ts";
import { gitIn, recorded, treeOf } from "./support.ts";

const FILES = { "src/a.ts": "one\n", "README.md": "# Site\n", ".gitignore": ".env\ndata\ndist\n*.log\n" };
const inRepository = (files = {}) => recorded({ ...FILES, ...files }, { repository: true });
const many = (folder: string, count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${folder}/${index % 10}/${index}.txt`, "x"]));
const posix = process.platform !== "win32";

describe("what a snapshot holds", () => {
  it("brings back edits, new files and small ignored files after a reset and a clean", async () => {
    const p = inRepository({ ".env": "KEY=1\n", "data/app.db": "rows" });
    p.write("src/a.ts", "two\n");
    p.write("notes.md", "The only copy.\n");
    fs.chmodSync(p.at(".env"), 0o600);
    const outsideGit = () => Object.entries(treeOf(p.cwd)).filter(([name]) => !name.startsWith(".git/"));
    const before = outsideGit();
    await p.call(() => [p.git("reset", "--hard"), p.git("clean", "-fdx")]);
    await p.undo();
    expect(outsideGit()).toEqual(before);
  });

  it.each([true, false])("skips dependencies and build output (repository: %s)", async (repository) => {
    const p = recorded(FILES, { repository });
    const made = ["node_modules/a/i.js", "dist/a.js", "dev.log", "py/pyvenv.cfg", "py/lib/a.py", "build/rules.mk"];
    const { changed } = await p.call(() => made.map((name) => p.write(name, "x")));
    expect(changed).toEqual(["build", "build/rules.mk"]);
  });

  it("holds a tracked file in an ignored folder, and the files of a repository inside", async () => {
    const p = inRepository({ "dist/kept.js": "1", "data/clone/a.txt": "1" });
    p.git("add", "-f", "dist/kept.js");
    gitIn(p.at("data/clone"))("init", "-q");
    const { changed } = await p.call(() => p.remove("dist/kept.js", "data/clone/a.txt"));
    expect(changed).toContain("data/clone/a.txt");
    expect(changed).toContain("dist/kept.js");
  });

  it("does not take files that were only ignored before for new ones", async () => {
    const p = inRepository({ "dist/a.js": "1" });
    await p.call(() => p.write(".gitignore", ""));
    await p.undo();
    expect([p.read("dist/a.js"), p.read(".gitignore")]).toEqual(["1", FILES[".gitignore"]]);
  });

  it("names a folder that a call had git ignore, and can then bring it back", async () => {
    const p = inRepository({ "build/run.sh": "mine\n", ".gitignore": "" });
    p.git("rm", "--cached", "build/run.sh");
    const { id } = await p.call(() => [p.write(".gitignore", "build\n"), p.write("build/run.sh", "theirs\n")]);
    expect((await p.plan()).kept).toMatchObject([{ path: "build" }]);
    await p.undo();
    await p.undo({ id, force: true });
    expect(p.read("build/run.sh")).toBe("mine\n");
  });

  it.runIf(posix)("is put back in folders that a call made read-only", async () => {
    const p = recorded(FILES);
    const before = treeOf(p.cwd);
    await p.call(() => {
      for (const file of ["src/a.ts", "new/b.ts"]) p.write(file, "two\n");
      for (const folder of ["src", "new"]) fs.chmodSync(p.at(folder), 0o555);
    });
    expect((await p.undo()).failed).toEqual([]);
    expect(treeOf(p.cwd)).toEqual(before);
  });

  it("is not hidden from by a cache's marker", async () => {
    const p = recorded(FILES);
    await p.call(() => [p.write("src/CACHEDIR.TAG", ""), p.write("src/a.ts", "gone")]);
    await p.undo();
    expect(p.read("src/a.ts")).toBe("one\n");
  });

  it("skips a virtual environment by any name, unless the person keeps files in it", async () => {
    const p = recorded({ "py/pyvenv.cfg": "", "py/lib/x.py": "", "app/pyvenv.cfg": "", "app/main.py": "mine" });
    await p.call(() => p.remove("py", "app"));
    await p.undo();
    expect([p.read("py/lib/x.py"), p.read("app/main.py")]).toEqual([undefined, "mine"]);
  });

  it("leaves out what is too large, and never deletes or overwrites it", async () => {
    const p = inRepository(many("data", 2_001));
    await p.call(() => [p.write("src/a.ts", "two\n"), fs.truncateSync(p.at("README.md"), 33 * 1024 * 1024)]);
    expect(p.history.snapshots.latest?.state.get("data")).toEqual({ kind: "unsaved" });
    expect((await p.plan()).kept).toEqual([{ path: "README.md", reason: "no snapshot holds it" }]);
    await p.undo();
    expect([p.read("src/a.ts"), fs.statSync(p.at("README.md")).size]).toEqual(["one\n", 33 * 1024 * 1024]);
  });

  it("starts afresh when the store has lost its objects, and fails plainly without git", async () => {
    const p = recorded(FILES);
    await p.call(() => p.write("src/a.ts", "two\n"));
    const objects = path.join(p.history.store.folder, "objects");
    for (const name of fs.readdirSync(objects)) fs.rmSync(path.join(objects, name), { recursive: true });
    p.write("README.md", "mine\n");
    await p.call(() => p.remove("src"));
    await p.undo();
    expect(p.read("src/a.ts")).toBe("two\n");

    vi.stubEnv("PATH", p.tmp);
    onTestFinished(() => void vi.unstubAllEnvs());
    p.write("README.md", "again\n");
    await expect(p.start()).rejects.toThrow("git is not installed");
  });

  it("refuses a project that holds the home folder", async () => {
    const p = recorded();
    const history = ProjectHistory.of(path.dirname(process.env.HOME), p.state);
    await expect(history.snapshots.take({ thorough: true })).rejects.toThrow("home folder");
  });
});

describe("no change is missed", () => {
  it("sees an edit that keeps the size and the time", async () => {
    const p = recorded(FILES);
    for (const content of ["two\n", "six\n", "ten\n"]) {
      const { changed } = await p.call(() => fs.utimesSync(p.write("src/a.ts", content), 1000, 1000));
      expect(changed).toEqual(["src/a.ts"]);
    }
  });

  it.skipIf(!posix)("sees every kind of change in a project large enough to be watched", async () => {
    const p = recorded({ ...FILES, ...many("lib", 1_100) });
    fs.linkSync(p.at("README.md"), path.join(p.root, "link"));
    const take = async () => (await p.history.snapshots.take({ thorough: false })).name;
    const changes = [
      () => p.write("src/a.ts", "two\n"),
      () => fs.chmodSync(p.at("src/a.ts"), 0o600),
      () => fs.writeFileSync(path.join(p.root, "link"), "through another name"),
      () => [p.remove("src"), p.write("src/a.ts", "in a new folder")],
      () => p.write("src/a.ts", "and again"),
    ];
    for (const change of changes) {
      await sleep(30);
      const before = await take();
      expect([await take(), await take()]).toEqual([before, before]);
      change();
      expect(await take()).not.toBe(before);
    }

    // No watcher hears of a link that is made from outside, nor of a write through it.
    await sleep(30);
    await take();
    const { id } = await p.call(async () => {
      fs.linkSync(p.at("src/a.ts"), path.join(p.root, "new-link"));
      fs.writeFileSync(path.join(p.root, "new-link"), "in silence");
      await sleep(30);
    });
    p.write("README.md", "the person's, just after");
    const changed = () => p.history.recorded().find((call) => call.id === id)?.changes ?? [];
    await vi.waitFor(() => expect(changed().map((change) => change.path)).toEqual(["src/a.ts"]), { timeout: 20_000 });
  });
});

describe("the repository", () => {
  it.skipIf(!posix)("shows no trace, and nothing that its config names runs", async () => {
    const p = inRepository({ ".gitattributes": "* filter=x diff=x\n" });
    p.git("branch", "topic");
    const script = p.write("../ran.sh", `#!/bin/sh\ntouch ${p.root}/ran\ncat\n`);
    fs.chmodSync(script, 0o755);
    await p.call(() => p.git("branch", "-D", "topic"));
    for (const key of ["filter.x.clean", "filter.x.smudge", "diff.x.textconv", "core.fsmonitor"])
      p.git("config", key, script);
    fs.copyFileSync(script, p.at(".git/hooks/reference-transaction"));
    await p.undo();
    const before = treeOf(p.at(".git"));
    await p.call(() => p.write("src/a.ts", "two\n"));
    await p.undo();
    expect(treeOf(p.at(".git"))).toEqual(before);
    expect(fs.existsSync(path.join(p.root, "ran"))).toBe(false);
    expect(fs.statSync(p.history.store.folder).mode & 0o077).toBe(0);
  });

  it("gets back its branches and stashes", async () => {
    const p = inRepository();
    for (const content of ["two\n", "three\n"]) [p.write("src/a.ts", content), p.git("stash", "-m", content.trim())];
    p.git("branch", "team/topic");
    const refs = () => p.git("for-each-ref") + p.git("stash", "list");
    const before = refs();
    await p.call(() => [p.git("stash", "clear"), p.git("branch", "-D", "team/topic")]);
    await p.undo();
    expect(refs()).toBe(before);
  });

  it.each([
    ["reset", "--hard", "HEAD~1"],
    ["checkout", "-f", "-b", "other", "HEAD~1"],
    ["checkout", "-f", "--detach", "HEAD~1"],
    ["commit", "-am", "Third"],
  ])("is where it was before git %s %s", async (...args) => {
    const p = inRepository();
    p.write("src/a.ts", "two\n");
    p.git("commit", "-am", "Second");
    p.write("README.md", "# Draft\n");
    const state = () => p.git("status", "--short", "--branch") + p.git("for-each-ref") + p.git("diff");
    const before = state();
    await p.call(() => p.git(...args));
    await p.undo();
    expect(state()).toBe(before);
  });

  it.each([false, true])("keeps what was committed in another worktree during a call (forced: %s)", async (force) => {
    const p = inRepository();
    p.git("worktree", "add", "-b", "other", "../other");
    const commit = () => gitIn(p.at("../other"))("commit", "--allow-empty", "-m", "Theirs");
    await p.call(() => [p.write("src/a.ts", "two\n"), commit()]);
    await p.call(commit);
    const theirs = p.git("rev-parse", "other");
    expect((await p.plan({ force })).kept).toEqual([
      { path: "/branch/other", reason: expect.stringMatching(/worktree/) },
    ]);
    await p.undo({ force });
    expect([p.read("src/a.ts"), p.git("rev-parse", "other")]).toEqual(["one\n", theirs]);
  });

  it.each([
    ["branch topic", "checkout topic"],
    ["checkout -b topic", "branch -D main"],
    ["checkout -b topic", "worktree add ../other main"],
  ])("stays on a branch of its own after a call's git %s and the person's git %s", async (call, later) => {
    const p = inRepository();
    await p.call(() => p.git(...call.split(" ")));
    p.git(...later.split(" "));
    await p.undo();
    expect(p.git("status", "--short", "--branch")).toBe("## topic\n");
  });

  it("takes back a first commit", async () => {
    const p = recorded(FILES);
    p.git("init", "-b", "main");
    await p.call(() => [p.git("add", "-A"), p.git("commit", "-m", "Start")]);
    await p.undo();
    expect(p.git("for-each-ref")).toBe("");
  });

  it("names a merge that the call left unfinished", async () => {
    const p = inRepository();
    p.git("checkout", "-b", "topic");
    p.write("src/a.ts", "two\n");
    p.git("commit", "-am", "Second");
    p.git("checkout", "main");
    await p.call(() => p.git("merge", "--no-ff", "--no-commit", "topic"));
    expect((await p.plan()).kept).toEqual([{ path: ".git", reason: expect.stringContaining("git merge --abort") }]);
  });
});

describe("undo", () => {
  it("keeps what the person edited afterwards, unless it is forced", async () => {
    const p = recorded(FILES);
    const { id } = await p.call(() => ["src/a.ts", "README.md", "new/b.ts"].map((name) => p.write(name, "agent")));
    for (const name of ["src/a.ts", "new/mine.ts"]) p.write(name, "person");
    await p.undo();
    expect(["src/a.ts", "README.md", "new/b.ts", "new/mine.ts"].map(p.read)).toEqual([
      "person",
      "# Site\n",
      undefined,
      "person",
    ]);
    await p.undo({ id, force: true });
    expect(["src/a.ts", "new/mine.ts"].map(p.read)).toEqual(["one\n", undefined]);
  });

  it("goes back through later calls as far as the person's last edit", async () => {
    const p = recorded(FILES);
    const { id } = await p.call(() => [p.write("src/a.ts", "two"), p.write("README.md", "two")]);
    p.write("src/a.ts", "person");
    await p.call(() => [p.write("src/a.ts", "three"), p.write("README.md", "three")]);
    await p.undo({ id: id.slice(-8) });
    expect([p.read("src/a.ts"), p.read("README.md")]).toEqual(["person", "# Site\n"]);
  });

  it("keeps an edit that is made while the person reads the plan", async () => {
    const p = recorded(FILES);
    await p.call(() => p.write("src/a.ts", "agent"));
    const plan = await p.plan();
    p.write("src/a.ts", "person");
    expect((await applyUndo(p.history, plan)).kept).toHaveLength(1);
    expect(p.read("src/a.ts")).toBe("person");
  });

  it("restores chosen paths, from the last call that changed them", async () => {
    const p = recorded(FILES);
    await p.call(() => p.remove("src", "README.md"));
    await p.call(() => p.write("other.ts", "x"));
    await p.undo({ paths: ["src/a.ts"] });
    expect(["src/a.ts", "README.md", "other.ts"].map(p.read)).toEqual(["one\n", undefined, "x"]);
  });

  it.skipIf(!posix)("never writes through a link that has taken a folder's place", async () => {
    const p = recorded(FILES);
    await p.call(() => p.remove("src/a.ts"));
    p.remove("src");
    fs.symlinkSync(p.tmp, p.at("src"));
    expect((await p.undo()).failed).toEqual([{ path: "src/a.ts", reason: "src is no longer a folder" }]);
    expect(fs.readdirSync(p.tmp)).toEqual([]);
  });

  it("undoes a call whose end was never reported, and one that may not have run only when it is named", async () => {
    const p = recorded(FILES);
    await p.start();
    p.remove("src");
    const id = await p.start({ tentative: true });
    p.write("README.md", "perhaps the person");
    await p.undo();
    expect([p.read("src/a.ts"), p.read("README.md")]).toEqual(["one\n", "perhaps the person"]);
    await p.undo({ id, paths: ["README.md"] });
    expect(p.read("README.md")).toBe("# Site\n");
  });

  it("keeps what the person did after a later call that they turned down in the host", async () => {
    const p = recorded(FILES);
    const { id } = await p.call(() => p.remove("src"));
    await p.start();
    p.write("README.md", "an hour of the person's work");
    expect((await p.plan({ id })).kept).toEqual([{ path: "README.md", reason: expect.stringContaining("by you") }]);
    await p.undo({ id });
    expect([p.read("src/a.ts"), p.read("README.md")]).toEqual(["one\n", "an hour of the person's work"]);
  });

  it("takes back only the deletions of a last call whose end was not reported, unless it is named", async () => {
    const p = recorded(FILES);
    const id = await p.start();
    p.write("README.md", "the person's");
    p.write("new.md", "the person's");
    await expect(p.undo()).rejects.toThrow(`toolfence undo ${id.slice(-8)}`);
    p.remove("src");
    expect((await p.plan()).kept.map(({ path }) => path).sort()).toEqual(["README.md", "new.md"]);
    await p.undo();
    expect(["src/a.ts", "README.md", "new.md"].map(p.read)).toEqual(["one\n", "the person's", "the person's"]);
    await p.undo({ id });
    expect(["README.md", "new.md"].map(p.read)).toEqual(["# Site\n", undefined]);
  });

  it("goes back past a last call that the person turned down, and keeps what they did since", async () => {
    const p = recorded(FILES);
    await p.call(() => p.write("src/a.ts", "broken"));
    await p.start();
    p.write("README.md", "the person's");
    await p.undo();
    expect(["src/a.ts", "README.md"].map(p.read)).toEqual(["one\n", "the person's"]);
  });

  it("leaves out what changed elsewhere during an edit of one file", async () => {
    const p = recorded(FILES);
    const { changed } = await p.call(() => [p.write("lib/b.ts", ""), p.write("README.md", "")], { only: ["lib/b.ts"] });
    expect(changed).toEqual(["lib", "lib/b.ts"]);
  });
});

describe("old snapshots", () => {
  const later = (days: number) => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * 24 * 3600_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
  };
  const snapshotsOf = ({ store }: ProjectHistory) => fs.readdirSync(path.join(store.folder, "refs/snapshots"));

  it("go by size, the older half first, and the rest still work", async () => {
    const p = recorded(FILES);
    for (const content of ["two", "three", "four", "five"]) await p.call(() => p.write("src/a.ts", content));
    later(1);
    await p.history.prune(0);
    vi.useRealTimers();
    expect(snapshotsOf(p.history)).toHaveLength(3);
    await p.undo({ id: p.history.recorded()[0].id });
    expect(p.read("src/a.ts")).toBe("three");
    execFileSync("git", ["--git-dir", p.history.store.folder, "fsck"], { stdio: "pipe" });
  });

  it("go by age, with the whole store of a project that nobody works in", async () => {
    const p = recorded(FILES);
    await p.call(() => p.write("src/a.ts", "two"));
    const other = ProjectHistory.of(p.tmp, p.state);
    await other.snapshots.take({ thorough: true });
    later(15);
    await p.history.prune();
    expect([p.history.recorded(), snapshotsOf(p.history).length]).toEqual([[], 1]);
    expect(fs.existsSync(other.store.folder)).toBe(false);
  });
});
