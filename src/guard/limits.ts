import type { Config } from "../config/config.ts";
import type { WindowLimit } from "../config/schema.ts";
import { accept, type Refused, type Result, refuse } from "../kernel/refusal.ts";
import type { Limit } from "../ledger/api/spends.ts";
import { keyOf } from "../lineage/keys.ts";
import { actionOf } from "../policy/facts.ts";
import { undeclaredKey } from "../policy/input.ts";
import { isArray, isObject, type Json, JsonNumber, member, pointerTo } from "../text/json.ts";
import { matchesWildcard } from "../text/search.ts";
import type { JudgedCall } from "./judge.ts";
import type { Services } from "./services.ts";

/** The members with which a dotted name begins, each with the rest of the name. A key may itself hold a dot. */
function membersOn(json: Json, name: string): [value: Json, rest: string][] {
  const members = isObject(json) ? [...json].filter(([key]) => name === key || name.startsWith(`${key}.`)) : [];
  return members.map(([key, value]) => [value, name.slice(key.length + 1)]);
}

/** Every value that a dotted name reaches, through arrays too. */
function valuesAt(json: Json | undefined, name: string): Json[] {
  if (json === undefined || json === null) return [];
  if (isArray(json)) return json.flatMap((item) => valuesAt(item, name));
  if (name === "") return [json];
  return membersOn(json, name).flatMap(([value, rest]) => valuesAt(value, rest));
}

const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** What a call adds to a total: each value of an argument, or else its default. With no argument named, one. */
function amountsOf({ tool, request }: JudgedCall, argument: string | undefined): Result<string[]> {
  if (argument === undefined) return accept(["1"]);
  const amounts: string[] = [];
  const byDefault = member(tool.policy.inputSchema, "properties", argument, "default");
  const given = valuesAt(request.arguments, argument);
  for (const value of given.length > 0 ? given : valuesAt(byDefault, "")) {
    const text =
      value instanceof JsonNumber ? value.text : typeof value === "string" && PLAIN_NUMBER.test(value) && value;
    if (!text)
      return refuse(
        "argument",
        "ARG_NOT_COUNTABLE",
        "send a plain number, since its total is limited",
        pointerTo("", argument),
      );
    // A negative amount counts by its size: it must not make room for more.
    amounts.push(text.replace(/^-/, ""));
  }
  return accept(amounts);
}

function sessionLimits(judged: JudgedCall): Result<Limit[]> {
  const { settings, policy } = judged.tool;
  const totals = Object.entries(settings.args ?? {}).map(([argument, { max_total }]) => [argument, max_total] as const);
  const limits: Limit[] = [];
  for (const [argument, max] of [[undefined, settings.max_calls] as const, ...totals]) {
    const amounts = max === undefined ? accept([]) : amountsOf(judged, argument);
    if (!amounts.ok) return amounts;
    for (const add of amounts.value)
      limits.push({ name: `${argument ?? "calls"} of ${actionOf(policy)}`, add, max: String(max) });
  }
  return accept(limits);
}

/** Whether a dotted name ends at nothing, in the value or in any item of an array on the way. */
function isLeftOut(json: Json | undefined, name: string): boolean {
  if (json === undefined || json === null) return true;
  if (isArray(json)) return json.some((item) => isLeftOut(item, name));
  return name !== "" && membersOn(json, name).every(([value, rest]) => isLeftOut(value, rest));
}

/** A tool may fill in an amount that is left out, such as an order's whole price, and that would then go uncounted. */
function leftOut({ tool, request }: JudgedCall, argument: string | undefined): Refused | undefined {
  if (argument === undefined || !isLeftOut(request.arguments, argument)) return undefined;
  const { inputSchema } = tool.policy;
  if (member(inputSchema, "properties") === undefined || undeclaredKey(inputSchema, argument.split(".")))
    return undefined;
  return refuse(
    "argument",
    "ARG_NOT_COUNTABLE",
    "send this argument, since its total is limited",
    pointerTo("", argument),
  );
}

/** Whose totals a call counts toward. It counts in full toward each of its destinations. */
function ownersOf({ request, decision, hostFacts }: JudgedCall, per: string): Result<readonly unknown[]> {
  if (per === "tenant") return accept([null]);
  if (per === "subject") return accept([decision.input.context.subject]);
  if (per === "destination") {
    const values = new Set(request.scope.resources.map(keyOf));
    // Calls that name no destination share one total, so leaving it out escapes nothing.
    return accept(values.size > 0 ? [...values] : [null]);
  }
  const value = hostFacts[per.slice("facts.".length)];
  if (value !== undefined) return accept([...new Set([value].flat())]);
  return refuse("policy", "FACT_INVALID", `a limit is kept for each value of ${per}, which the host did not give`);
}

/** A limit's `max` is not part of what identifies it, so that changing it forgets nothing. */
const identityOf = ({ tools, per, window, sum }: WindowLimit): unknown[] => [
  tools.toSorted(),
  per,
  lengthOf(window),
  sum ?? null,
];
const lengthOf = (window: string): number => Number.parseInt(window, 10) * (UNIT_MS[window.slice(-1)] ?? 0);

function windowLimits({ limits: configured }: Config, judged: JudgedCall): Result<Limit[]> {
  const address = actionOf(judged.tool.policy);
  const applying = configured.filter(({ tools }) =>
    tools.some((pattern) => matchesWildcard(pattern.split("*"), address)),
  );
  // Of limits on one total, such as an administrator's and a user's, the lowest holds.
  const lowest = new Map(
    applying.toSorted((a, b) => b.max - a.max).map((limit) => [JSON.stringify(identityOf(limit)), limit]),
  );
  const limits: Limit[] = [];
  for (const [identity, { tools, per, window, sum, max }] of lowest) {
    const [amounts, owners] = [leftOut(judged, sum) ?? amountsOf(judged, sum), ownersOf(judged, per)];
    if (!amounts.ok) return amounts;
    if (!owners.ok) return owners;
    const name = `${sum ?? "calls"} of ${tools.join(" and ")}`;
    const inWords = `for each ${per.replace("facts.", "")} in ${window}`;
    for (const owner of owners.value) {
      const shared = { key: JSON.stringify([identity, owner]), lengthMs: lengthOf(window), inWords };
      for (const add of amounts.value) limits.push({ name, add, max: String(max), window: shared });
    }
  }
  return accept(limits);
}

/** What this call adds to the totals of its session, and to those over a time window. */
export function limitsOf({ config }: Services, judged: JudgedCall): Result<Limit[]> {
  const [ofSession, overWindow] = [sessionLimits(judged), windowLimits(config, judged)];
  if (!ofSession.ok) return ofSession;
  return overWindow.ok ? accept([...ofSession.value, ...overWindow.value]) : overWindow;
}

/** Whether a revocation or a limit would stop the call if it were spent now. It takes none of a limit's room. */
export async function checkSpendable(services: Services, judged: JudgedCall): Promise<Result<unknown>> {
  const { revocations, spends } = services.store;
  const { input, policyVersion } = judged.decision;
  const { subject, session } = input.context;
  const standing = await revocations.check({ subject, session, policyVersion });
  const limits = standing.ok ? limitsOf(services, judged) : standing;
  return limits.ok ? spends.hasRoom({ subject, session }, limits.value) : limits;
}
