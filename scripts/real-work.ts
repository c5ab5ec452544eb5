// Does ordinary development work inside the sandbox, after a plain `init`. Each step must pass with no question.
// Usage: npx tsx scripts/real-work.ts [JOB...], after `npm run build`, as a user who is not root. Linux only; it needs
// the npm registry, python3 with venv, make, a C compiler, sshd and chromium.
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { StandInHost } from "./stand-in-host.ts";

const REPOSITORY = path.resolve(import.meta.dirname, "..");
const TESTED_FOLDERS = "test/text test/contract test/policy";

interface Job {
  /** What the person has done before the agent starts. */
  readonly before?: (host: StandInHost) => Promise<void> | void;
  readonly steps: readonly string[];
  /** What the person then sees. It throws if that is wrong. */
  readonly after?: (host: StandInHost) => Promise<void> | void;
}

async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as net.AddressInfo;
  server.close();
  return port;
}

const [SSH_PORT, DEV_PORT] = [await freePort(), await freePort()];
const servers: ReturnType<StandInHost["start"]>[] = [];

/** The key is only in an SSH agent, so a push shows that the sandbox hands that login over. */
async function startSshRemote(host: StandInHost): Promise<void> {
  const at = (name: string): string => path.join(host.root, name);
  host.env.SSH_AUTH_SOCK = at("agent.sock");
  host.env.GIT_SSH_COMMAND = "ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error";
  servers.push(host.start(["ssh-agent", "-D", "-a", at("agent.sock")]));
  host.sh(`cd ..; git init -q --bare remote.git; for key in host user; do ssh-keygen -qt ed25519 -N '' -f $key; done`);
  const options = [`AuthorizedKeysFile=${at("user.pub")}`, "StrictModes=no", "ListenAddress=127.0.0.1", "PidFile=none"];
  const sshd = ["/usr/sbin/sshd", "-Df", "/dev/null", "-p", String(SSH_PORT), "-h", at("host")];
  servers.push(host.start([...sshd, ...options.flatMap((option) => ["-o", option])]));
  await sleep(1000);
  host.sh(`ssh-add -q ../user; rm ../user; git remote add origin ssh://127.0.0.1:${SSH_PORT}${at("remote.git")}`);
}

const JOBS: Record<string, Job> = {
  self: {
    before: (host) => void host.sh(`git -c safe.directory='*' -C '${REPOSITORY}' archive HEAD | tar -x`),
    steps: ["npm ci", "node scripts/ready.mjs", `npx vitest run --maxWorkers=1 ${TESTED_FOLDERS}`],
  },
  python: {
    before: (host) =>
      host.write("test_sum.py", "import unittest\nclass T(unittest.TestCase):\n  def test(s): s.assertTrue(1)\n"),
    steps: ["python3 -m venv .venv", "source .venv/bin/activate && pip list && python -m unittest"],
  },
  c: {
    before(host): void {
      host.write("hello.c", '#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n');
      host.write("Makefile", "check: hello\n\t./hello\n");
    },
    steps: ["make -j2 check"],
  },
  git: {
    before: startSshRemote,
    steps: [
      "git checkout -qb topic && echo a > a.txt && git add -A && git commit -qm a",
      "git checkout -q main && echo b > b.txt && git add -A && git commit -qm b",
      "git checkout -q topic && git rebase main",
      "git worktree add .worktrees/main main",
      "git push -u origin topic",
      "git pull",
    ],
    after: (host) => void host.sh('test "$(git -C ../remote.git rev-parse topic)" = "$(git rev-parse topic)"'),
  },
  vite: {
    before(host): void {
      host.write("package.json", '{ "type": "module" }\n');
      host.write("index.html", '<script type="module" src="/main.ts"></script>\n');
      host.write("main.ts", 'const sum: number = 6 * 7;\ndocument.body.textContent = "answer " + sum;\n');
    },
    steps: [
      "npm install vite",
      `npx vite --port ${DEV_PORT} > vite.log 2>&1 &`,
      `curl -s --retry 30 --retry-all-errors --retry-delay 1 http://localhost:${DEV_PORT}/main.ts | grep answer`,
    ],
    after(host): void {
      const flags =
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update";
      host.sh(
        `chromium ${flags} --virtual-time-budget=5000 --dump-dom http://localhost:${DEV_PORT}/ | grep 'answer 42'`,
      );
    },
  },
};

async function attempt({ before, steps, after }: Job, host: StandInHost): Promise<void> {
  host.sh("git init -qb main");
  await before?.(host);
  host.sh("git add -A; git commit -q --allow-empty -m Start");
  const { stdout } = await host.init();
  if (!stdout.includes("run its commands in the sandbox")) throw new Error("init did not turn the sandbox on");
  await host.tell("UserPromptSubmit", { prompt: "Get it working." });
  for (const step of steps) {
    const { stopped, status, stdout, stderr } = await host.bash(step);
    if (status !== 0 || stderr.includes("Toolfence's sandbox"))
      throw new Error(`${step}: ${stopped ?? `status ${status}\n${(stdout + stderr).slice(-3000)}`}`);
  }
  await after?.(host);
}

const chosen = process.argv.slice(2);
for (const [name, job] of Object.entries(JOBS).filter(([one]) => chosen.length === 0 || chosen.includes(one))) {
  const host = new StandInHost();
  try {
    await attempt(job, host);
    console.log(`ok   ${name}`);
  } catch (error) {
    console.log(`FAIL ${name}: ${(error as Error).message}`);
    process.exitCode = 1;
  }
  for (const server of servers.splice(0)) server.kill();
  await host.close();
}
