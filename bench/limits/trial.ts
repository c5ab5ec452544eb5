import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const [HEAP_MB, SECONDS] = [1024, 120];
const repository = path.join(import.meta.dirname, "../..");
const METER = `process.on("exit", () => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  require("node:fs").writeFileSync(__dirname + "/cost", ((userCPUTime + systemCPUTime) / 1e6).toFixed(1) + " s, " + (maxRSS >> 10) + " MB");
});`;

/** One run of the command in a throwaway home, with its heap and its time capped. */
export class Trial {
  readonly #root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tf-limits-")));

  write(name: string, content: string): string {
    const file = path.join(this.#root, "project", name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return file;
  }

  /** The exit status, then what it printed. */
  async command(args: readonly string[], input = ""): Promise<string> {
    const child = this.#start(args);
    child.stdin.end(input);
    const [out, errors, [status, signal]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    return `exit ${status ?? signal}: ${out}${errors}`;
  }

  hook(event: object): Promise<string> {
    const cwd = path.join(this.#root, "project");
    return this.command(
      ["hook", "--no-daemon", "--host", "claude-code"],
      JSON.stringify({ session_id: "s", cwd, ...event }),
    );
  }

  /** The proxy's first reply to these lines. It must then still answer a ping. */
  async proxy(offer: object, lines: string): Promise<string> {
    const server = [
      path.join(repository, "test/support/scripted-server.mjs"),
      this.write("offer.json", JSON.stringify(offer)),
      os.devNull,
    ];
    const config = this.write("toolfence.toml", '[tools."*"]\neffects = ["read"]');
    const child = this.#start(["proxy", "--config", config, "--", process.execPath, ...server]);
    const closed = once(child, "close");
    child.stderr.resume();
    const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    child.stdin.write(`${lines}\n`);
    const first: string | undefined = (await replies.next()).value;
    child.stdin.write('{"jsonrpc":"2.0","id":"after","method":"ping"}\n');
    let next = await replies.next();
    while (!next.done && !next.value.includes('"after"')) next = await replies.next();
    const alive = !next.done;
    child.stdin.end();
    while (!next.done) next = await replies.next();
    await closed;
    return alive ? (first ?? "") : "the proxy ended";
  }

  /** Processor time and peak memory, unless the process was killed. */
  finish(): string | undefined {
    const file = path.join(this.#root, "cost");
    const cost = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
    fs.rmSync(this.#root, { recursive: true, force: true });
    return cost;
  }

  #start(args: readonly string[]): ChildProcessWithoutNullStreams {
    const [meter, home] = [this.write("../meter.cjs", METER), path.dirname(this.write("../home/.profile", ""))];
    const capped = [`--max-old-space-size=${HEAP_MB}`, "--require", meter];
    const child = spawn(process.execPath, [...capped, path.join(repository, "dist/toolfence.cjs"), ...args], {
      cwd: path.dirname(this.write("README.md", "")),
      env: { PATH: process.env.PATH, HOME: home, TOOLFENCE_HOME: path.join(this.#root, "state") },
      timeout: SECONDS * 1000,
      killSignal: "SIGKILL",
    });
    // Refusing input may mean not reading it all.
    child.stdin.on("error", () => {});
    return child;
  }
}
