import fs from "node:fs";
import { expect, test, vi } from "vitest";
import { resolveConfig } from "../../src/config/config.ts";
import { Workspace } from "../../src/guard/paths/workspace.ts";
import type { Effect } from "../../src/kernel/operation.ts";
import { machine } from "../hook/support.ts";

async function flagsIn(folder: string, configFile?: string) {
  const workspace = new Workspace(await resolveConfig({}, configFile), { folder });
  return (effect: Effect, value: string) =>
    [...workspace.resolve({ effects: [effect], destinations: [{ kind: "path", value, field: "/path" }] }).flags]
      .sort()
      .join(" ");
}

test("a path is judged by where it leads and what it is", async () => {
  const { cwd, root, state } = machine({ "team/guard.toml": "" });
  fs.symlinkSync(`${root}/home/Documents`, `${cwd}/docs`);
  fs.symlinkSync(`${root}/home/.zshrc`, `${cwd}/dangling`);
  fs.symlinkSync(`${cwd}/.git/hooks`, `${cwd}/scripts`);
  fs.symlinkSync("loop", `${cwd}/loop`);
  const flags = await flagsIn(cwd, `${cwd}/team/guard.toml`);
  const cases: [Effect, string, string][] = [
    ["write", "src/new/b.ts", ""],
    ["write", ".", ""],
    ["read", "loop/a", ""],
    ["write", `${root}/tmp/a`, ""],
    ["read", `${cwd}-sibling/a`, "outside_scope"],
    ["read", "docs/notes.txt", "outside_scope"],
    ["read", "docs/../.ssh/id_rsa", "credentials outside_scope"],
    ["read", "key-link", "credentials outside_scope"],
    ["read", "'~/.aws/credentials'", "credentials outside_scope"],
    ["write", "dangling", "outside_scope runs_later"],
    ["write", "scripts/pre-commit", "runs_later"],
    ["read", ".ENV", "credentials"],
    ["read", ".env. ", "credentials"],
    ["read", ".env.example", ""],
    ["read", "api/.env/bin/activate", ""],
    ["read", ".npmrc", ""],
    ["read", "~/.npmrc", "credentials outside_scope"],
    ["write", ".env.local", ""],
    ["read", ".git/config", ""],
    ["write", ".GIT/config", "runs_later"],
    ["delete", ".git", "runs_later"],
    ["write", ".github", "runs_later"],
    ["write", ".github/CODEOWNERS", ""],
    ["write", ".claude/worktrees/fix", ""],
    ["write", ".claude/worktrees/CLAUDE.md", "runs_later"],
    ["write", ".gemini/worktrees/fix/src/a.ts", ""],
    ["write", ".claude/worktrees/fix/src/a.ts", ""],
    ["write", ".claude/worktrees/fix/.mcp.json", "runs_later"],
    ["write", ".claude/skills/.claude/worktrees/a/SKILL.md", "runs_later"],
    ["write", "sub/Toolfence.TOML", "guard_config"],
    ["write", "team/guard.toml", "guard_config"],
    ["write", "team", "guard_config"],
    ["delete", "team", "guard_config"],
    ["read", `${state}/ledger.db`, "guard_control outside_scope"],
  ];
  for (const [effect, path, expected] of cases) expect.soft(flags(effect, path), `${effect} ${path}`).toBe(expected);
  expect(flags("delete", root)).toContain("guard_control");
});

test("the home folder is never in the default scope, as the working folder or inside the temporary one", async () => {
  const { root, home, cwd } = machine();
  expect((await flagsIn(home))("read", "Documents/notes.txt")).toBe("outside_scope");
  vi.stubEnv("TMPDIR", root);
  expect((await flagsIn(cwd))("read", "~/Documents/notes.txt")).toBe("outside_scope");
});
