import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const command = path.join(repository, "dist/toolfence.cjs");

/** A project folder holding `files`, with a home, a temporary folder and a state folder of its own. */
export function project(files: Record<string, string | Uint8Array> = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tf-")));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const [cwd, home, tmp, state] = ["project", "home", "tmp", "state"].map((name) => path.join(root, name));
  for (const folder of [cwd, home, tmp]) fs.mkdirSync(folder);
  const write = (name: string, content: string | Uint8Array) => {
    const file = path.resolve(cwd, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return file;
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: tmp, TOOLFENCE_HOME: state, NO_COLOR: "1" };
  const run = (args: string[], options = {}) =>
    spawnSync(process.execPath, [command, ...args], {
      cwd,
      env,
      encoding: "utf8",
      maxBuffer: 1 << 28,
      timeout: 50_000,
      ...options,
    });
  return { root, cwd, home, tmp, state, env, write, run };
}

export type Project = ReturnType<typeof project>;
