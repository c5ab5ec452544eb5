import type { Fact } from "../../effects/facts.ts";
import type { CommandReader } from "../../effects/tools/operations.ts";
import type { Effect, Operation } from "../../kernel/operation.ts";
import type { JsonObject } from "../../text/json.ts";

/** What a call does: as facts, for the guard's own checks, and as operations, for the policy. */
export interface Analysis {
  readonly facts: readonly Fact[];
  readonly operations: readonly Operation[];
}

export type CommandAnalysis = (...command: Parameters<CommandReader>) => Analysis;

export const combined = (analyses: readonly Analysis[]): Analysis => ({
  facts: analyses.flatMap(({ facts }) => facts),
  operations: analyses.flatMap(({ operations }) => operations),
});

/** How the calls of a host's own tool are read. */
export interface Derivation {
  readonly effects: readonly Effect[];
  readonly analyse: (args: JsonObject) => Analysis;
  readonly runsCommands: boolean;
  /** Set if its commands will surely run in the sandbox. */
  readonly sandboxed?: boolean | undefined;
  /** Set for a search of the web, whose arguments leave this machine although it names no destination. */
  readonly sendsArguments?: boolean | undefined;
}
