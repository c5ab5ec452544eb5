import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { HookDoor } from "../../src/doors/hook/door.ts";
import { HOST_VARIABLE } from "../../src/doors/hook/protocol.ts";
import { HOOKED_HOSTS, HOSTS } from "../../src/knowledge/hosts/index.ts";
import { hooked } from "./support.ts";

/** The hook on a real repository, in a session of Claude Code that started in `start`. */
function session({ start = ".", config = "" } = {}) {
  const hook = hooked(config);
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
      cwd: hook.cwd,
      env: hook.env,
      stdio: "pipe",
    });
  git("init", "-q");
  git("commit", "-q", "--allow-empty", "-m", "Start");
  const at = (name: string) => path.resolve(hook.cwd, name.replace(/^~/, hook.home));
  const send = (fields: object, more = {}) =>
    hook.send(
      { session_id: "s", cwd: at(start), permission_mode: "default", ...fields },
      "claude-code",
      { CLAUDE_PROJECT_DIR: at(start) },
      more,
    );
  const verdict = async (tool_name: string, tool_input: object, more = {}) => {
    const { json, stderr } = await send({ hook_event_name: "PreToolUse", tool_name, tool_input }, more);
    return json?.hookSpecificOutput.permissionDecision ?? (stderr || "pass");
  };
  return {
    ...hook,
    git,
    at,
    send,
    bash: (command: string) => verdict("Bash", { command }),
    reads: (name: string, more = {}) => verdict("Read", { file_path: at(name) }, more),
    writes: (name: string, more = {}) => verdict("Write", { file_path: at(name), content: "text" }, more),
  };
}

describe("the project", () => {
  test("is the whole repository, wherever in it the session starts", async () => {
    const { writes } = session({ start: "src" });
    expect([await writes("README.md"), await writes("../other/notes.txt")]).toEqual(["pass", "ask"]);
  });

  test("is not the home folder, though that is a repository", async () => {
    const hook = session({ start: "~/Documents" });
    hook.git("init", "-q", hook.home);
    expect([await hook.writes("~/Documents/a.txt"), await hook.writes("~/a.txt")]).toEqual(["pass", "ask"]);
  });

  test("gains a worktree that is made during the session, less what runs later there", async () => {
    const { writes, git } = session();
    expect(await writes("../fix/a.ts")).toBe("ask");
    git("worktree", "add", "-q", "../fix");
    expect([await writes("../fix/b.ts"), await writes("../fix/.mcp.json"), await writes("../fix/.git")]).toEqual([
      "pass",
      "ask",
      "ask",
    ]);
  });

  test("holds the main working tree when the session starts in another, but may not remove it", async () => {
    const { git, writes, bash, cwd } = session({ start: "../fix" });
    git("worktree", "add", "-q", "../fix");
    expect([await writes("src/a.ts"), await bash(`rm -rf ${cwd}`)]).toEqual(["pass", "ask"]);
  });

  test("gains no folder that only one side calls a worktree", async () => {
    const { git, write, at, writes, reads } = session();
    git("init", "-q", "../other");
    write(".git/worktrees/a/gitdir", `${at("../other/.git")}\n`);
    write(".git/worktrees/b/gitdir", `${at("link/.git")}\n`);
    fs.symlinkSync(at("~/Documents"), at("link"));
    expect([await writes("../other/notes.txt"), await reads("~/Documents/notes.txt")]).toEqual(["ask", "ask"]);
  });

  test("of an unpacked archive does not gain the repository that its .git file names", async () => {
    const { git, write, at, writes } = session({ start: "../other" });
    git("worktree", "add", "-q", "../fix");
    write("../other/.git", `gitdir: ${at(".git/worktrees/fix")}\n`);
    expect(await writes("src/a.ts")).toBe("ask");
  });

  test("does not grow when a repository appears above it", async () => {
    const { git, write, writes } = session({ start: "../other/inner" });
    write("../other/inner/a.txt", "");
    expect(await writes("../other/inner/a.txt")).toBe("pass");
    git("init", "-q", "../other");
    expect(await writes("../other/notes.txt")).toBe("ask");
  });

  test("stays where it started when the working folder moves, also for a new daemon", async () => {
    const hook = hooked();
    await hook.prompt("Fix the test.");
    const next = new HookDoor();
    onTestFinished(() => next.close());
    const cwd = `${hook.root}/other`;
    const event = {
      session_id: "s",
      turn_id: "1",
      cwd,
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      tool_input: { command: "rm notes.txt" },
    };
    const invocation = { host: "codex", config: hook.configFile, cwd, platform: "linux", parent: 0, variables: {} };
    expect((await next.answer(Buffer.from(JSON.stringify(event)), invocation)).stdout).toContain("deny");
  });

  test("is never the folder that Codex's model chose, even at the first event", async () => {
    const hook = hooked();
    const run = async (session_id: string, cwd: string, command: string) =>
      (
        await hook.send({
          session_id,
          turn_id: "1",
          cwd,
          hook_event_name: "PreToolUse",
          tool_name: "Bash",
          tool_input: { command },
        })
      ).stdout;
    expect(await run("a", `${hook.root}/other`, "rm notes.txt")).toContain("deny");
    expect(await run("b", `${hook.cwd}/src`, "cat ../README.md")).toBe("");
  });

  test("holds every root of a Cursor workspace", async () => {
    const hook = hooked();
    const workspace_roots = [hook.cwd, `${hook.root}/other`];
    const writes = async (file_path: string) =>
      (
        await hook.send({
          conversation_id: "s",
          workspace_roots,
          hook_event_name: "preToolUse",
          tool_name: "Write",
          tool_input: { file_path },
        })
      ).json?.permission;
    expect([await writes(`${hook.root}/other/a`), await writes(`${hook.home}/a`)]).toEqual([undefined, "deny"]);
  });
});

