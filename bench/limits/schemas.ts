import { type Limits, nested, times } from "./limit.ts";
import { call, FAILED, offer, RAN, withProperties } from "./messages.ts";
import type { Trial } from "./trial.ts";

const TOO_COMPLEX = /ARG_TOO_COMPLEX/;

const checking = (trial: Trial, schema: object, value: string): Promise<string> =>
  trial.proxy(
    withProperties(1, () => schema),
    call(`{"p0":${value}}`),
  );

/** Definitions of which each holds the next, as `link` writes it. */
function chain(length: number, link: (next: object) => object): object {
  const links = times(length, (at) => [`d${at}`, link({ $ref: `#/$defs/d${at + 1}` })]);
  return offer({
    properties: { p0: { $ref: "#/$defs/d0" } },
    $defs: { ...Object.fromEntries(links), [`d${length}`]: {} },
  });
}

export const SCHEMAS: Limits = {
  subschemas: [
    [19_900, RAN],
    [400_000, FAILED],
    (trial, size) =>
      trial.proxy(
        withProperties(size, () => ({ type: "string" })),
        call(),
      ),
  ],
  "schema patterns": [
    [256, RAN],
    [15_000, FAILED],
    (trial, size) =>
      trial.proxy(
        withProperties(size, (at) => ({ pattern: `^a+${at}$` })),
        call(),
      ),
  ],
  "pattern characters": [
    [4096, RAN],
    [1_000_000, FAILED],
    (trial, size) =>
      trial.proxy(
        withProperties(1, () => ({ pattern: "a?".repeat(size / 2) })),
        call(),
      ),
  ],
  "look-around input": [
    [12, RAN],
    [100_000, /ARG_TOO_COMPLEX/],
    (trial, size) =>
      trial.proxy(
        withProperties(1, () => ({ pattern: "^(?!(a+)+b)" })),
        call(`{"p0":"${"a".repeat(size)}"}`),
      ),
  ],

  "reference chain": [
    [198, RAN],
    [19_000, /SCHEMA_INVALID/],
    (trial, size) =>
      trial.proxy(
        chain(size, (next) => next),
        call('{"p0":1}'),
      ),
  ],
  "steps, as a power of two": [
    [17, RAN],
    [60, TOO_COMPLEX],
    (trial, size) =>
      trial.proxy(
        chain(size, (next) => ({ allOf: [next, next] })),
        call('{"p0":1}'),
      ),
  ],
  "pattern work": [
    [190_000, RAN],
    [50_000_000, TOO_COMPLEX],
    (trial, size) => checking(trial, { pattern: "a{1,500}$" }, `"${"a".repeat(size)}"`),
  ],
  "number characters": [
    [4096, RAN],
    [50_000_000, TOO_COMPLEX],
    (trial, size) => checking(trial, { minimum: 0 }, `1e${"9".repeat(size - 2)}`),
  ],
  "schemas applied within each other": [
    [8, RAN],
    [120, TOO_COMPLEX],
    (trial, size) => {
      const links = times(100, (at) => [`d${at}`, { $ref: `#/$defs/d${at + 1}` }]);
      const $defs = { ...Object.fromEntries(links), d100: { items: { $ref: "#/$defs/d0" } } };
      return trial.proxy(offer({ properties: { p0: { $ref: "#/$defs/d0" } }, $defs }), call(`{"p0":${nested(size)}}`));
    },
  ],
};
