import fs from "node:fs";
import path from "node:path";

/** The path of a system program, or `undefined` with a notice so that its tests skip. CI on Linux never skips. */
export function systemProgram(name: string, extraFolders: string[] = []) {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), ...extraFolders];
  const found = folders.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));
  if (found) return found;
  if (process.env.CI && process.platform === "linux") throw new Error(`${name} is missing; .ci/run must install it`);
  console.warn(`${name} is not installed: skipping the tests that need it`);
  return undefined;
}
