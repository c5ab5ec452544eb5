import { expect, test } from "vitest";
import { hasPostgres } from "../support/postgres.ts";
import { crowd } from "./crowd.ts";
import { soak } from "./soak.ts";

test.skipIf(!hasPostgres)(
  "three gateways spend each call once through a kill and a database crash",
  async () => {
    const { ran, outage, ...report } = await soak(120);
    expect(report).toMatchObject({
      ranTwice: [],
      missingFromLog: [],
      chainFaults: [],
      resumed: { ready: [200, 200], answer: "ok" },
    });
    expect(outage).toEqual({ calls: 20, refused: 20, ran: 0, ready: [503, 503] });
    expect(ran).toBeGreaterThanOrEqual(120 - 24);
  },
  120_000,
);

test.skipIf(!hasPostgres)(
  "official clients go on, each as its own subject, while one of two gateways restarts",
  async () => expect(await crowd(4, 2)).toEqual({ clients: 12, calls: 48, ran: 48, ranTwice: [], faults: [] }),
  120_000,
);
