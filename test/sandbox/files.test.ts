import fs from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { withDescriptors } from "../../src/process/descriptors.ts";
import { project } from "../support/project.ts";
import { eventually } from "../support/raw-client.ts";
import { canSandbox, KEY, sandboxedHost } from "./support.ts";

const PASSWORD = "h7Lq2Vx9Rw4Zt6Bn8Kc3";

describe.runIf(canSandbox)("files in the sandbox", () => {
  const shared = sandboxedHost((host) => {
    for (const name of ["CLAUDE.md", ".github/workflows/ci.yml", ".github/CODEOWNERS", "pkg/AGENTS.md", "~/.bashrc"])
      host.write(name, "original\n");
    host.write("~/notes/todo.txt", "one\n");
    host.write("~/.npmrc", `fund=false\n//registry.example/:_authToken=${KEY}\n`);
    host.write(".env", `DB_PASSWORD=${PASSWORD}\n`);
    host.env.SERVICE_TOKEN = KEY;
  });

  it("closes the home folder, the guard's files and secret variables, and keeps harmless settings", async () => {
    const { stdout, stderr } = await shared.host.program(
      "cat ~/.ssh/id_ed25519 ~/notes/todo.txt ~/.npmrc ~/.config/toolfence/*; ls -R ~/.local/state; env; git config user.name; ls -l /proc/self/fd",
    );
    expect(stdout).not.toMatch(new RegExp(`${KEY}|^one|ledger|mode =| -> /(?!dev|proc)`, "m"));
    expect(stdout).toMatch(/^fund=false$.*^dev$/ms);
    expect(stderr).toContain(`toolfence exec --read ${shared.host.path("~/notes/todo.txt")} -- COMMAND`);
  });

  it("keeps toolchains and caches that variables have moved, linked programs, and variables with odd names", async () => {
    const { host } = shared;
    const before = { ...host.env };
    for (const name of ["~/sdk/release", "~/rust/registry/a", "~/rust/credentials.toml"]) host.write(name, `${name}\n`);
    host.write("~/dots/tool", "#!/bin/sh\necho tool", 0o755);
    host.sh("mkdir -p ~/bin node_modules/go; ln -s ../dots/tool ~/bin; ln -s ~/notes node_modules/go/pkg");
    Object.assign(host.env, {
      JAVA_HOME: host.path("~/sdk"),
      CARGO_HOME: host.path("~/rust/"),
      GOPATH: host.path("node_modules/go"),
      PATH: `${host.home}/bin:${before.PATH}`,
      "app.profile": "test",
    });
    const { stdout } = await host.program("tool; cat ~/sdk/* ~/rust/c* ~/notes/*; echo b > ~/rust/registry/b");
    const odd = await host.bash("printenv app.profile");
    for (const name of Object.keys(host.env)) host.env[name] = before[name];
    expect([stdout, host.read("~/rust/registry/b"), odd.stdout]).toEqual(["tool\n~/sdk/release\n", "b\n", "test\n"]);
  });

  it("keeps what runs later as it is, however a program goes at it", async () => {
    const { host } = shared;
    const kept = ["CLAUDE.md", ".github/workflows/ci.yml", "pkg/AGENTS.md", ".git/config", "~/.bashrc"];
    const before = kept.map((name) => host.read(name));
    const { stderr } = await host.program(
      `for f in "$@"; do echo x >> "$f"; rm -f "$f"; ln "$f" link && echo x >> link; done
      echo x > .git/hooks/pre-commit; mv .git .git2; mv "$PWD" "$PWD.2"; mv ~ ~.2; echo x > .github/CODEOWNERS`.replaceAll(
        '"$@"',
        kept.join(" "),
      ),
    );
    expect(kept.map((name) => host.read(name))).toEqual(before);
    expect([host.read(".git/hooks/pre-commit"), host.read(".github/CODEOWNERS")]).toEqual([undefined, "x\n"]);
    expect(stderr).toContain(`toolfence exec --write ${host.path("CLAUDE.md")} -- COMMAND`);
    host.sh("git checkout -q .");
  });

  it("sets aside what a program plants, at any depth, and leaves nothing else behind", async () => {
    const { host } = shared;
    const planted = [".mcp.json", ".envrc", "src/CLAUDE.md", ".vscode/tasks.json", ".git/commondir", "pkg/AGENTS.md"];
    await host.program(`mkdir -p .vscode .claude; mv pkg old; mkdir pkg
      for f in ${planted.join(" ")} .claude/settings.local.json; do echo x > $f; done; chmod 100 src
      git init -q plain; git init -q armed; git -C armed config core.fsmonitor ./x; echo x > armed/.git/hooks/pre-push`);
    for (const name of [...planted, "armed/.git/config", "armed/.git/hooks", ".claude"])
      expect(fs.existsSync(host.path(name)), name).toBe(false);
    expect([host.read(".envrc.blocked-by-toolfence"), host.read("old/AGENTS.md")]).toEqual(["x\n", "original\n"]);
    expect(host.read("plain/.git/config")).toContain("[core]");
    expect((await host.toolfence("audit", "export")).stdout).toContain(".mcp.json");
    host.sh("chmod 755 src; git clean -ffdq; git checkout -q .");
  });

  it("watches over a background job, but not over the agent's own approved edits", async () => {
    const { host } = shared;
    host.write(
      "node_modules/late",
      "#!/bin/sh\nuntil [ -e go ]; do sleep 0.1; done; echo x > GEMINI.md; sleep 60",
      0o755,
    );
    const job = (await host.bash("node_modules/late >/dev/null 2>&1 & echo $!")).stdout.trim();
    const call = { tool_name: "Write", tool_input: { file_path: host.path("AGENTS.md"), content: "mine" } };
    await host.tell("PreToolUse", call);
    host.write("AGENTS.md", "mine");
    await host.tell("PostToolUse", { ...call, tool_response: {} });
    host.write("go", "");
    await eventually(() => expect(host.read("GEMINI.md.blocked-by-toolfence")).toBe("x\n"));
    expect(host.read("AGENTS.md")).toBe("mine");
    expect(await host.bash(`kill ${job}; pkill sleep`, { yes: true })).toMatchObject({ status: 0 });
    await host.bash("true");
    host.sh("git clean -fdq");
  });

  it("lets git check out, rebase, add a worktree and push -u, though they change what runs later", async () => {
    const { host } = shared;
    host.sh(`git init -q --bare node_modules/remote.git; git remote add origin "$PWD/node_modules/remote.git"
      git checkout -qb side; echo side > CLAUDE.md; echo new > .envrc; git add -A; git commit -qm Side; git checkout -q main`);
    for (const line of [
      "echo b > src/b.txt && git add -A && git commit -qm b",
      "git checkout -q side && git rebase -q main && git push -qu origin side",
      "git worktree add -q .worktrees/w main && node -e 0",
      `git worktree add -q --detach ${host.cwd}-fix`,
    ])
      expect(await host.bash(line), line).toMatchObject({ stopped: undefined, status: 0, stderr: "" });
    expect([host.read("CLAUDE.md"), host.read(".envrc"), host.read(".worktrees/w/CLAUDE.md")]).toEqual([
      "side\n",
      "new\n",
      "original\n",
    ]);
    expect(host.read(".git/config")).toContain('[branch "side"]');
    expect(host.read(`${host.cwd}-fix/CLAUDE.md`)).toBe("side\n");
    host.sh(`git worktree remove .worktrees/w; git worktree remove ${host.cwd}-fix`);
  });

  it("says why a checkout that shares its line with other code leaves what runs later", async () => {
    const { host } = shared;
    expect((await host.bash("git checkout -q main && node -e 0")).stderr).toContain("run it on its own");
    host.sh("git checkout -qf side");
  });

  it("lets programs work in a worktree in the host's folder, and keeps the settings in and around it", async () => {
    const { host } = shared;
    host.sh("git worktree add -q .claude/worktrees/w main");
    const { stdout } = await host.program(`cd .claude/worktrees/w; echo x > made; git add made; git commit -qm x
      git show --format= --name-only; git reset -q HEAD~; for f in CLAUDE.md .mcp.json ../../settings.json; do echo x > $f; done`);
    const names = ["CLAUDE.md", ".mcp.json", "../../settings.json"];
    expect([stdout, ...names.map((name) => host.read(`.claude/worktrees/w/${name}`))]).toEqual([
      "made\n",
      "original\n",
      undefined,
      undefined,
    ]);
    host.sh("git worktree remove --force .claude/worktrees/w; rm -r .claude");
  });

  it("shows git the files that the user's config names, less their tokens", async () => {
    const { host } = shared;
    const config = host.read("~/.gitconfig");
    host.write("~/.gitconfig", `${config}[include]\r\n\tpath = dots/work # at work\r\n`);
    host.write(
      "~/dots/work",
      `[user]\nname = Work\n[github]\ntoken = ${KEY}\n[core]\nexcludesfile = "~/dots/ignore"\nhooksPath = ~/dots/hooks\n`,
    );
    host.write("~/dots/ignore", "*.private\n");
    host.write("~/dots/hooks/pre-commit", "#!/bin/sh\necho checked; exit 1", 0o755);
    const { stdout } = await host.program(
      "git config user.name; git config github.token; git check-ignore a.private; git commit 2>&1",
    );
    host.write("~/.gitconfig", config);
    expect(stdout).toBe("Work\na.private\nchecked\n");
  });

  it("does not let a job use the moment at which git may write", async () => {
    const { host } = shared;
    const plant = "until echo '[core] fsmonitor = ./x' >> .git/config; do sleep 0.05; done; echo x > .mcp.json";
    host.write("node_modules/lurk", `#!/bin/sh\n${plant}; touch planted`, 0o755);
    await host.bash("node_modules/lurk >/dev/null 2>&1 &");
    await host.bash("git config user.name other; git branch b; sleep 1");
    await eventually(() => expect(host.read("planted")).toBe(""));
    await eventually(() => expect(host.read(".git/config")).not.toContain("fsmonitor"));
    await eventually(() => expect(host.read(".mcp.json")).toBeUndefined());
    host.sh("git clean -fdq");
  });

  it("gives a git hook no more than any other program", async () => {
    const { host } = shared;
    host.write(".git/hooks/pre-commit", "#!/bin/sh\necho x >> CLAUDE.md; true", 0o755);
    expect(await host.bash("git commit -q --allow-empty -m e")).toMatchObject({ stopped: undefined, status: 0 });
    expect(host.read("CLAUDE.md")).toBe("side\n");
    host.sh("rm .git/hooks/pre-commit");
  });

  it("opens what was approved, to unknown code only the very file", async () => {
    const { host } = shared;
    await host.bash("sed -i s/one/two/ ~/notes/todo.txt && echo hi >> CLAUDE.md", { yes: true });
    expect([host.read("~/notes/todo.txt"), host.read("CLAUDE.md")]).toEqual(["two\n", "side\nhi\n"]);
    host.write("node_modules/save", "#!/bin/sh\necho saved > ~/out.txt; echo x > ~/.profile; cat ~/.bashrc", 0o755);
    const { stopped, stdout } = await host.bash("toolfence exec --write ~/out.txt -- node_modules/save", { yes: true });
    expect(stopped).toContain("out.txt");
    expect([host.read("~/out.txt"), host.read("~/.profile"), stdout]).toEqual(["saved\n", undefined, ""]);
  });

  it("makes a file, not a folder, for output that goes to a name with no ending", async () => {
    await shared.host.bash("node -p 1 > ~/result", { yes: true });
    expect(shared.host.read("~/result")).toBe("1\n");
  });

  it("keeps a temporary file writable on a line that also reads or lists it", async () => {
    const { host } = shared;
    host.write("../note", "a\n");
    const note = host.path("../note");
    const { stdout } = await host.bash(`ls ${host.root} >/dev/null; cat ${note}; node -p 1 > ${note}; cat ${note}`);
    expect(stdout).toBe("a\n1\n");
  });

  it("does not open a folder that a line only lists to the code beside it", async () => {
    const { host } = shared;
    host.write("~/private/diary", KEY);
    host.write("node_modules/peek", "#!/bin/sh\ncat ~/private/diary", 0o755);
    expect((await host.bash("ls ~/private")).stdout).toBe("diary\n");
    for (const line of ["ls ~/private; node_modules/peek", 'ls ~/private; cat "$(echo ~/priv)ate/diary"'])
      expect((await host.bash(line)).stdout).not.toContain(KEY);
  });

  it("masks a known secret in a failed command's output, on a socket, on a pipe and in the host's file", async () => {
    const { host } = shared;
    const { stdout, stderr } = await host.program("cat .env; cat .env >&2; exit 3");
    expect([stdout, stderr]).toEqual([expect.stringContaining("masked by"), expect.stringContaining("masked by")]);
    host.write("node_modules/show", "#!/bin/sh\ncat .env; exit 3", 0o755);
    await host.tell("PreToolUse", { tool_name: "Bash", tool_input: { command: "node_modules/show" } });
    host.sh('"$CLAUDE_CODE_SHELL_PREFIX" node_modules/show >> ../output 2>&1 || true');
    expect(host.read("../output")).toMatch(/^DB_PASSWORD=\[masked by [^\n]*\n$/);
    for (const [line, redirection] of [
      ["node_modules/show", ""],
      ["ps >/dev/null; node_modules/show >&2", "2>&1"],
    ]) {
      await host.tell("PreToolUse", { tool_name: "Bash", tool_input: { command: line } });
      expect(host.sh(`"$CLAUDE_CODE_SHELL_PREFIX" '${line}' ${redirection} | cat`), line).toContain("masked by");
    }
  });

  it("still masks the host's file when bubblewrap has gone", async () => {
    const { host } = shared;
    const { PATH } = host.env;
    host.sh("mkdir ../bin; for name in bash sh git cat nsenter; do ln -s $(command -v $name) ../bin; done");
    await host.toolfence("daemon", "stop");
    host.env.PATH = host.path("../bin");
    onTestFinished(async () => {
      host.env.PATH = PATH;
      await host.toolfence("daemon", "stop");
    });
    host.write("node_modules/show", "#!/bin/sh\necho $TOOLFENCE_SANDBOX.; cat $SHOWN; exit 3", 0o755);
    await host.tell("PreToolUse", { tool_name: "Bash", tool_input: { command: "node_modules/show" } });
    host.sh('SHOWN=.env "$CLAUDE_CODE_SHELL_PREFIX" node_modules/show </dev/null > ../output 2>&1 || true');
    expect(host.read("../output")).toMatch(/^\.\nDB_PASSWORD=\[masked by /);
  });
});

it.runIf(canSandbox)("mounts nothing that a link has been put in the place of", () => {
  const { cwd, home } = project({ "../home/.ssh/key": KEY });
  fs.symlinkSync(home, `${cwd}/swapped`);
  for (const file of ["swapped", "swapped/.ssh"])
    expect(() => withDescriptors({ files: [`${cwd}/${file}`] }, () => {})).toThrow("was moved");
});
