import { expect, test } from "vitest";
import { hasPostgres } from "../support/postgres.ts";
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
