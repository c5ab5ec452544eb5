import fs from "node:fs";
import {
  createGuard,
  type GuardOptions,
  type Outcome,
  type Session,
  type ToolFacts,
} from "../../src/doors/sdk/index.ts";
import { KiB, type Limits, MiB, nested, times, words } from "./limit.ts";

const OK = /^ok$/;
const [UNREADABLE, WITHHELD, ASKS] = [/^ARGUMENTS_UNREADABLE/, /^OUTPUT_WITHHELD/, /^APPROVAL_REQUIRED/];

export const codeOf = (outcome: Outcome<unknown>): string => (outcome.ok ? "ok" : outcome.refusal.code);

/** Does `work` in a session of a guard on the ledger in `file`. */
export async function inSession<T>(
  file: string,
  work: (session: Session) => Promise<T>,
  { prompt = "", config = {} }: { prompt?: string; config?: GuardOptions["config"] } = {},
): Promise<T> {
  const guard = await createGuard({ store: { file }, config });
  return work(await guard.session({ subject: "ann", prompt })).finally(() => guard.close());
}

/** A tool with one argument, `a`, which may be anything. */
export const toolIn = (
  session: Session,
  facts: ToolFacts & { name?: string; server?: string },
  output: unknown = "done",
): ((args: string | object) => Promise<Outcome<unknown>>) =>
  session.wrap({
    name: "t",
    input: { type: "object", properties: { a: {} } },
    effects: ["read"],
    ...facts,
    run: () => output,
  });

const passing = (file: string, value: string, output?: unknown, config?: GuardOptions["config"]): Promise<string> =>
  inSession(file, async (session) => codeOf(await toolIn(session, {}, output)(`{"a":${value}}`)), { config });

const addresses = (count: number): string[] => times(count, (at) => `u${at}@example.com`);

/** Whether a tainted session may mail the last of `count` addresses. */
async function mailsLast(session: Session, count: number): Promise<string> {
  await session.addUntrusted("page", "text");
  const send = toolIn(session, { name: "send", effects: ["send"], destinations: { a: "email" } });
  return codeOf(await send({ a: `u${count - 1}@example.com` }));
}

export const LIBRARY: Limits<string> = {
  "library argument bytes": [
    [63 * MiB, OK],
    [400 * MiB, UNREADABLE],
    (file, size) => passing(file, `"${words(size)}"`),
  ],
  "library argument levels": [[127, OK], [1_000_000, UNREADABLE], (file, size) => passing(file, nested(size))],
  "library argument values": [
    [1_990_000, OK],
    [20_000_000, UNREADABLE],
    (file, size) => passing(file, `[${"1,".repeat(size)}1]`),
  ],
  "library result bytes": [[63 * MiB, OK], [300 * MiB, WITHHELD], (file, size) => passing(file, "1", words(size))],
  "library result levels": [
    [128, OK],
    [1_000_000, WITHHELD],
    (file, size) => passing(file, "1", JSON.parse(nested(size))),
  ],
  "digits of a session's total": [
    [40, OK],
    [4000, /^(?:LIMIT_EXCEEDED|ARG_OUT_OF_RANGE)/],
    (file, size) =>
      passing(file, `0.${"1".repeat(size)}`, 1, { tools: { "app/t": { args: { a: { max_total: 1 } } } } }),
  ],
  "values of a prompt that vouch": [
    [1990, OK],
    [10_000, ASKS],
    (file, size) => inSession(file, (session) => mailsLast(session, size), { prompt: addresses(size).join(" ") }),
  ],
  "bytes of a prompt that vouch": [
    [255 * KiB, OK],
    [50 * MiB, ASKS],
    (file, size) => inSession(file, (session) => mailsLast(session, 1), { prompt: `${words(size)} u0@example.com` }),
  ],
  "values of a trusted result that vouch": [
    [1990, OK],
    [1_000_000, ASKS],
    (file, size) =>
      inSession(file, async (session) => {
        await toolIn(session, { trustedOutput: true }, addresses(size))({});
        return mailsLast(session, size);
      }),
  ],
  "bytes of trusted YAML that vouch": [
    [255 * KiB, OK],
    [50 * MiB, ASKS],
    (file, size) =>
      inSession(file, async (session) => {
        await toolIn(session, { trustedOutput: ["/email"] }, `email: u0@example.com\nnote: ${words(size)}`)({});
        return mailsLast(session, 1);
      }),
  ],
  "values written before no result vouches": [
    [1900, OK],
    [100_000, ASKS],
    (file, size) =>
      inSession(file, async (session) => {
        await toolIn(session, { name: "save", server: "notes", effects: ["write"] })({
          a: times(size, (at) => `w${at}@example.com`),
        });
        await toolIn(session, { trustedOutput: true }, addresses(1))({});
        return mailsLast(session, 1);
      }),
  ],
  "argument levels that a policy reads": [
    [23, OK],
    [120, /^POLICY_ERROR/],
    (file, size) => {
      const policy = `${file}.cedar`;
      fs.writeFileSync(
        policy,
        "forbid (principal, action, resource) when { context.input has a && context.input.a == [1] };",
      );
      return passing(file, nested(size), 1, { policies: [policy] });
    },
  ],
};
