// Processes that nothing here waits for or ends.
import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import type { Launch } from "./start.ts";

/** Starts a Node script that outlives this process and shares no stream with it. `ended` hears if it leaves first. */
export function startDetached(script: string, args: readonly string[], log: number, ended: () => void): void {
  const child = spawn(process.execPath, [script, ...args], {
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "ignore", log],
  });
  child.once("error", ended).once("exit", ended).unref();
}

export type Helper = ChildProcess;

/** Starts a program of our own that watches one of its streams, and so leaves when this process does. */
export const startHelper = ({ command, args, env }: Launch, stdio: StdioOptions): Helper =>
  spawn(command, args, { env, stdio, cwd: "/", detached: true });

const OPENERS: Partial<Record<NodeJS.Platform, readonly string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** Asks the desktop, or `$BROWSER`, to show a page. There may be neither, so callers print the address too. */
export function openInBrowser(page: URL): void {
  const { BROWSER } = process.env;
  const [command = "xdg-open", ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  // It is the person's program from here on, and outlives us.
  spawn(command, [...args, page.href], { detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
