import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { DENIED, factsOf, MINUTE, setUp, sqliteStore } from "./support.ts";

const DAY = 24 * 60 * MINUTE;

/** Opens another process's view of the ledger, and runs its first round of upkeep to the end. */
async function upkeep({ open }, options) {
  vi.useFakeTimers({ toFake: ["setInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const opened = await open(options);
  vi.advanceTimersByTime(10_000);
  // Nothing in it waits for more than a turn of the event loop, except pruning between its batches.
  for (let turn = 0; turn < 30; turn++) await sleep(5);
  return opened;
}

async function withExpiredState() {
  const place = await setUp(sqliteStore());
  const { lineage, handoffs, approvals, spends, issue, ledger, time } = place;
  const [call, expiresAt] = [factsOf(issue()), ledger.now() + MINUTE];
  await spends.refused(call, DENIED);
  await lineage.put({ session: "s", type: "written", source: "", expiresAt, digests: ["d"] });
  await handoffs.put("key", { told: "allow", id: "1" });
  for (const inHost of [true, false])
    await approvals.ask({ binding: "b", call, reasons: [], display: "{}", expiresAt, inHost });
  time.ahead = 30 * DAY;
  const counts = async () =>
    Promise.all(
      ["marks", "handoffs", "questions", "records"].map(
        async (table) => (await place.sql(`SELECT * FROM ${table}`)).length,
      ),
    );
  expect(await counts()).toEqual([1, 1, 2, 1]);
  return { ...place, counts };
}

test("a process that stays removes expired working state, and no record", async () => {
  const place = await withExpiredState();
  await upkeep(place);
  expect(await place.counts()).toEqual([0, 0, 0, 1]);
});

test("a process that is soon gone does so as it closes", async () => {
  const { ledger, counts } = await withExpiredState();
  await ledger.close();
  expect(await counts()).toEqual([0, 0, 0, 1]);
});

async function withCallsOnDays(...days) {
  const place = await setUp(sqliteStore());
  for (const day of days) {
    place.time.ahead = day * DAY;
    await place.spends.refused({ ...factsOf(place.issue()), tool: `day ${day}` }, DENIED);
  }
  return place;
}

const kept = async ({ records }) => (await records({ type: "call" })).map(({ tool }) => tool);

test("retention prunes what is older, and the rest still verifies", async () => {
  const later = await upkeep(await withCallsOnDays(0, 1, 35, 40), { retentionDays: 30 });
  await expect.poll(() => kept(later)).toEqual(["day 35", "day 40"]);
  expect((await later.audit.verify()).faults).toEqual([]);
});

test("retention takes nothing when the clock has just jumped ahead", async () => {
  const later = await upkeep(await withCallsOnDays(0, 1, 400), { retentionDays: 30 });
  expect(await kept(later)).toEqual(["day 0", "day 1", "day 400"]);
});

test("retention leaves a broken log as it is, and says so", async () => {
  const place = await withCallsOnDays(0, 1, 35, 40);
  await place.sql("UPDATE records SET body = replace(body, 'day 1', 'day 2') WHERE seq = 2");
  const warn = vi.fn();
  const later = await upkeep(place, { retentionDays: 30, warn });
  await vi.waitFor(() => expect(warn).toHaveBeenCalledWith(expect.stringContaining("broken")));
  expect(await kept(later)).toHaveLength(4);
});

test("a reader that cannot write the index still sees the latest calls", async () => {
  const { sql, history, spends, issue } = await withCallsOnDays(0);
  await history.query();
  await sql("CREATE TRIGGER shut BEFORE INSERT ON history BEGIN SELECT RAISE(ABORT, 'shut'); END");
  await spends.refused({ ...factsOf(issue()), tool: "new" }, DENIED);
  expect((await history.query()).rows.map(({ call }) => call.tool)).toEqual(["new", "day 0"]);
  expect((await history.query({ text: "day" })).rows).toHaveLength(1);
});
