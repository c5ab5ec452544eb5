import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { canSandbox } from "../sandbox/support.ts";
import { repository } from "../support/project.ts";

const START = [process.execPath, "scripts/start.mjs"];
const run = ([program, ...args]: string[]) =>
  spawnSync(program, args, { cwd: repository, encoding: "utf8", timeout: 110_000 });

/** The tour, in a network that leads nowhere. */
function tour(setUp: string) {
  const script = `PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && ${setUp} && exec "$@"`;
  const namespaces = process.getuid() === 0 ? "-mn" : "-rmn";
  const { status, stdout, stderr } = run(["unshare", namespaces, "sh", "-c", script, "sh", ...START]);
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout.split("\n").filter((line) => line.length > 100)).toEqual([]);
  return stdout.replace(/\s+/g, " ");
}

test.runIf(canSandbox)("the tour blocks a script, undoes a loss and reports on both", { timeout: 120_000 }, () =>
  expect(tour("true")).toMatch(
    /blocked a connection to drop\.invalid.*\+An hour of work.*What was stopped.*id_ed25519.*undone by/,
  ),
);

test.runIf(canSandbox)("with no sandbox, the tour says so and goes on", { timeout: 120_000 }, () =>
  expect(tour('mount --bind /dev/null "$(command -v bwrap)"')).toMatch(
    /without the sandbox.*asks you first.*has no sandbox.*\+An hour of work.*What was stopped/,
  ),
);

test("with arguments it is the command", () => {
  expect(run([...START, "--version"]).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect(run([...START, "nonsense"]).status).toBe(2);
});
