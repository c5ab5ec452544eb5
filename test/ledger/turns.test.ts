import { expect, onTestFinished, test, vi } from "vitest";
import { Turns } from "../../src/ledger/sql/turns.ts";

test.each([
  [0, "fulfilled"],
  [5000, "rejected"],
])("after a job that failed in %i ms, one that queued is %s and a later one runs", async (took, status) => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const turns = new Turns();
  const failing = turns.take(async () => {
    await Promise.resolve();
    vi.advanceTimersByTime(took);
    throw new Error("down");
  });
  expect(await Promise.allSettled([failing, turns.take(() => 1)])).toMatchObject([{ status: "rejected" }, { status }]);
  expect(await turns.take(() => 2)).toBe(2);
});
