import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { Namespaces } from "../../src/sandbox/network/namespaces.ts";
import { canTurnLinksOff, tryCanary } from "../../src/sandbox/probe.ts";
import { Sandboxes } from "../../src/sandbox/sandboxes.ts";
import { canSandbox } from "./support.ts";

const servers = () => process.getActiveResourcesInfo().filter((kind) => kind.startsWith("TCP")).length;

it.runIf(canSandbox)(
  "closes a listener that arrives after its network has closed, so that the process can end",
  async () => {
    const spare = fs.mkdtempSync(path.join(os.tmpdir(), "spare-"));
    onTestFinished(() => fs.rmSync(spare, { recursive: true }));
    const namespaces = await Namespaces.create(spare, []);
    (await namespaces.listen({ host: "127.0.0.1", port: 4000 })).close();
    await sleep(100);
    const before = servers();

    const late = namespaces.listen({ host: "127.0.0.1", port: 4001 });
    // The answer is on its way while this thread cannot take it.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    namespaces.close();

    await expect(late).rejects.toThrow("it has closed");
    await sleep(100);
    await expect.poll(servers).toBe(before);
  },
);

it.runIf(canSandbox)("knows whether links were really turned off", async () => {
  const spare = fs.mkdtempSync(path.join(os.tmpdir(), "spare-"));
  onTestFinished(() => fs.rmSync(spare, { recursive: true }));
  for (const name of ["proc", "with space"]) fs.mkdirSync(`${spare}/${name}`);
  for (const [names, off] of [
    [["with space"], true],
    [["missing", "with space"], false],
  ] as const) {
    const folders = names.map((name) => `${spare}/${name}`);
    const namespaces = await Namespaces.create(`${spare}/proc`, [], folders);
    namespaces.close();
    expect(namespaces.linksAreOff).toBe(off);
  }
});

it.runIf(canSandbox)("tells doctor whether links can be turned off", async () => {
  expect(await canTurnLinksOff()).toBe(true);
  const create = Namespaces.create;
  // A folder that cannot be mounted stands for an old `mount`.
  const spy = vi.spyOn(Namespaces, "create").mockImplementation((spare) => create(spare, [], [`${spare}/missing`]));
  onTestFinished(() => spy.mockRestore());
  expect(await canTurnLinksOff()).toBe(false);
});

it.runIf(canSandbox)("runs no line that needs links off where they stay on", async () => {
  const outcome = (mayFollowLinks: boolean) =>
    tryCanary(async ({ home, grant, argv: [command, ...args] }) => {
      const launch = { command, args, cwd: grant.project, env: {}, home, sharesProcesses: false, terminal: undefined };
      const signedIn = { ...grant, fullyKnown: true, logins: ["gh"], mayFollowLinks };
      const sandboxes = new Sandboxes(undefined);
      onTestFinished(() => sandboxes.close());
      return (await sandboxes.open(signedIn, launch, { contacted() {}, blocked() {} })).launch;
    });
  expect([await outcome(true), await outcome(false)]).toEqual([expect.stringContaining("separate"), undefined]);
});
