import type { Config } from "../config/config.ts";
import type { TenantLedger } from "../ledger/ledger.ts";
import type { PolicySet } from "../policy/policy-set.ts";
import type { Authority } from "./authority.ts";
import type { LineageSession } from "./lineage/session.ts";
import type { LineageTracker } from "./lineage/tracker.ts";
import type { States } from "./states.ts";

/** What the stages of one session work with. */
export interface Services {
  readonly door: string;
  readonly config: Config;
  readonly policies: Pick<PolicySet, "version" | "decide">;
  readonly authority: Authority;
  readonly lineage: LineageSession;
  readonly tracker: LineageTracker;
  readonly store: TenantLedger;
  readonly states: States;
  readonly now: () => number;
  readonly log: (line: string) => void;
}
