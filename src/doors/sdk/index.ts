export type { Approver, DryRun, Question } from "../../guard/approvals/views.ts";
export type { TaskLimits as Intent } from "../../guard/authority.ts";
export { NoEffectError } from "../../guard/spend.ts";
export type { Effect } from "../../kernel/operation.ts";
export type { Refusal } from "../../kernel/refusal.ts";
export type { HostFacts } from "../../policy/facts.ts";
export type {
  CallOptions,
  Guard,
  GuardedTool,
  GuardOptions,
  Reply,
  Session,
  SessionOptions,
  Tool,
  ToolFacts,
  WrappedTool,
} from "./api.ts";
export { createGuard } from "./guard.ts";
export type { Outcome } from "./store.ts";
