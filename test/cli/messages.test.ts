import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { command, project } from "../support/project.ts";

it.runIf(process.platform === "linux")("says so when the working folder has been deleted", { timeout: 60_000 }, () => {
  const { cwd, env } = project();
  const args = ["-c", 'rmdir "$PWD" && exec "$@"', "sh", process.execPath, command, "scan"];
  const { status, stderr } = spawnSync("/bin/sh", args, { cwd, env, encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining("working folder has been deleted") });
});

it("init changes nothing if it cannot write its journal, and says why", { timeout: 60_000 }, () => {
  const { state, home, run } = project();
  fs.writeFileSync(state, "");
  const { status, stdout, stderr } = run(["init", "--yes", "--no-sandbox", "--host", "gemini-cli"]);
  expect(stdout + stderr).toContain(`the state folder ${state} is not a folder`);
  expect(status).not.toBe(0);
  expect(fs.existsSync(path.join(home, ".gemini/settings.json"))).toBe(false);
});
