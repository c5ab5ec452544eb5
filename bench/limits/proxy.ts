import { type Limits, MiB, nested, times, words } from "./limit.ts";
import { call, FAILED, offer, RAN, withProperties } from "./messages.ts";
import type { Trial } from "./trial.ts";

const carrying = (trial: Trial, value: string): Promise<string> =>
  trial.proxy(
    withProperties(1, () => ({})),
    call(`{"p0":${value}}`),
  );

export const PROXY: Limits = {
  "message bytes": [[63 * MiB, RAN], [400 * MiB, FAILED], (trial, size) => carrying(trial, `"${words(size)}"`)],
  "message levels": [[120, RAN], [1_000_000, FAILED], (trial, size) => carrying(trial, nested(size))],
  "message values": [
    [1_990_000, RAN],
    [20_000_000, FAILED],
    (trial, size) => carrying(trial, `[${"1,".repeat(size)}1]`),
  ],
  "result bytes": [
    [63 * MiB, /"text":"a b /],
    [256 * MiB, FAILED],
    (trial, size) => trial.proxy(offer(), call(`{"text":"a b ","script":{"repeat":${size / 4}}}`)),
  ],
  "batch messages": [
    [1000, RAN],
    [100_000, FAILED],
    (trial, size) => trial.proxy(offer(), `[${times(size, (at) => call("{}", at))}]`),
  ],
  "open requests": [
    [9_999, RAN],
    [50_000, FAILED],
    (trial, size) =>
      trial.proxy(offer(), [...times(size, (at) => call('{"script":{"hang":true}}', at + 2)), call()].join("\n")),
  ],
  "tools listed": [[10_000, RAN], [100_000, FAILED], (trial, size) => trial.proxy(offer({}, size), call())],
  "list pages": [
    [1000, RAN],
    [5000, FAILED],
    (trial, size) => trial.proxy({ ...offer({}, size), pageSize: 1 }, call()),
  ],

  "list bytes": [
    [31 * MiB, RAN],
    [200 * MiB, FAILED],
    (trial, size) => trial.proxy({ ...offer({ default: words(MiB) }, size / MiB), pageSize: 8 }, call()),
  ],
  "tool bytes": [
    [1.99 * MiB, RAN],
    [30 * MiB, FAILED],
    (trial, size) => trial.proxy(offer({ description: words(size) }), call()),
  ],
  "tool name": [
    [256, RAN],
    [1_000_000, FAILED],
    (trial, size) => {
      const name = "a".repeat(size);
      return trial.proxy({ tools: [{ name, inputSchema: { type: "object" } }] }, call().replace("t0", name));
    },
  ],
};
