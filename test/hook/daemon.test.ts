import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { command, project, repository } from "../support/project.ts";

const event = (line: string) =>
  JSON.stringify({ session_id: "s", hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: line } });

function alive(pid: number) {
  try {
    // In a container nobody may collect it, and a zombie still takes signals.
    return (
      process.kill(pid, 0) &&
      !(fs.existsSync(`/proc/${pid}`) && /\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8")))
    );
  } catch {
    return false;
  }
}

function installed(stateName = "state") {
  const place = project();
  const env = { ...place.env, TOOLFENCE_HOME: path.join(place.root, stateName) };
  const folder = path.join(env.TOOLFENCE_HOME, "daemon");
  const stop = () => place.run(["daemon", "stop"], { env });
  onTestFinished(() => void stop());
  const files = (suffix: string) =>
    fs
      .readdirSync(folder)
      .filter((name) => name.endsWith(suffix))
      .map((name) => path.join(folder, name));
  const hook = (line: string, script = command, ...flags: string[]) =>
    new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
      const done = (error, stdout, stderr) => resolve({ status: error?.code ?? 0, stdout, stderr });
      execFile(process.execPath, [script, "hook", ...flags], { cwd: place.cwd, env }, done).stdin.end(event(line));
    });
  return { ...place, env, folder, files, hook, stop, pid: () => Number(fs.readFileSync(files(".pid")[0], "utf8")) };
}

test("hooks that start at once share one private daemon, however long its path; it survives a kill and stops when told", async () => {
  const { hook, files, folder, pid, stop } = installed("long-name-".repeat(15));
  const replies = await Promise.all(["ls", "rm -rf ~", "npm test", "cat ~/.ssh/id_rsa"].map((line) => hook(line)));
  expect(replies.map(({ status, stdout }) => [status, stdout !== ""])).toEqual([
    [0, false],
    [0, true],
    [0, false],
    [0, true],
  ]);
  expect([folder, ...files(".sock")].map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o700, 0o600]);

  const first = pid();
  process.kill(first, "SIGKILL");
  expect((await hook("rm -rf ~")).stdout).toContain("permissionDecision");
  const second = pid();
  expect(second).not.toBe(first);
  expect(stop().stdout).toBe("The daemon has stopped.\n");
  await vi.waitFor(() => expect(alive(second)).toBe(false));
  expect(stop().stdout).toBe("No daemon was running.\n");
});

test("a warm call needs only the launcher; an upgrade replaces the daemon; one that cannot start blocks", async () => {
  const { root, hook, pid } = installed();
  const [dist, script] = [path.join(root, "copy/dist"), path.join(root, "copy/dist/toolfence.cjs")];
  fs.cpSync(path.dirname(command), dist, { recursive: true });
  fs.cpSync(path.join(repository, "package.json"), path.join(root, "copy/package.json"));
  fs.symlinkSync(path.join(repository, "node_modules"), path.join(root, "copy/node_modules"));
  expect(await hook("ls", script)).toEqual({ status: 0, stdout: "", stderr: "" });
  const first = pid();

  fs.rmSync(path.join(dist, "cli.js"));
  fs.rmSync(path.join(root, "copy/node_modules"));
  expect(await hook("ls", script)).toEqual({ status: 0, stdout: "", stderr: "" });

  fs.appendFileSync(script, "\n");
  expect(await hook("ls", script)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("does not stay up"),
  });
  await vi.waitFor(() => expect(alive(first)).toBe(false), 5000);
});

test("a daemon whose state folder is removed leaves", async () => {
  const { hook, pid, folder } = installed();
  await hook("ls");
  const running = pid();
  fs.rmSync(folder, { recursive: true });
  await vi.waitFor(() => expect(alive(running)).toBe(false), 10_000);
});

test("--no-daemon judges in its own process, and a project's config is passed over with a word", async () => {
  const { hook, folder, write } = installed();
  write("toolfence.toml", 'mode = "observe"');
  const { stdout, stderr } = await hook("cat ~/.ssh/id_rsa", command, "--no-daemon");
  expect(stdout).toContain('"ask"');
  expect(stderr).toContain("toolfence.toml is not used");
  expect(fs.existsSync(folder)).toBe(false);
});

test("a folder in which another user could put a socket is not trusted", async () => {
  const { hook, folder } = installed();
  fs.mkdirSync(folder, { recursive: true });
  fs.chmodSync(folder, 0o777);
  expect(await hook("ls")).toMatchObject({ status: 2, stderr: expect.stringContaining("another user") });
});

test("a hook that is told to end blocks", async () => {
  const { cwd, env } = project();
  const child = spawn(process.execPath, [command, "hook"], { cwd, env });
  // More than a pipe holds, so the hook is reading by the time that it has gone through.
  await new Promise((resolve) => child.stdin.write(Buffer.alloc(1 << 22, " "), resolve));
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([2, null]);
});

test("a daemon that nobody has called for half an hour leaves", async () => {
  const { root, write, env, hook, pid } = installed();
  const later = JSON.stringify(path.join(root, "later"));
  const clock = `const now = Date.now; Date.now = () => now() + (require("fs").existsSync(${later}) ? 31 * 60_000 : 0);`;
  Object.assign(env, { NODE_OPTIONS: `--require ${write("clock.cjs", clock)}` });
  await hook("ls");
  const running = pid();
  expect(alive(running)).toBe(true);
  write("../later", "");
  await vi.waitFor(() => expect(alive(running)).toBe(false), 15_000);
});
