import { spawn } from "node:child_process";

/** Starts a Node script that outlives this process and shares no stream with it. `ended` hears if it leaves first. */
export function startDetached(script: string, args: readonly string[], log: number, ended: () => void): void {
  const child = spawn(process.execPath, [script, ...args], {
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "ignore", log],
  });
  child.once("error", ended).once("exit", ended).unref();
}
