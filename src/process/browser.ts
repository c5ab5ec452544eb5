import { spawn } from "node:child_process";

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
