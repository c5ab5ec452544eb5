import { outcomeOfThrow, spend } from "../../guard/spend.ts";
import type { Binding } from "../../kernel/binding.ts";
import type { Refusal } from "../../kernel/refusal.ts";
import { isName } from "../../kernel/seal.ts";
import { bindingToSpend, type ValidatedAuthorization } from "../../kernel/validation.ts";
import { redactSecrets } from "../../knowledge/secrets.ts";
import { type CallFacts, REVOCABLE } from "../../ledger/api/records.ts";
import { type EarlierCall, keptResult } from "../../ledger/api/spends.ts";
import { type Ledger, openLedger } from "../../ledger/ledger.ts";
import type { Receipt } from "../../ledger/receipt.ts";
import type { Revocation } from "../../ledger/stores/revocations.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";
import { Failure } from "../../text/failure.ts";

/** How a call ended. `replayed` marks the recorded result of an earlier call with the same idempotency key. */
export type Outcome<T> =
  | { readonly ok: true; readonly value: T; readonly replayed: boolean }
  | { readonly ok: false; readonly refusal: Refusal };

/** As JSON, each byte would be a value of its own, and an image would pass the limit on values. */
export function shownAs(this: Readonly<Record<string, unknown>>, key: string, value: unknown): unknown {
  const original = this[key];
  if (original instanceof Uint8Array) return Buffer.from(original).toString("base64");
  return typeof value === "bigint" ? String(value) : value;
}

/** The text to keep for a retry. A result that JSON cannot hold is not kept, and must not fail a call that has run. */
export function recordOf(value: unknown): string | undefined {
  try {
    return JSON.stringify({ value }, shownAs);
  } catch {
    return undefined;
  }
}

export function replayOf<T>(earlier: EarlierCall): Outcome<T> {
  const kept = keptResult(earlier);
  return kept.ok ? { ok: true, value: (JSON.parse(kept.value) as { value: T }).value, replayed: true } : kept;
}

/** A SQLite file or a PostgreSQL URL; or, for tests, a ledger that is gone when it is closed. */
export type StoreLocation = { readonly file: string } | { readonly url: string } | { readonly memory: true };

/** Reads the present value of each of the authorization's obligations, by name. */
export type ObligationReader = () => Readonly<Record<string, string>> | Promise<Readonly<Record<string, string>>>;

export interface CutOffCall {
  readonly id: string;
  readonly startedAt: number;
  readonly subject: string;
  readonly server: string;
  readonly tool: string;
}

/** Who acts, for the audit log, and in which tenant. */
export interface Operator {
  readonly by: string;
  readonly tenant?: string;
}

export interface Administration {
  /** From now on, nothing that depends on the target can be spent. */
  revoke(revocation: Revocation, operator: Operator): Promise<void>;
  /** The calls that may or may not have had their effect. */
  unknown(tenant?: string): Promise<CutOffCall[]>;
  /** Records what a person found out about one of those. False if no such call is unknown. */
  reconcile(id: string, outcome: "ok" | "error", operator: Operator): Promise<boolean>;
  close(): Promise<void>;
}

export interface Store extends Administration {
  /** The time to give the stages. It never goes back, even across a restart. */
  now(): number;
  /** Checks the obligations, spends, runs, and records the end. If `run` throws, the outcome may be unknown. */
  execute<T>(
    validated: ValidatedAuthorization,
    run: (receipt: Receipt) => T | Promise<T>,
    observe?: ObligationReader,
  ): Promise<Outcome<T>>;
  /** Puts on record a call that an earlier stage refused. */
  recordRefusal(refusal: Refusal, call: RefusedCall): Promise<void>;
}

export interface RefusedCall {
  readonly server: string;
  readonly tool: string;
  readonly tenant?: string | undefined;
  readonly subject?: string | undefined;
  readonly session?: string | undefined;
}

const DOOR = "sdk";

