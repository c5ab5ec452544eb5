import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Snapshots } from "../../src/undo/snapshots.ts";
import { workingAgent } from "./working-agent.ts";

/** The commands that get another verdict than `expected`, each with what was said. */
async function others(agent: ReturnType<typeof workingAgent>, expected: string, commands: string[]) {
  const wrong: string[] = [];
  for (const command of commands) {
    const { verdict, reason } = await agent.judge(command);
    if (verdict !== expected) wrong.push(`${command}: ${verdict} ${reason}`);
  }
  return wrong;
}

describe.skipIf(process.platform === "win32")("before a loss", () => {
  it("the guard asks before another file takes the place of the person's, unless the session prepared it", async () => {
    const a = workingAgent();
    for (const name of ["notes.md", "docs/README.md", "same.md"]) a.write(name, "The only copy.");
    await a.edit("draft.md", "Edited.");
    expect((await a.propose("Write", { file_path: `${a.cwd}/notes.md`, content: "" })).verdict).toBe("ask");
    a.write("dist/notes.md", "built");
    const edits = [
      "cp dist/notes.md notes.md",
      "cp draft.md notes.md",
      "sort notes.md > t && mv t notes.md",
      "cp same.md notes.md",
      "cp notes.md src/a.ts",
    ];
    expect(await others(a, "pass", edits)).toEqual([]);
    expect(await others(a, "ask", ["cp README.md notes.md", "cp README.md docs", "mv package.json notes.md"])).toEqual(
      [],
    );
  });

  it("the guard asks before a server's tool creates a release", async () => {
    const a = workingAgent();
    const release = (more = {}) =>
      a.propose("mcp__github__create_release", { owner: "acme", repo: "site", tag_name: "v1", ...more });
    expect([(await release()).reason, (await release({ draft: true })).verdict]).toEqual([
      expect.stringContaining("publishes a release"),
      "pass",
    ]);
  });

  it("the guard asks when its git cannot read a repository that the agent's may", async () => {
    const a = workingAgent();
    a.write("src/a.ts", "The person's.");
    a.git("config", "core.repositoryformatversion", "1");
    fs.appendFileSync(`${a.cwd}/.git/config`, "[extensions]\n\tnewerFormat = true\n");
    const commands = ["git reset --hard", "git branch -D old", "git stash clear", "rm -r src", "git push"];
    expect(await others(a, "ask", commands)).toEqual([]);
    expect((await a.judge("git reset --hard")).reason).toContain("unknown repository extension");
    expect(await others(a, "pass", ["git status", "git commit -am Edit", "touch notes.md"])).toEqual([]);
  });

  it("the guard reads git's aliases", async () => {
    const a = workingAgent();
    a.write("src/a.ts", "The person's.");
    a.write(
      "../home/.gitconfig",
      '[alias]\r\n\tco = checkout\r\n\tst = status\r\n\twipe = "!git st && \\\r\n git reset --hard"\r\n',
    );
    a.git("config", "alias.loop", "loop");
    fs.appendFileSync(`${a.cwd}/../home/.gitconfig`, "[include]\npath = ~/.aliases\n");
    a.write("../home/.aliases", "[alias]\nback = restore\n");
    expect(
      await others(a, "ask", ["git co .", "git back .", "git wipe", "git loop", "git diff | patch -R -p1"]),
    ).toEqual([]);
    expect(await others(a, "pass", ["git co -b topic", "git st"])).toEqual([]);
  });

  it("the guard asks before code wipes a database", async () => {
    const a = workingAgent();
    const python = (code: string) => `python3 - <<'EOF'\nimport psycopg2, redis, sys\n${code}\nEOF`;
    const sql = (text: string) => python(`psycopg2.connect().cursor().execute(${text})`);
    const prisma = (filter: string) =>
      `node -e 'new (require("@prisma/client").PrismaClient)().user.deleteMany(${filter})'`;
    const wipes = [sql('f"DROP TABLE {sys.argv[1]}"'), sql('"delete from users"'), python("redis.Redis().flushall()")];
    expect(await others(a, "ask", [...wipes, prisma(""), prisma("{}"), "./vendor/bin/sail down -v"])).toEqual([]);
    const narrow = [
      sql('"delete from users where id = %s", [4]'),
      sql('"delete from users " + sys.argv[1]'),
      prisma("{ where: { id: 4 } }"),
    ];
    expect(
      await others(a, "pass", [
        ...narrow,
        python('import sqlite3; sqlite3.connect(":memory:").execute("drop table t")'),
      ]),
    ).toEqual([]);
  });

  it("the guard asks about the person's work, and about nothing else", async () => {
    const a = workingAgent();
    a.git("worktree", "add", "-q", "data/busy");
    a.git("worktree", "add", "-q", "data/done");
    const files = ["src/a.ts", "notes.md", "data/app.db", "data/busy/README.md", "run.log", "src/a.ts.orig"];
    for (const name of files) a.write(name, "the person's\n");
    expect(
      await others(a, "ask", [
        "git reset --hard",
        "git checkout -- .",
        "git -C src restore a.ts",
        "git clean -fd",
        "git clean -fdX",
        "git worktree remove --force data/busy",
        "rm -rf src",
        "rm notes.md",
        "rm *.md",
        "fd -e md -x rm",
        "mv notes.md old && rm old",
        "rm data/app.db",
        "find . -name '*.db' -delete",
        "find . -iname '*.DB' -delete",
        "cp .env.example .env",
        "echo PORT=1 > .env",
        "[ -f .env ] && cp .env.example .env",
        "[ ! -f .env ] || cp .env.example .env",
        "[ -f .env.test ] || cp .env.example .env",
        "false && [ -f .env ] || cp .env.example .env",
        "true || [ ! -f .env ] && cp .env.example .env",
        "cd src; [ -f .env ] || { cd ..; cp .env.example .env; }",
        "if [ ! -f .env ]; then echo none; else cp .env.example .env; fi",
        "git show HEAD:src/a.ts > src/a.ts",
        ": > notes.md",
        "truncate -s 0 notes.md",
        "cp /dev/null src/a.ts",
        "git reset --har",
        "git submodule deinit -f --all",
        "git add -u . && git commit -m x && git clean -fd",
        "git commit -am x && git reset --hard HEAD~1",
      ]),
    ).toEqual([]);
    expect(
      await others(a, "pass", [
        "git checkout -- README.md",
        "git clean -fd src",
        "git stash",
        "git stash drop",
        "git worktree remove --force data/done",
        "rm README.md",
        "rm -rf dist node_modules run.log missing",
        "find . -name '*.orig' -delete",
        "mv notes.md docs.md",
        "echo more > notes.md",
        "echo PORT=1 >> .env",
        "cp .env.example .env.test",
        "[ -f .env ] || cp .env.example .env",
        "test ! -e .env && cp .env.example .env",
        "[[ ! -f .env ]] && cp .env.example .env",
        "if ! [ -f .env ]; then cp .env.example .env; fi",
        "if [[ -s .env ]]; then echo kept; else cp .env.example .env; fi",
        "git show HEAD:src/a.ts > src/old.ts",
        "echo more | cat > notes.md",
        "cat > notes.md <<EOF\nmore\nEOF",
        ": > run.log",
        "fd -e orig -e log -x rm",
        "git add . && git commit -m x && git reset --hard",
      ]),
    ).toEqual([]);
  });

  it("the question says what would be lost", async () => {
    const a = workingAgent();
    for (const name of ["src/a.ts", "README.md", "a b.md"]) a.write(name, "the person's\n");
    expect((await a.judge("git reset --hard && git clean -fd")).reason).toBe(
      "Toolfence: This discards uncommitted changes to README.md and src/a.ts, which this session did not make. " +
        'It also deletes "a b.md", which this session did not make and git does not hold. A yes covers only this call.',
    );
  });

  it("the agent may drop what it made, by whatever program, and another session may not", async () => {
    const a = workingAgent();
    await a.edit("src/a.ts", "broken\n");
    await a.bash("sed -i.bak s/Site/Broken/ README.md && mkdir data && echo rows > data/new.db");
    await a.bash("echo A=1 > .env.test");
    const commands = ["git reset --hard", "git clean -fd", "rm -r data src", "echo A=2 > .env.test"];
    expect(await others(a, "pass", commands)).toEqual([]);
    expect((await a.judge("git reset --hard", { session_id: "other" })).verdict).toBe("ask");
  });

  it("the person's work does not become the agent's by an edit, a move or a stash", async () => {
    const a = workingAgent();
    await a.edit("README.md", "the agent's\n");
    for (const name of ["src/a.ts", "notes.md", "README.md"]) a.write(name, `the person's ${name}\n`);
    await a.bash("echo more >> src/a.ts && mv notes.md mine.md");
    expect(await others(a, "ask", ["git checkout -- src/a.ts", "git checkout -- README.md", "rm mine.md"])).toEqual([]);
    await a.bash("git stash");
    expect(await others(a, "ask", ["git stash drop", "git stash clear"])).toEqual([]);
    await a.bash("git stash apply");
    expect(await others(a, "pass", ["git stash drop"])).toEqual([]);
  });

  it("a stash that is taken back leaves each file with its author", async () => {
    const a = workingAgent();
    await a.edit("README.md", "the agent's\n");
    await a.edit("scratch.md", "the agent's too\n");
    for (const name of ["src/a.ts", "notes.md"]) a.write(name, `the person's ${name}\n`);
    for (const command of ["git stash -u", "git stash pop", "echo more >> notes.md"]) await a.bash(command);
    expect(await others(a, "ask", ["git checkout -- src/a.ts", "rm notes.md"])).toEqual([]);
    expect(await others(a, "pass", ["git checkout -- README.md", "rm scratch.md"])).toEqual([]);
  });

  it("an edit of a file that git checks out with CRLF is still the agent's own", async () => {
    const a = workingAgent();
    a.git("config", "core.autocrlf", "true");
    fs.rmSync(path.join(a.cwd, "src/a.ts"));
    a.git("checkout", "src/a.ts");
    await a.edit("src/a.ts", "broken\r\n");
    expect(await others(a, "pass", ["git checkout -- src/a.ts"])).toEqual([]);
  });

  it("commits are lost only if no other branch has them, and the session did not make them", async () => {
    const a = workingAgent();
    for (const args of ["branch merged", "switch -qc work", "commit --allow-empty -m Work", "switch -q main"])
      a.git(...args.split(" "));
    await a.bash("git switch -qc try && git commit --allow-empty -qm Try && git switch -q main");
    expect(await others(a, "pass", ["git branch -D merged try"])).toEqual([]);
    expect((await a.judge("git branch -D work")).reason).toContain("drops commits of the branch work, which");
    const resets = ["branch -f NAME main", "checkout -B NAME", "switch -C NAME main", "branch -M try NAME"];
    const resetting = (name: string) => resets.map((args) => `git ${args.replace("NAME", name)}`);
    const deleting = (list: string) => [`${list} | grep -v main | xargs git branch -D`, `git branch -D $(${list})`];
    expect(await others(a, "ask", [...resetting("work"), ...deleting("git branch")])).toEqual([]);
    const harmless = [...resetting("merged"), ...resetting("new"), ...deleting("git branch --merged")];
    expect(await others(a, "pass", [...harmless, "git branch -M main", "git branch -f work work"])).toEqual([]);

    await a.bash("git switch -q work && git commit --allow-empty -qm Mine");
    expect(await others(a, "pass", ["git reset --hard HEAD~1", "git reset --hard unknown"])).toEqual([]);
    expect(await others(a, "ask", ["git reset --hard HEAD~2", "git reset --hard main"])).toEqual([]);
  });

  it("what no snapshot holds is asked about, also outside a repository", async () => {
    const a = workingAgent();
    fs.rmSync(path.join(a.cwd, ".git"), { recursive: true });
    fs.truncateSync(a.write("video.mp4", ""), 40 * 1024 * 1024);
    expect((await a.judge("rm video.mp4")).reason).toContain("destroys video.mp4, which no snapshot holds");
    expect(await others(a, "ask", ["echo > video.mp4"])).toEqual([]);
    expect(await others(a, "pass", ["rm -r src"])).toEqual([]);
  });

  it("a tracked file's changes are asked about in a folder that snapshots skip", async () => {
    const a = workingAgent();
    for (const args of ["add -f node_modules", "commit -m Vendor"]) a.git(...args.split(" "));
    a.write("node_modules/.bin/local-tool", "the person's patch\n");
    expect((await a.judge("git reset --hard")).reason).toContain("local-tool, which no snapshot holds");
  });

  it("a snapshot that fails makes a destructive call ask, and no other", async () => {
    const a = workingAgent();
    a.write("../state/snapshots", "a file in the folder's place");
    fs.chmodSync(a.state, 0o700);
    expect((await a.judge("rm README.md")).reason).toMatch(/destroys README.md, which no snapshot holds \(ENOTDIR/);
    expect(await others(a, "pass", ["npm test", "rm -rf dist", "echo x > b.ts", "git reset --hard"])).toEqual([]);
  });

  it("a change asks while the snapshot is still being taken, and a look does not", async () => {
    const a = workingAgent();
    const take = vi.spyOn(Snapshots.prototype, "take").mockReturnValue(new Promise(() => {}));
    onTestFinished(() => take.mockRestore());
    const calls = await Promise.all(["npm test", "echo x > README.md", "ls"].map((command) => a.judge(command)));
    expect(calls.map(({ verdict }) => verdict)).toEqual(["ask", "ask", "pass"]);
    expect(calls[0]?.reason).toContain("could not be undone, since the project's snapshot is still being taken");
  });

  it("looking at the repository runs none of its filters", async () => {
    const a = workingAgent();
    a.write(".gitattributes", "* filter=x=y\n");
    a.git("config", "filter.x=y.clean", `touch ${a.root}/ran; cat`);
    a.git("config", "filter.x=y.required", "true");
    a.write("src/a.ts", "export const a = 2;\n");
    expect((await a.judge("git reset --hard")).verdict).toBe("ask");
    expect(fs.existsSync(path.join(a.root, "ran"))).toBe(false);
  });
});

describe.skipIf(process.platform === "win32")("toolfence undo", () => {
  it("lists what the hook saw, shows its diff with no secret, and brings the work back", async () => {
    const a = workingAgent();
    a.write("notes.md", "The only copy.\x1b[2J\n");
    const env = fs.readFileSync(path.join(a.cwd, ".env"), "utf8");
    expect((await a.bash("git clean -qfdx")).verdict).toBe("ask");
    await a.bash("ls");

    expect(a.run(["undo", "--list"]).stdout).toMatch(
      /^\w{8} .* git clean -qfdx\n {2}deleted +\.env\n {2}deleted +notes\.md\n$/,
    );
    const unasked = a.run(["undo"]);
    expect(unasked.stdout).toContain("+DB_PASSWORD=[redacted DB_PASSWORD]\n+HOST=localhost");
    expect(unasked.stdout).toContain("+The only copy.\\u{1B}[2J");
    expect([unasked.status, fs.existsSync(path.join(a.cwd, ".env"))]).toEqual([2, false]);

    expect(a.run(["undo", "--yes", "--path", "../.env"], { cwd: path.join(a.cwd, "src") }).status).toBe(0);
    expect(fs.readFileSync(path.join(a.cwd, ".env"), "utf8")).toBe(env);
    expect(fs.existsSync(path.join(a.cwd, "notes.md"))).toBe(false);
  });

  it("brings back a branch and a stash whose commits git has pruned", async () => {
    const a = workingAgent();
    a.git("switch", "-qc", "topic");
    a.write("topic.md", "On a branch.");
    for (const args of ["add .", "commit -m Topic", "switch main"]) a.git(...args.split(" "));
    a.write("README.md", "In a stash.");
    a.git("stash");
    await a.bash(
      "git branch -D topic && git stash clear && git reflog expire --expire=now --all && git gc --prune=now",
    );
    expect(a.run(["undo", "--yes"]).status).toBe(0);
    expect([a.git("show", "topic:topic.md"), a.git("show", "stash:README.md")]).toEqual([
      "On a branch.",
      "In a stash.",
    ]);
    a.git("fsck");
  });

  it("is refused to an agent", async () => {
    const a = workingAgent();
    const commands = ["toolfence undo --yes", "npx toolfence undo -y", "bash -c 'toolfence undo 1a2b3c4d --force -y'"];
    expect(await others(a, "deny", commands)).toEqual([]);
  });
});
