import type { Config } from "../config/config.ts";
import type { CallFacts } from "../ledger/api/records.ts";
import type { TenantLedger } from "../ledger/tenant.ts";
import type { LineageSession } from "../lineage/session.ts";
import type { LineageTracker } from "../lineage/tracker.ts";
import type { PolicySet } from "../policy/policy-set.ts";
import type { RequestStates } from "./approvals/request-states.ts";
import type { Authority } from "./authority.ts";
import type { KnownSecrets } from "./content/known-secrets.ts";
import type { ProjectWork } from "./work/project-work.ts";

/** Where a team's questions are answered, and whether the caller is one of those who may answer them. */
export interface Approvers {
  readonly page: string;
  readonly includeCaller: boolean;
}

/** The program that runs the agent, for the record. */
export type SessionHost = Pick<CallFacts, "host" | "hostSession">;

/** What the stages of one session work with. */
export interface Services {
  readonly door: string;
  readonly agent: SessionHost | undefined;
  /** Only where the door serves one person on their own machine. */
  readonly local:
    | { readonly work: ProjectWork; readonly masksResults: boolean; readonly isRemote: boolean }
    | undefined;
  /** Elsewhere, it knows only the values that the door gives the server. */
  readonly secrets: KnownSecrets;
  readonly approvers: Approvers | undefined;
  readonly config: Config;
  readonly policies: PolicySet;
  readonly authority: Authority;
  readonly lineage: LineageSession;
  readonly tracker: LineageTracker;
  readonly store: TenantLedger;
  readonly states: RequestStates;
  /** Set where questions are announced. `wake` starts the delivery. */
  readonly webhook: { readonly id: string; wake(): void } | undefined;
  readonly now: () => number;
  readonly log: (line: string) => void;
}