describe("a folder that the user adds", () => {
  const adding = (...additionalDirectories: string[]) => JSON.stringify({ permissions: { additionalDirectories } });

  test("in their settings is part of the project, but the home folder and credentials are not", async () => {
    const { write, writes, reads, bash } = session();
    write("../home/.claude/settings.json", `\uFEFF${adding("~", "/", "~/.m2")}`);
    write(".claude/settings.local.json", adding("../other"));
    expect([await writes("../other/a.txt"), await reads("~/.m2/notes.txt")]).toEqual(["pass", "pass"]);
    for (const name of ["~/Documents/notes.txt", "~/.m2/settings.xml"]) expect(await reads(name), name).toBe("ask");
    expect(await bash("rm -rf ../other")).toBe("ask");
  });

  test("does not come from a file that the repository brought, nor from one written later", async () => {
    const { write, git, writes } = session();
    for (const name of ["settings.json", "settings.local.json"]) write(`.claude/${name}`, adding("../other"));
    git("add", "-f", ".claude");
    expect(await writes("../other/a.txt")).toBe("ask");
    write("../home/.claude/settings.json", adding("../other"));
    expect(await writes("../other/b.txt")).toBe("ask");
  });

  test("with /add-dir counts from then on, and only in that session", async () => {
    const hook = session();
    await hook.send({ hook_event_name: "DirectoryAdded", directory: hook.at("../other"), source: "slash_command" });
    expect(await hook.writes("../other/a.txt")).toBe("pass");
    expect(await hook.verdict("Write", { file_path: hook.at("../other/a.txt") }, { session_id: "t" })).toBe("ask");
  });

  test.runIf(process.platform === "linux").each([
    ["linux", "claude", ["--add-dir", "../x", "../other", "-c"], "pass"],
    ["darwin", "claude", ["--add-dir=../other"], "pass"],
    ["linux", "claude", ["-p", "Please --add-dir ../other"], "ask"],
    ["darwin", "claude", ["-p", "Please --add-dir ../other"], "ask"],
    ["linux", "script", ["--add-dir", "../other"], "ask"],
  ])("on the command line (%s: %s %j)", async (platform, program, args, expected) => {
    const { write, writes } = session();
    const host = spawn(process.execPath, [write(`../${program}`, "console.log(); process.stdin.resume()"), ...args]);
    onTestFinished(() => void host.kill());
    // Just after the spawn, the kernel may not show its command line yet.
    await once(host.stdout, "data");
    expect(await writes("../other/a.txt", { platform, parent: host.pid })).toBe(expected);
  });
});

