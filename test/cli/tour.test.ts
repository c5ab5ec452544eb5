import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { repository } from "../support/project.ts";

const start = (...args: string[]) =>
  spawnSync(process.execPath, ["scripts/start.mjs", ...args], { cwd: repository, encoding: "utf8", timeout: 55_000 });

test("the tour runs, with each step as it says", () => {
  const { status, stdout, stderr } = start();
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/Ship on Friday[\s\S]*POLICY_DENIED[\s\S]*street address[\s\S]*audit verify[\s\S]*TW203/);
});

test("with arguments it is the command", () => {
  expect(start("--version").stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect(start("nonsense").status).toBe(2);
});
