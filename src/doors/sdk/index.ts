export type { TaskLimits as Intent } from "../../guard/authority.ts";
export type { Effect } from "../../kernel/operation.ts";
export type { Refusal } from "../../kernel/refusal.ts";
export type {
  CallOptions,
  Guard,
  GuardedTool,
  GuardOptions,
  Question,
  Session,
  SessionOptions,
  Tool,
  ToolFacts,
} from "./api.ts";
export { createGuard } from "./guard.ts";
export type { Outcome } from "./store.ts";
