import { expect, test } from "vitest";
import { duration } from "../../src/text/words.ts";

test("a duration is given in a unit that a person can read", () => {
  const lengths = [-5, 1000, 119_000, 600_000, 86_399_000, 30 * 86_400_000];
  expect(lengths.map(duration).join()).toBe("0 seconds,1 second,119 seconds,10 minutes,24 hours,30 days");
});
