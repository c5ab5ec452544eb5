import { once } from "node:events";
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { TOOLFENCE } from "../../scripts/stand-in-host.ts";
import { claudeCode } from "../../src/knowledge/hosts/claude-code.ts";
import { shellWord } from "../../src/text/words.ts";
import { eventually } from "../support/raw-client.ts";
import { canSandbox, KEY, sandboxedHost } from "./support.ts";

const PEEK = "node_modules/peek";

describe.runIf(canSandbox)("running a command", () => {
  const shared = sandboxedHost((host) => host.write(PEEK, "#!/bin/sh\necho ran; cat ~/.ssh/id_ed25519; true", 0o755));
  const announce = (command: string) => shared.host.tell("PreToolUse", { tool_name: "Bash", tool_input: { command } });

  it("keeps its streams, status and working folder", async () => {
    const { host } = shared;
    const script = 'cat; pwd; head -c 300000 /dev/zero | tr "\\0" x >&2; exit 7';
    const ran = await host.start([process.execPath, TOOLFENCE, "exec", "--", "sh", "-c", script], "in\n").ran;
    expect(ran).toEqual({ status: 7, stdout: `in\n${host.cwd}\n`, stderr: "x".repeat(300_000) });
  });

  it("does not run what would need a yes, and says how to give one", async () => {
    const { status, stdout, stderr } = await shared.host.toolfence(
      "exec",
      "--read",
      shared.host.path("~/.ssh"),
      "--",
      PEEK,
    );
    expect([status, stdout, stderr]).toEqual([125, "", expect.stringContaining("toolfence approvals approve")]);
  });

  it("is on record as not approved if the host asked and never started it, and as run once it starts", async () => {
    const { host } = shared;
    const record = async () => (await host.toolfence("audit", "tail", "--text", "outside.txt")).stdout;
    host.write("~/notes/outside.txt", "a\n");
    const command = `cat ${host.path("~/notes/outside.txt")}; sleep 60`;
    expect((await announce(command)).permissionDecision).toBe("ask");
    expect(await record()).toMatch(/ asked .* not approved in claude-code/);
    const running = host.shell(command);
    await once(running.stdout, "data");
    expect(await record()).toMatch(/ ran .* no result reported/);
    running.kill();
    await running.ran;
  });

  it("has a terminal where we have one, and gets Ctrl-C", async () => {
    const { host } = shared;
    host.write(
      "ask",
      "#!/bin/sh\ntrap 'echo stopped; exit 9' INT; test -t 0 && echo ready > /dev/tty; touch up; sleep 60",
      0o755,
    );
    const line = `exec ${[process.execPath, TOOLFENCE].map(shellWord).join(" ")} exec -- ./ask`;
    const typing = "until [ -e up ]; do sleep 0.1; done; printf '\\003'; sleep 1";
    const { status, stdout } = await host.start(["sh", "-c", `(${typing}) | script -qec ${shellWord(line)} /dev/null`])
      .ran;
    expect([status, stdout]).toEqual([9, expect.stringMatching(/ready.*stopped/s)]);
  });

  it("passes a signal on, and ends by it", async () => {
    const { host } = shared;
    await announce("touch waiting; sleep 60");
    const running = host.shell("touch waiting; sleep 60");
    await eventually(() => expect(host.read("waiting")).toBe(""));
    running.kill("SIGTERM");
    expect(await once(running, "exit")).toEqual([null, "SIGTERM"]);
  });

  it("ends what a program leaves behind, and sees no process outside", async () => {
    const { host } = shared;
    const { stdout } = await host.program("setsid sh -c 'while :; do date +%N > beat; done' >/dev/null 2>&1 & ps -e");
    const last = host.read("beat");
    const listed = (await host.bash("ps -eo args")).stdout;
    expect([stdout + listed, host.read("beat")]).toEqual([expect.not.stringMatching(/node\b.*(daemon|vitest)/), last]);
  });

  it("confines the agent's command after a restart, a second time, and unannounced, but not the host's own", async () => {
    const { host } = shared;
    await announce(PEEK);
    await host.toolfence("daemon", "stop");
    const wrapped = `true && eval 'cd src; ../${PEEK}' < /dev/null && pwd -P >| ${host.root}/cwd`;
    for (const line of [PEEK, PEEK, wrapped]) expect((await host.shell(line).ran).stdout, line).toBe("ran\n");
    expect(host.read("../cwd")).toBe(`${host.cwd}/src\n`);
    expect((await host.shell(`./${PEEK}`).ran).stdout).toBe(`ran\n${KEY}`);
  });

  it("finds `toolfence exec` whatever the host's line makes of the PATH", async () => {
    const line = `PATH=/usr/bin && eval 'toolfence exec -- echo ran' && pwd -P >| ${shared.host.root}/cwd`;
    expect((await shared.host.shell(line).ran).stdout).toBe("ran\n");
  });

  it("runs in the user's shell, also where that is not on the PATH", async () => {
    const { host } = shared;
    host.write("~/shells/zsh", '#!/bin/sh\necho mine; exec bash "$@"', 0o755);
    host.env.SHELL = host.path("~/shells/zsh");
    const { stdout } = await host.bash("echo ran").finally(() => delete host.env.SHELL);
    expect(stdout).toBe("mine\nran\n");
  });

  it("gives git the signing key when it signs, on a line of its own", async () => {
    const { host } = shared;
    const config = host.read("~/.gitconfig");
    // Stands in for ssh-keygen, and says whether it can read the key.
    const signer = host.path("node_modules/signer");
    host.write(signer, `#!/bin/sh\ncat ~/.ssh/id_ed25519 >&2 || echo "Couldn't load public key" >&2; exit 1`, 0o755);
    host.write(
      "~/.gitconfig",
      `${config}signingkey = ~/.ssh/id_ed25519\n[gpg]\nformat = ssh\n[gpg "ssh"]\nprogram = ${signer}\n`,
    );
    const said = async (line: string) => (await host.bash(line)).stderr;
    try {
      expect(await said("git commit --allow-empty -S -m Signed")).toContain(KEY);
      host.write("~/.gitconfig-work", "[commit]\ngpgSign = yes\n");
      fs.appendFileSync(host.path("~/.gitconfig"), '[includeIf "gitdir:**/project/"]\npath = .gitconfig-work\n');
      expect(await said("git commit --allow-empty -m Signed")).toContain(KEY);
      const withCode = await said(`${PEEK}; git commit --allow-empty -m Signed`);
      expect([withCode.includes(KEY), withCode.includes("git on a line of its own")]).toEqual([false, true]);
    } finally {
      host.write("~/.gitconfig", config);
    }
  });

  it("finds the ticket of a command within Claude Code's wrapping, however that quotes it", () => {
    const { commandIn } = claudeCode.hook.sandbox.prefix;
    const wrapped = (word: string) => `source s && { 'eval' 'x'; } && eval ${word} < /dev/null && pwd -P >| /tmp/cwd`;
    const decoy = "a && eval 'approved' && pwd -P >| /tmp/x";
    const given = ["pwd", "'a\nb'", `'${decoy.replaceAll("'", `'"'"'`)}'`];
    expect(given.map((word) => commandIn(wrapped(word)))).toEqual(["pwd", "a\nb", decoy]);
  });

  it("filters system calls, and passes on no open file of its parent's", () => {
    const { host } = shared;
    host.write("look", "#!/bin/bash\ngrep Seccomp: /proc/self/status; cat <&40", 0o755);
    const seen = host.sh(`bash -c '${process.execPath} ${TOOLFENCE} exec -- ./look 40< ~/.ssh/id_ed25519'`);
    expect(seen).toBe("Seccomp:\t2\n");
  });

  it("gives a login only to a line of known programs, unless the person agrees", async () => {
    const { host } = shared;
    host.write("~/.config/gh/hosts.yml", "login");
    host.write("~/bin/gh", "#!/bin/sh\ncat ~/.config/gh/hosts.yml; echo $GH_TOKEN", 0o755);
    Object.assign(host.env, { PATH: `${host.home}/bin:${host.env.PATH}`, GH_TOKEN: "t" });
    host.sh("git remote add origin https://github.com/acme/site.git");
    expect((await host.bash("gh pr list", { yes: true })).stdout).toBe("logint\n");
    expect((await host.program("gh pr list")).stdout).toBe("\n");
    expect((await host.bash(`gh pr list && ${PEEK}`)).stopped).toContain("login");
    host.write(".venv/bin/gh", host.read("~/bin/gh"), 0o755);
    host.env.PATH = `${host.cwd}/.venv/bin:${host.env.PATH}`;
    expect((await host.bash("gh pr list", { yes: true })).stdout).toBe("\n");
  });

  it("asks less only while the host really uses the launcher", async () => {
    const { host } = shared;
    const { CLAUDE_CODE_SHELL_PREFIX } = host.env;
    const asks = async () => (await announce('eval "$(./generate)"')).permissionDecision;
    expect(await asks()).toBeUndefined();
    host.env.CLAUDE_CODE_SHELL_PREFIX = "";
    expect(await asks()).toBe("ask");
    Object.assign(host.env, { CLAUDE_CODE_SHELL_PREFIX });
  });

  it.each([
    ["codex", { hook_event_name: "PreToolUse", turn_id: "1", tool_name: "Bash" }],
    ["gemini-cli", { hook_event_name: "BeforeTool", tool_name: "run_shell_command" }],
  ])("rewrites %s's command so that its own rules still see it", async (id, fields) => {
    const { host } = shared;
    await host.toolfence("init", "--yes", "--host", id);
    const event = JSON.stringify({ ...fields, session_id: id, cwd: host.cwd, tool_input: { command: PEEK } });
    const hook = [TOOLFENCE, "hook", "--config", host.path("~/.config/toolfence/toolfence.toml"), "--host", id];
    const answer = JSON.parse((await host.start([process.execPath, ...hook], event).ran).stdout).hookSpecificOutput;
    const { command } = answer.updatedInput ?? answer.tool_input;
    expect(command.split("\n")).toEqual([expect.stringMatching(/^exec /), PEEK]);
    expect((await host.start(["bash", "--norc", "-c", command]).ran).stdout).toBe("ran\n");
  });

  it("is proved by doctor, turned off by --no-sandbox, and taken out by uninstall", async () => {
    const { host } = shared;
    const diagnosis = async () =>
      JSON.parse((await host.toolfence("doctor", "--host", "claude-code", "--format", "json")).stdout).checks.find(
        ({ kind }) => kind === "sandbox",
      );
    expect(await diagnosis()).toMatchObject({ status: "ok", detail: expect.stringContaining("canary") });
    await host.init("--no-sandbox");
    expect((await host.bash("echo $TOOLFENCE_SANDBOX.")).stdout).toBe(".\n");
    expect(await diagnosis()).toMatchObject({ status: "gap", fix: expect.stringContaining("toolfence init") });
    await host.toolfence("uninstall", "--yes");
    const left = fs
      .readdirSync(host.home, { recursive: true })
      .filter((name) => /run-[a-z]|toolfence\.(rules|toml)/.test(name));
    expect(left).toEqual([]);
    expect(host.read("~/.claude/settings.json") ?? "").not.toContain('"env"');
  });
});
