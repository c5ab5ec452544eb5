import { expect, onTestFinished, test, vi } from "vitest";
import { Mutex } from "../../src/ledger/sql/mutex.ts";

test.each([
  [0, "fulfilled"],
  [5000, "rejected"],
])("after a job that failed in %i ms, one that queued is %s and a later one runs", async (took, status) => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const mutex = new Mutex();
  const failing = mutex.run(async () => {
    await Promise.resolve();
    vi.advanceTimersByTime(took);
    throw new Error("down");
  });
  expect(await Promise.allSettled([failing, mutex.run(() => 1)])).toMatchObject([{ status: "rejected" }, { status }]);
  expect(await mutex.run(() => 2)).toBe(2);
});
