import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { openLedger } from "../../../src/ledger/ledger.ts";
import { project, repository } from "../../support/project.ts";

/** Bundled, because eight processes that each compile TypeScript would take most of the suite's time. */
function racerProgram() {
  const { root } = project();
  const outfile = path.join(root, "racer.mjs");
  fs.symlinkSync(path.join(repository, "node_modules"), path.join(root, "node_modules"), "junction");
  const entryPoints = [path.join(repository, "test/ledger/racer.ts")];
  const common = { bundle: true, format: "esm", platform: "node", packages: "external" } as const;
  buildSync({ ...common, entryPoints, outfile });
  return outfile;
}

function startRacer(program, job) {
  const child = spawn(process.execPath, [program, JSON.stringify(job)], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const until = async (last) => {
    const read = [];
    for (let line = await lines.next(); line.value !== last; line = await lines.next()) {
      if (line.done) throw new Error(`the process ended before "${last}"`);
      read.push(line.value);
    }
    return read;
  };
  return { child, until, exited: once(child, "exit") };
}

export const processContract = (store) =>
  describe("across processes", () => {
    async function race(processes, count, finish = false) {
      const { options } = await store();
      const job = { options, tenant: `race-${processes}-${finish}`, count, finish, now: Date.now() };
      const program = racerProgram();
      const racers = Array.from({ length: processes }, () => startRacer(program, job));
      await Promise.all(racers.map(({ until }) => until("ready")));
      for (const { child } of racers) child.stdin.write("go\n");
      const results = (await Promise.all(racers.map(({ until }) => until("done")))).flat();
      const ledger = await openLedger(options);
      onTestFinished(() => ledger.close());
      return { racers, results, ...ledger.tenant(job.tenant) };
    }

    test("8 processes racing for one authorization spend it once", async () => {
      const { results, audit } = await race(8, 40);
      const won = results.filter((result) => result !== "AUTHORIZATION_SPENT");
      expect(won.sort()).toEqual(Array.from({ length: 40 }, (_, n) => `p${n}`).sort());
      expect(await audit.verify()).toMatchObject({ records: 40, faults: [] });
    });

    test("an effectful call's outcome outlives a writer that is killed right after it", async () => {
      const { racers, spends, audit } = await race(1, 4, true);
      racers[0].child.kill("SIGKILL");
      await racers[0].exited;
      expect(await spends.unknown()).toEqual([]);
      const { records } = await audit.query({ type: "outcome" });
      const outcomesOf = (id) => records.filter(({ spends }) => spends.includes(id)).map(({ outcome }) => outcome);
      expect([outcomesOf("p1"), outcomesOf("p3")]).toEqual([["ok"], ["error"]]);
      expect((await audit.verify()).faults).toEqual([]);
    });

    test("a killed writer's effectful calls become unknown", async () => {
      const { racers, spends, audit } = await race(1, 4);
      expect(await spends.unknown()).toEqual([]);
      racers[0].child.kill("SIGKILL");
      await racers[0].exited;
      expect((await spends.unknown()).map(({ id }) => id).sort()).toEqual(["p1", "p3"]);
      expect(await audit.verify()).toMatchObject({ records: 6, faults: [] });
    });
  });
