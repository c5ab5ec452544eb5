import { spawn } from "node:child_process";
import { once } from "node:events";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

const command = fileURLToPath(new URL("../../dist/toolfence.cjs", import.meta.url));

/** Starts the built command's gateway on loopback. `logs` fills with its structured log. */
export async function spawnGateway(args: string[], { cwd, env, port = 0 }) {
  const child = spawn(process.execPath, [command, "proxy", "--listen", `127.0.0.1:${port}`, ...args], {
    cwd,
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit").then(([status]) => status);
  const logs = [];
  const origin = await new Promise<string>((resolve, reject) => {
    const lines = readline.createInterface(child.stderr).on("line", (line) => {
      logs.push(line.startsWith("{") ? JSON.parse(line) : { msg: line });
      if (logs.at(-1).msg === "listening") resolve(logs.at(-1).address);
    });
    lines.once("close", () => reject(new Error(logs.map(({ msg }) => msg).join("\n"))));
  });
  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  return { origin, url: `${origin}/mcp`, child, logs, stop };
}
