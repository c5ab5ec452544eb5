import type { SecurityContext } from "../kernel/context.ts";
import type { Reason } from "../kernel/decision.ts";
import type { EvaluationInput } from "../kernel/evaluation.ts";
import type { Effect, Hazard, Operation } from "../kernel/operation.ts";
import type { Json, JsonObject } from "../text/json.ts";

/** The yes-or-no facts that the guard establishes about an operation. Each is an attribute of Cedar's `context`. */
export const FLAGS = [
  "tainted",
  "vouched",
  "approved",
  "outside_scope",
  "credentials",
  "runs_later",
  "guard_config",
  "guard_control",
  "secret",
  "hidden_code",
  "destructive",
  "loses_work",
  "unknown_target",
  "marked_for_approval",
] as const;
export type Flag = (typeof FLAGS)[number];

export const FACT_TYPES = ["string", "integer", "number", "boolean", "strings"] as const;
export type FactType = (typeof FACT_TYPES)[number];
/** The host's own facts, as the config declares them. Cedar reads them under `context.facts`. */
export type FactTypes = Readonly<Record<string, FactType>>;
/** Their values for one call. One that is `undefined` is absent. */
export type HostFacts = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** What a tool's manifest says of it, under the manifest's own names. */
export interface ManifestLabels {
  readonly risk_tier: string;
  readonly resource: string;
  readonly action: string;
}

/** Make one for each definition and reuse it: the policies that apply to a tool are cached by this object. */
export interface PolicyTool {
  readonly server: string;
  readonly name: string;
  /** All that it can do. One call may do less. */
  readonly effects: readonly Effect[];
  readonly inputSchema: Json | undefined;
  /** Set if its real schema is not known, as in a hook. Each call's arguments then show their own types. */
  readonly isUntyped?: boolean | undefined;
  readonly manifest?: ManifestLabels;
}

export type Principal = Pick<SecurityContext, "subject" | "tenant" | "groups" | "assurance" | "delegation">;

/** What Cedar can read of `principal`. Each is a string. */
export const PRINCIPAL_ATTRIBUTES = ["subject", "tenant", "assurance"] as const;

/** One operation of one call. */
export interface PolicyRequest {
  readonly principal: Principal;
  readonly tool: PolicyTool;
  readonly input: JsonObject;
  readonly facts?: HostFacts | undefined;
  readonly effects: readonly Effect[];
  readonly destinations: readonly string[];
  readonly flags: ReadonlySet<Flag>;
}

export interface PolicyAnswer {
  /** `error` refuses too: Cedar itself would skip the failing policy, even a `forbid`. */
  readonly verdict: "allow" | "ask" | "deny" | "error";
  readonly reasons: readonly Reason[];
}

/** Policies know the reading of a server's resources and prompts as tools with these names. */
export type ReadMethod = "resources/read" | "prompts/get";
export const isReadMethod = (method: string): method is ReadMethod =>
  method === "resources/read" || method === "prompts/get";

export const actionOf = ({ server, name }: PolicyTool): string => `${server}/${name}`;

/** The guard adds what an operation's paths showed when it resolves them. */
type FlaggedOperation = Operation & { readonly flags?: readonly Flag[] };

const FLAG_OF: Readonly<Record<Hazard, Flag>> = {
  "hidden-code": "hidden_code",
  credentials: "credentials",
  "runs-later": "runs_later",
  destructive: "destructive",
  "loses-work": "loses_work",
  "sends-secret": "secret",
  "unknown-target": "unknown_target",
  "controls-guard": "guard_control",
};

/** What Cedar is asked about each operation of a call, read from the input that the kernel has checked, and about `routine` work. */
export function policyRequests(
  { request, context, influence }: EvaluationInput,
  tool: PolicyTool,
  callFlags: readonly Flag[],
  facts: HostFacts,
  routine: readonly Operation[] = [],
): PolicyRequest[] {
  const { subject, tenant, groups, assurance, delegation } = context;
  return [...request.operations, ...routine].map((operation: FlaggedOperation) => {
    const { effects, destinations, hazards = [], flags: pathFlags = [] } = operation;
    const flags = new Set([...callFlags, ...pathFlags, ...hazards.map((hazard) => FLAG_OF[hazard])]);
    if (influence.tainted) flags.add("tainted");
    if (influence.vouchesFor(operation) || routine.includes(operation)) flags.add("vouched");
    if (influence.approves(operation)) flags.add("approved");
    return {
      principal: { subject, tenant, groups, assurance, delegation },
      tool,
      input: request.arguments,
      facts,
      effects,
      destinations: destinations.map(({ value }) => value),
      flags,
    };
  });
}