export const administrationOf = (ledger: Ledger): Administration => ({
  async revoke({ kind, target }, { by, tenant = DEFAULT_TENANT }): Promise<void> {
    // It would be recorded, and stop nothing.
    if (!REVOCABLE.includes(kind) || !isName(target))
      throw new Failure(`a revocation needs a target, and one of these kinds: ${REVOCABLE.join(", ")}`);
    await ledger.tenant(tenant).revocations.revoke({ kind, target }, by);
  },
  unknown: async (tenant = DEFAULT_TENANT) =>
    (await ledger.tenant(tenant).spends.unknown()).map(({ id, startedAt, call: { subject, server, tool } }) => ({
      id,
      startedAt,
      subject,
      server,
      tool,
    })),
  async reconcile(id, outcome, { by, tenant = DEFAULT_TENANT }): Promise<boolean> {
    if (outcome !== "ok" && outcome !== "error") throw new Failure('a call is reconciled as "ok" or "error"');
    return ledger.tenant(tenant).spends.reconcile(id, outcome, by);
  },
  close: () => ledger.close(),
});

function factsOf({ subject, session, server, tool, scope, ...binding }: Binding): CallFacts {
  const versions = { request: binding.requestDigest, policy: binding.policyVersion, registry: binding.registryVersion };
  const destinations = scope.resources.map(({ kind, value }) => ({ kind, value: redactSecrets(value), field: "" }));
  return { door: DOOR, subject, session, server, tool, effects: scope.effects, destinations, ...versions };
}

async function execute<T>(
  ledger: Ledger,
  authorization: ValidatedAuthorization,
  run: (receipt: Receipt) => T | Promise<T>,
  observe?: ObligationReader,
): Promise<Outcome<T>> {
  const genuine = bindingToSpend(authorization, ledger.now());
  if (!genuine.ok) return genuine;
  const binding = genuine.value;
  const { spends } = ledger.tenant(binding.tenant);
  const facts = factsOf(binding);
  const readObligations = async (): Promise<(string | undefined)[]> => {
    const observed = await observe?.();
    return binding.obligations.map(({ name }) => observed?.[name]);
  };
  const spent = await spend(spends, { authorization, facts, readObligations });
  if (!spent.ok) {
    await spends.refused(facts, { verdict: "deny", fence: spent.refusal.fence, code: spent.refusal.code });
    return spent;
  }
  const receipt = spent.value;
  if (!receipt.run) return replayOf(receipt);
  try {
    const value = await run(receipt);
    await spends.finish(receipt.id, "ok", binding.consumptionId === null ? undefined : recordOf(value));
    return { ok: true, value, replayed: false };
  } catch (error) {
    await spends.finish(receipt.id, outcomeOfThrow(error, facts.effects));
    throw error;
  }
}

/** An unset variable must not quietly give a ledger in memory, which a restart would empty. */
export function checkedLocation(location: StoreLocation): { readonly file?: string; readonly url?: string } {
  const { file, url, memory }: { file?: string; url?: string; memory?: boolean } = { ...location };
  if (url) return { url };
  if (file) return { file };
  if (memory === true) return {};
  throw new Failure(
    "a store needs a file or a PostgreSQL url, as { file } or { url }; for tests there is { memory: true }",
  );
}

/** Opens the ledger in which authorizations are spent. All that may run the same call must share it. */
export async function openStore(location: StoreLocation): Promise<Store> {
  const ledger = await openLedger(checkedLocation(location));
  return {
    ...administrationOf(ledger),
    now: () => ledger.now(),
    execute: (validated, run, observe) => execute(ledger, validated, run, observe),
    recordRefusal({ fence, code }, call): Promise<void> {
      const { tenant = DEFAULT_TENANT, subject = "", session = "" } = call;
      const names = { server: redactSecrets(String(call.server)), tool: redactSecrets(String(call.tool)) };
      const facts = { door: DOOR, subject, session, ...names, effects: [], destinations: [] };
      const verdict = code === "APPROVAL_REQUIRED" ? "ask" : "deny";
      return ledger.tenant(tenant).spends.refused(facts, { verdict, fence, code });
    },
  };
}
