import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { offer as defaultOffer, READS } from "./messages.ts";

export const [HEAP_MB, SECONDS] = [1024, 120];
const repository = path.join(import.meta.dirname, "../..");
const COMMAND = path.join(repository, "dist/toolfence.cjs");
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
    const child = this.#start([COMMAND, ...args]);
    child.stdin.end(input);
    const [out, errors, [status, signal]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    return `exit ${status ?? signal}: ${out}${errors}`;
  }

  /** What came of a limit that is tried in a process of ours. */
  async inside(name: string, size: number): Promise<string> {
    const child = this.#start([
      "--import",
      import.meta.resolve("tsx"),
      path.join(import.meta.dirname, "inside.ts"),
      name,
      String(size),
    ]);
    const [out, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return out + errors;
  }

  hook(event: object): Promise<string> {
    const cwd = path.join(this.#root, "project");
    return this.command(
      ["hook", "--no-daemon", "--host", "claude-code"],
      JSON.stringify({ session_id: "s", cwd, ...event }),
    );
  }

  proxy(offer: object, lines: string): Promise<string> {
    return this.converse(
      ["proxy", "--config", this.write("toolfence.toml", READS), "--", ...this.#server(offer)],
      lines,
    );
  }

  /** What `client` makes of a gateway with these settings, which must then still be alive. */
  async gateway(settings: string, client: (url: string) => Promise<string>): Promise<string> {
    const config = this.write("toolfence.toml", `${READS}[gateway]\nlog_level = "error"\n${settings}`);
    const child = this.#start([
      COMMAND,
      "proxy",
      "--config",
      config,
      "--listen",
      "127.0.0.1:0",
      "--",
      ...this.#server(defaultOffer()),
    ]);
    const closed = once(child, "close");
    try {
      const { address } = JSON.parse((await once(createInterface({ input: child.stderr }), "line"))[0]);
      const result = await client(`${address}/mcp`);
      return (await fetch(`${address}/healthz`)).ok ? result : "the gateway is not alive";
    } finally {
      child.kill();
      await closed;
    }
  }

  /** A stdio door's first reply to these lines. It must then still answer a ping. */
  async converse(args: readonly string[], lines: string): Promise<string> {
    const child = this.#start([COMMAND, ...args]);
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
    return alive ? (first ?? "") : "the door ended";
  }

  /** Processor time and peak memory, unless the process was killed. */
  finish(): string | undefined {
    const file = path.join(this.#root, "cost");
    const cost = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
    fs.rmSync(this.#root, { recursive: true, force: true });
    return cost;
  }

  #server(offer: object): string[] {
    const script = path.join(repository, "test/support/scripted-server.mjs");
    return [process.execPath, script, this.write("offer.json", JSON.stringify(offer)), os.devNull];
  }

  #start(args: readonly string[]): ChildProcessWithoutNullStreams {
    const [meter, home] = [this.write("../meter.cjs", METER), path.dirname(this.write("../home/.profile", ""))];
    const capped = [`--max-old-space-size=${HEAP_MB}`, "--require", meter];
    const child = spawn(process.execPath, [...capped, ...args], {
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
