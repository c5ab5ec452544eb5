import type { Binding } from "../../kernel/binding.ts";
import { accept, type Result, refuse } from "../../kernel/refusal.ts";
import type { Marks } from "../../lineage/marks.ts";
import type { Receipt } from "../receipt.ts";
import type { CallFacts, CallOutcome } from "./records.ts";

/** A running total. Numbers are JSON number text, added exactly. A count adds "1". */
export interface Limit {
  /** Names the total, and is shown in the refusal: "calls of bank/pay". */
  readonly name: string;
  readonly add: string;
  readonly max: string;
  /** Without one, the total is that of the spender's session. */
  readonly window?: LimitWindow;
}

export interface LimitWindow {
  /** All calls of the tenant that give the same key share the total. */
  readonly key: string;
  readonly lengthMs: number;
  /** For the refusal: "for each subject in 24h". */
  readonly inWords: string;
}

export type Spender = Pick<Binding, "subject" | "session">;

export interface SpendOptions {
  readonly limits?: readonly Limit[];
  /** Stored with the spend, so that no call runs without them. */
  readonly marks?: Marks | undefined;
  /** Run even beside an identical request, as observe mode must. */
  readonly allowRepeat?: boolean;
  /** Someone else runs the tool and may never report its end, as with a hook: it is not tracked as in flight. */
  readonly handedOff?: boolean;
}

export type CallState = CallOutcome | "running" | "waiting";

/** The call that an idempotency key was first used for. */
export interface EarlierCall {
  readonly id: string;
  readonly state: CallState;
  readonly result?: string;
}

/** What a retry under an idempotency key gets: the text that was kept of the first result, or why there is none. */
export function keptResult({ state, result }: EarlierCall): Result<string> {
  const none = (code: string, fate: string): Result<never> =>
    refuse("ledger", code, `the call with this idempotency key ${fate}`);
  if (state === "error") return none("EARLIER_CALL_FAILED", "failed; use a new key to try again");
  if (state === "unknown") return none("REQUEST_OUTCOME_UNKNOWN", "was cut off; a person must reconcile it");
  if (state !== "ok") return none("REQUEST_IN_FLIGHT", "is still running");
  return result === undefined ? none("ALREADY_DONE", "has run, but its result is not on record") : accept(result);
}

/** The authorization under which a retry is made. */
export type Retry = Pick<Binding, "id" | "issuedAt">;

/** Unless `run` is true, nothing was spent and the tool must not run. */
export type Spent = Receipt | ({ readonly run: false } & EarlierCall);

export type SpendCode =
  | "AUTHORIZATION_SPENT"
  | "TENANT_MISMATCH"
  | "AUTHORIZATION_EXPIRED"
  | "AUTHORIZATION_REVOKED"
  | "APPROVAL_SPENT"
  | "LIMIT_EXCEEDED"
  | "IDEMPOTENCY_KEY_REUSED"
  | "REQUEST_IN_FLIGHT"
  | "REQUEST_OUTCOME_UNKNOWN"
  | "CONTINUATION_INVALID"
  | "LEDGER_UNAVAILABLE";

export interface UnknownCall {
  readonly id: string;
  readonly startedAt: number;
  readonly call: CallFacts;
}

/** A call that a host ran with no authorization of ours, usually after the person said yes in the host's own prompt. */
export interface HostRun {
  readonly id: string;
  readonly call: CallFacts;
  /** The question that was answered. */
  readonly approval?: string;
  /** The call counts towards these. */
  readonly limits?: readonly Limit[];
  readonly outcome?: CallOutcome;
}
