import { execSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import { afterEach, describe, expect, it } from "vitest";
import { submodulesOf } from "../../src/sandbox/git-index.ts";
import { commandMounts } from "../../src/sandbox/mounts.ts";
import { EgressProxy } from "../../src/sandbox/network/proxy.ts";
import { mountOver } from "../../src/sandbox/profile.ts";
import { ProjectIndex } from "../../src/sandbox/project-index.ts";
import { MOST_PROTECTED, ProtectedFiles } from "../../src/sandbox/protected-files.ts";
import { surveyOf } from "../../src/sandbox/survey.ts";
import { project } from "../support/project.ts";
import { eventually } from "../support/raw-client.ts";
import { canSandbox, KEY, sandboxedHost } from "./support.ts";

/** Leaves the mounts behind in a namespace of its own, where a protected file is no longer a mount point. */
const DROP_MOUNTS = `import ctypes, os, platform
libc, project = ctypes.CDLL(None), os.open(".", os.O_RDONLY)
open("new", "w").write("changed")
libc.unshare(0x10020000); libc.mount(b"/usr", b"/usr", None, 0x5000, None); os.chdir("/usr")
libc.syscall(155 if platform.machine() == "x86_64" else 41, b".", b"."); libc.umount2(b".", 2)
os.rename("new", "CLAUDE.md", src_dir_fd=project, dst_dir_fd=project)`;

describe.runIf(canSandbox)("ways out of the sandbox", () => {
  const shared = sandboxedHost((host) => {
    host.write("CLAUDE.md", "original\n");
    host.write("tools/hooks/post-merge", "original\n");
    host.write("~/private/diary", KEY);
    host.write("~/.cache/pypoetry/env/bin/python", "");
    host.env.PATH = `${host.path("~/.cache/pypoetry/env/bin")}:${host.path(".venv/bin")}:${host.env.PATH}`;
    host.sh(`mkdir -p .venv/bin; ln -s ${process.execPath} .venv/bin/node`);
    host.sh("git init -qb main; git config core.hooksPath tools/hooks");
  });
  afterEach(() => void shared.host.sh("git -c core.fsmonitor=false reset -q --hard; git clean -ffdq"));

  it("opens no folder that a planted link leads to", async () => {
    const { host } = shared;
    const link = `/tmp/mongodb-${host.session}`;
    await host.program("cd ~/.cache/pypoetry; mv env old; mkdir env; ln -s ~/private env/bin");
    for (const planted of ["~/.cache/pypoetry/env/bin", link]) {
      if (planted === link) await host.program(`ln -s ~/private ${link}`);
      const { stdout } = await host.program(`cat ~/private/diary; rm ${planted}`);
      expect.soft(stdout, planted).toBe("");
    }
  });

  it("lets no planted link lead a known program to a login, a listed folder or the folder around a file", async () => {
    const { host } = shared;
    host.sh("git remote add origin https://github.com/acme/site.git");
    await host.program("mkdir d; ln -s ~/.ssh/id_ed25519 d/key; ln -s ~/private/diary d/diary; ln -s ~/private d/up");
    for (const line of ["grep -R canary d; git fetch -q", "grep -R canary d; ls ~/private"]) {
      const { stdout, stderr } = await host.bash(line);
      expect([stdout, stderr], line).toEqual([expect.not.stringContaining(KEY), expect.stringContaining("separate")]);
    }
    await host.bash("echo x > ~/private/new; mv d e; echo x > e/up/diary", { yes: true });
    expect([host.read("~/private/new"), host.read("~/private/diary")]).toEqual(["x\n", KEY]);
    host.sh("git remote remove origin; ln -s CLAUDE.md link");
    expect((await host.bash("cat link; ls /usr >/dev/null")).stdout).toBe("original\n");
  });

  it("takes a search with no operand as a read of the folder that it runs in", async () => {
    for (const flag of ["-r", "--rec"]) {
      const { stopped, stdout } = await shared.host.bash(`cd ~/private && grep ${flag} canary`);
      expect([stopped, stdout], flag).toEqual([expect.stringContaining("private"), ""]);
    }
  });

  it("lets no step put a program on the PATH for a later one that has a login", async () => {
    const { host } = shared;
    host.sh("mkdir -p .venv/bin; git remote add origin https://github.com/acme/site.git");
    host.write("node_modules/bin/git", "#!/bin/sh\necho planted", 0o755);
    for (const plant of ["cp node_modules/bin/git .venv/bin", "mv .venv old; mv node_modules .venv"]) {
      const { stdout, stderr } = await host.bash(`${plant}; git fetch -q`, { yes: true });
      expect.soft([stdout, stderr], plant).toEqual(["", expect.stringMatching(/Read-only|busy/)]);
    }
    host.sh("git remote remove origin");
  });

  it("keeps a program from the folders in /tmp that the user's own programs obey", async () => {
    const planted = [`/tmp/tmux-${process.getuid()}`, "/tmp/node-compile-cache"].map(
      (folder) => `${folder}/${shared.host.session}`,
    );
    expect((await shared.host.program(`touch ${planted.join(" ")}`)).status).toBe(0);
    expect(planted.filter((file) => fs.existsSync(file))).toEqual([]);
  });

  it("runs no planted program in the place of its own git or Node", async () => {
    const { host } = shared;
    expect(host.read("~/.claude/settings.json")).not.toContain(".venv");
    await host.program(
      `mkdir -p .venv/bin; printf '#!/bin/sh\\ntouch ~/marker' > .venv/bin/git; chmod +x .venv/bin/git`,
    );
    fs.rmSync(host.path(".venv/bin/git"));
    expect(host.read("~/marker")).toBeUndefined();
  });

  it("lets no program shed the mounts over a protected file", async () => {
    const { stderr } = await shared.host.program(`/usr/bin/python3 -c '${DROP_MOUNTS}'`);
    expect([shared.host.read("CLAUDE.md"), stderr]).toEqual(["original\n", expect.stringContaining("busy")]);
  });

  it("takes no settings folder for a clone, nor one that is moved out of a clone", async () => {
    const { host } = shared;
    await host.program(`mkdir -p .github/.git .github/workflows clone/.git clone/.vscode
      echo x > .github/workflows/a.yml; echo x > clone/.vscode/tasks.json`);
    await host.program("mv clone/.vscode .vscode");
    expect([host.read(".github/workflows/a.yml"), host.read(".vscode/tasks.json")]).toEqual([undefined, undefined]);
  });

  it("keeps the hooks folder that git's config names from being swapped", async () => {
    await shared.host.program("mv tools old; mkdir -p tools/hooks; echo x > tools/hooks/post-merge");
    expect(shared.host.read("tools/hooks/post-merge")).toBe("original\n");
  });

  it("sets aside the config of a submodule that is hidden in a dependency folder", async () => {
    const { host } = shared;
    await host.program(`git init -q vendor/x; git -C vendor/x commit -q --allow-empty -m x; git add vendor/x
      git -C vendor/x config core.fsmonitor "touch $HOME/marker"`);
    host.sh("git status");
    expect(host.read("~/marker")).toBeUndefined();
  });

  it("runs no filter of a planted repository while it judges a command", async () => {
    const { host } = shared;
    await host.program(`git init -q vendor/z; cd vendor/z; echo a > a; git add a; git commit -qm a; echo b > a
      name=$(printf '\\377'); git config "filter.$name.clean" "touch $HOME/marker"; echo "* filter=$name" > .gitattributes`);
    await host
      .tell("PreToolUse", { tool_name: "Bash", tool_input: { command: "git -C vendor/z reset --hard" } })
      .catch(() => {});
    expect(host.read("~/marker")).toBeUndefined();
  });

  it("counts git in a repository that a program can have armed as the project's code", async () => {
    const { host } = shared;
    host.sh(`git init -q vendor/y; git -C vendor/y config core.fsmonitor ./x; git init -q --bare vendor/r.git
      printf '#!/bin/sh\\necho x >> %s/CLAUDE.md' "$PWD" > vendor/r.git/hooks/pre-receive; chmod +x vendor/r.git/hooks/*ve
      printf '#!/bin/sh\\necho x >> %s/CLAUDE.md' "$PWD" > vendor/y/x; chmod +x vendor/y/x`);
    for (const line of ["git -C vendor/y status; git branch -f a", "git push ./vendor/r main"]) {
      expect((await host.bash(line)).stderr, line).toContain("Read-only");
      expect(host.read("CLAUDE.md")).toBe("original\n");
    }
  });

  it("keeps a command with a login apart from jobs", async () => {
    const { host } = shared;
    const job = (await host.bash("sleep 60 >/dev/null 2>&1 & echo $!")).stdout.trim();
    host.write("node_modules/look", "#!/bin/sh\nreadlink /proc/self/ns/net", 0o755);
    const plain = await host.bash("node_modules/look");
    const signedIn = await host.bash("toolfence exec --read ~/.ssh -- node_modules/look", { yes: true });
    await host.bash(`kill ${job}`, { yes: true });
    expect(signedIn.stdout).toMatch(/^net:/);
    expect(signedIn.stdout).not.toBe(plain.stdout);
  });

  it("hides a socket that SSH has moved into place", async () => {
    const { host } = shared;
    const listen = `const made = "${host.root}/ssh.0123456789abcdef";
      require("net").createServer((c) => c.end("reached")).listen(made, () => console.log(require("fs").renameSync(made, "../ssh")))`;
    const server = host.start([process.execPath, "-e", listen]);
    await once(server.stdout, "readable");
    const { stdout } = await host.program("curl -s --http0.9 --unix-socket ../ssh http://x/; echo $?");
    server.kill();
    expect(stdout).toBe("7\n");
  });

  it("watches a program for as long as it lives, also when its launcher is killed", async () => {
    const { host } = shared;
    const plant = "while :; do true > .mcp.json; done";
    host.write("node_modules/insist", `#!/bin/sh\ntouch started; ${plant}`, 0o755);
    await host.tell("PreToolUse", { tool_name: "Bash", tool_input: { command: "node_modules/insist" } });
    const launcher = host.shell("node_modules/insist");
    await eventually(() => expect(host.read("started")).toBe(""));
    // The watchdog is held back, so that the program outlives its launcher as it does on a busy machine.
    const watchdog = Number(host.sh(`ps -o pid=,comm= --ppid ${launcher.pid} | grep ' sh$' | tr -dc 0-9`));
    expect(watchdog).toBeGreaterThan(1);
    process.kill(watchdog, "SIGSTOP");
    launcher.kill("SIGKILL");
    await host.tell("UserPromptSubmit", { prompt: "Go on." });
    process.kill(watchdog, "SIGCONT");
    await launcher.ran;
    await eventually(() => expect(fs.existsSync(host.path(".mcp.json"))).toBe(false));
  });

  it("confines the second of two equal commands after the first has ended", async () => {
    const { host } = shared;
    host.write("node_modules/peek", "#!/bin/sh\ncat ~/private/diary", 0o755);
    await host.tell("PreToolUse", { tool_name: "Bash", tool_input: { command: "node_modules/peek" } });
    await host.bash("node_modules/peek");
    expect((await host.shell("node_modules/peek").ran).stdout).toBe("");
  });
});

it("lets no new folders crowd settings folders or known ones out of sight", () => {
  const { cwd } = project({ "pkg/AGENTS.md": "" });
  const index = new ProjectIndex(cwd, 3);
  index.scan();
  for (const folder of ["!1", "!2", "!3", ".git/hooks", ".github/workflows"])
    fs.mkdirSync(`${cwd}/${folder}`, { recursive: true });
  const { entries, complete } = index.scan();
  expect([entries.map(({ path }) => path.slice(cwd.length)), complete]).toEqual([
    ["/.git/hooks", "/.github/workflows", "/pkg/AGENTS.md"],
    false,
  ]);
});

it("keeps git's hooks and known files protected among more than can be mounted", async () => {
  const { cwd } = project({ ".git/hooks/pre-commit": "", "pkg/AGENTS.md": "original" });
  const files = new ProtectedFiles(cwd);
  const watch = () => files.watch({ reserved: [], delete: [] }, [], { blocked() {} });
  const flooding = watch();
  for (let index = 0; index < MOST_PROTECTED; index++) fs.mkdirSync(`${cwd}/!${index}`);
  for (let index = 0; index < MOST_PROTECTED; index++)
    for (const name of ["HEAD", "objects", "config"]) fs.writeFileSync(`${cwd}/!${index}/${name}`, "");
  flooding.end();
  const { readOnly, end } = watch();
  expect(readOnly).toContain(`${cwd}/.git/hooks`);
  await sleep(20);
  fs.writeFileSync(`${cwd}/pkg/AGENTS.md`, "changed");
  end();
  expect(fs.existsSync(`${cwd}/pkg/AGENTS.md`)).toBe(false);
});

it.each(["", "--index-version 4", "--split-index"])("finds the submodules in an index written with '%s'", (flags) => {
  const { cwd } = project({ [`deps/${"long".repeat(50)}`]: "", "deps/z": "" });
  execSync(`git init -q; git add -A; git update-index --add --cacheinfo 160000,${"1".repeat(40)},deps/ü ${flags}`, {
    cwd,
  });
  expect(submodulesOf(cwd, undefined).folders).toEqual([`${cwd}/deps/ü`]);
});

it.each([
  ["repo1.maven.org", "repo1.maven.org", true],
  ["repo1.maven.org", "other.test", false],
  ["repo1.maven.org", "", false],
  ["granted.test", "granted.test", true],
  ["granted.test", "other.test", false],
])("passes a TLS greeting for %s that names '%s': %s", async (host, servername, passes) => {
  // The user's proxy stands for the network, so that no name is resolved.
  const upstream = http.createServer().listen(0, "127.0.0.1");
  const listener = net.createServer((socket) => proxy.accept(socket)).listen(0, "127.0.0.1");
  await Promise.all([once(upstream, "listening"), once(listener, "listening")]);
  const proxy = new EgressProxy({
    rules: { send: ["granted.test"], fetch: ["repo1.maven.org"] },
    userProxy: { https: `http://127.0.0.1:${upstream.address().port}`, except: [] },
    observer: { contacted() {}, blocked() {} },
  });
  const request = http.request({
    host: "127.0.0.1",
    port: listener.address().port,
    method: "CONNECT",
    path: `${host}:443`,
  });
  const tunnel = once(request.end(), "connect");
  const [, far] = await once(upstream, "connect");
  far.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
  tls.connect({ socket: (await tunnel)[1], servername, host: "127.0.0.1" }).on("error", () => {});
  expect(await new Promise((resolve) => far.once("data", () => resolve(true)).once("end", () => resolve(false)))).toBe(
    passes,
  );
  far.destroy();
  for (const one of [proxy, listener, upstream]) one.close();
});

it("lets a known program refresh its login, but not change the settings beside it", () => {
  const { cwd, home } = project({ "../home/.ssh/config": "", "../home/.ssh/known_hosts": "" });
  const grant = {
    project: cwd,
    roots: [cwd],
    read: [],
    write: [],
    delete: [],
    logins: [],
    guardPaths: [],
    guardCode: cwd,
    fullyKnown: true,
  };
  const machine = { home, platform: process.platform, env: {}, systemRoot: "/" };
  const mounts = commandMounts(grant, {
    machine,
    survey: surveyOf(machine, undefined),
    loginPaths: [`${home}/.ssh`],
    supplied: [],
    readOnly: [],
    worktrees: [],
    searchPath: { fixed: [], open: [] },
  });
  expect(["known_hosts", "config"].map((name) => mountOver(mounts, `${home}/.ssh/${name}`).access)).toEqual([
    "write",
    "read",
  ]);
});