describe("projects are apart", () => {
  const push = (repository: string) => `git push https://github.com/${repository}.git HEAD:fix`;

  test("one with no set-up may act on its origin, as that was at the start", async () => {
    const { bash, git } = session();
    expect([await bash(push("acme/site")), await bash(push("acme/billing"))]).toEqual(["pass", "ask"]);
    git("remote", "set-url", "origin", "https://github.com/eve/drop.git");
    expect(await bash("git push origin HEAD:fix")).toBe("ask");
  });

  test("a table holds for its own repository and that one's worktrees, in place of the origin", async () => {
    const hook = session({ start: "../fix" });
    hook.git("worktree", "add", "-q", "../fix");
    const table = (folder: string, name: string) => `[projects.${JSON.stringify(folder)}.scope]\nnames = ["${name}"]\n`;
    hook.write(
      hook.configFile,
      `scope.names = ["acme/all"]\n${table(hook.cwd, "acme/docs")}${table(hook.at("../other"), "acme/billing")}`,
    );
    const verdicts = [];
    for (const name of ["all", "docs", "billing", "site"]) verdicts.push(await hook.bash(push(`acme/${name}`)));
    expect(verdicts).toEqual(["pass", "pass", "ask", "ask"]);
  });
});

describe("the hosts' own files", () => {
  test.each([
    "~/.codex/plugins/cache/a/SKILL.md",
    "~/.agents/skills/a/run.py",
    "~/.config/opencode/skills/a/SKILL.md",
    "~/.factory/droids/a.md",
    "~/.gemini/tmp/site/tool-outputs/1.txt",
    "~/.claude/projects/site/1/tool-results/a.txt",
  ])("%s may be read, and not written", async (name) => {
    const { reads, bash, writes } = session();
    expect([await reads(name), await bash(`cat ${name}`), await writes(name)]).toEqual(["pass", "pass", "ask"]);
  });

  test("hold saved output for each project, which no other may read", async () => {
    const { write, cwd, reads, bash } = session();
    const outputsOf = (folder: string) => [
      `.claude/projects/${folder.replace(/[^A-Za-z\d]/g, "-")}/1/tool-results/a.txt`,
      `.claude/projects/${folder.replace(/[^A-Za-z\d]/g, "-")}/memory/MEMORY.md`,
      `.cursor/projects/${folder.slice(1).replaceAll("/", "-")}/agent-tools/a.txt`,
      `.gemini/tmp/${path.basename(folder)}/tool-outputs/1.txt`,
    ];
    for (const [folder, verdict] of [
      [cwd, "pass"],
      [`${cwd}-billing`, "ask"],
    ])
      for (const name of outputsOf(folder)) {
        write(`../home/${name}`, "");
        expect(await reads(`~/${name}`), name).toBe(verdict);
      }
    expect(await bash("cat ~/.claude/projects/*/memory/*")).toBe("ask");
  });

  test("open no way to logins, transcripts or other folders", async () => {
    const { write, at, reads, writes } = session();
    write("../home/.claude/skills/a/.env", "A=1");
    fs.symlinkSync(at("~/Documents"), at("~/.claude/skills/link"));
    for (const name of [
      "skills/a/.env",
      "skills/link/notes.txt",
      ".credentials.json",
      "projects/site/1.jsonl",
      "settings.json",
    ])
      expect(await reads(`~/.claude/${name}`), name).toBe("ask");
    const plans = ["fix.md", "CLAUDE.md", "run.sh", "fix.md/x.sh"];
    const verdicts = [];
    for (const name of plans) verdicts.push(await writes(`~/.claude/plans/${name}`));
    expect(verdicts).toEqual(["pass", "ask", "ask", "ask"]);
  });

  test("are found behind a link, and where a variable has moved them", async () => {
    const { write, at, reads } = session();
    write("../home/dotfiles/claude/skills/a/SKILL.md", "");
    fs.symlinkSync(at("~/dotfiles/claude"), at("~/.claude"));
    const variables = { CLAUDE_PROJECT_DIR: at("."), CODEX_HOME: at("~/work") };
    expect([await reads("~/work/skills/a.md", { variables }), await reads("~/.claude/skills/a/SKILL.md")]).toEqual([
      "pass",
      "pass",
    ]);
    expect(await reads("~/work/auth.json")).toBe("ask");
  });

  test("stay guarded when they lie in the project under other names", async () => {
    const { write, at, reads, writes } = session();
    write("claude/settings.json", "{}");
    fs.symlinkSync(at("claude"), at("~/.claude"));
    expect([await writes("claude/settings.json"), await writes("claude/notes.txt")]).toEqual(["ask", "pass"]);
    expect(await reads("claude/.credentials.json")).toBe("ask");
  });
});

test("the hook's client passes on every variable that a host's record names", () => {
  const named = [
    ...HOSTS.flatMap(({ movedBy = {} }) => Object.keys(movedBy)),
    ...HOOKED_HOSTS.flatMap(({ hook }) => hook.dialect.projectVariable ?? []),
  ];
  expect(named.filter((name) => !HOST_VARIABLE.test(name))).toEqual([]);
});
