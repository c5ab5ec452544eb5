import type { Effect } from "../kernel/operation.ts";
import type { Json, JsonObject } from "../text/json.ts";

/** The yes-or-no facts that the guard establishes about an operation. Each is an attribute of Cedar's `context`. */
export const FLAGS = [
  "tainted",
  "vouched",
  "outside_scope",
  "credentials",
  "runs_later",
  "guard_config",
  "guard_control",
  "secret",
  "hidden_code",
  "destructive",
  "unknown_target",
  "marked_for_approval",
] as const;
export type Flag = (typeof FLAGS)[number];

/** What a tool's manifest says of it, under the manifest's own names. */
export interface ManifestLabels {
  readonly risk_tier: string;
  readonly resource: string;
  readonly action: string;
}

/** One object for the life of a tool's definition: what is worked out about it is kept under its identity. */
export interface PolicyTool {
  readonly server: string;
  readonly name: string;
  /** All that it can do. One call may do less. */
  readonly effects: readonly Effect[];
  readonly inputSchema: Json | undefined;
  readonly manifest?: ManifestLabels;
}

interface Principal {
  readonly subject: string;
  readonly tenant: string;
  readonly groups: readonly string[];
}

/** One operation of one call. */
export interface PolicyRequest {
  readonly principal: Principal;
  readonly tool: PolicyTool;
  readonly input: JsonObject;
  readonly effects: readonly Effect[];
  readonly destinations: readonly string[];
  readonly flags: ReadonlySet<Flag>;
}

interface PolicyReason {
  readonly id: string;
  readonly text: string;
}

export interface PolicyAnswer {
  /** `error` refuses too: Cedar itself would skip the failing policy, even a `forbid`. */
  readonly verdict: "allow" | "ask" | "deny" | "error";
  readonly reasons: readonly PolicyReason[];
}

export const actionOf = ({ server, name }: PolicyTool): string => `${server}/${name}`;
