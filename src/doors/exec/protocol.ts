import type { Launch } from "../../process/start.ts";
import type { HookInvocation } from "../hook/protocol.ts";

/** Set in a sandbox, where `toolfence exec` only runs its command: the line that it stands in has been judged. */
export const IN_SANDBOX = "TOOLFENCE_SANDBOX";

/** As `env` and `timeout` end when they cannot run their command. */
export const NOT_RUN = 125;

/** What `toolfence exec` was asked to run. */
export type ExecTarget =
  /** What a host handed to its launcher: a line for the shell, or a ticket's id. */
  | { readonly agent: string; readonly given: string }
  | {
      readonly argv: readonly string[];
      readonly hosts: readonly string[];
      readonly read: readonly string[];
      readonly write: readonly string[];
    };

export interface ExecRequest {
  readonly target: ExecTarget;
  readonly invocation: HookInvocation;
  readonly env: NodeJS.ProcessEnv;
  readonly terminal: string | undefined;
}

// After the request, each side writes lines of JSON: the daemon a start, the client an ending, the daemon its notices.

export interface ExecLaunch extends Launch {
  /** Whether background jobs may still be writing to its streams after it has exited. */
  readonly leavesJobs?: boolean;
}

export type ExecStart = { readonly launch: ExecLaunch } | { readonly refusal: string };

export interface ExecEnding {
  readonly status: number;
  /** The end of its standard error, where the client could hear that. */
  readonly complaints: string;
}

/** A command that may now be started, and how to report its end. The answer is sentences for the agent. */
export interface Execution {
  readonly launch: ExecLaunch;
  end(ending: ExecEnding | undefined): Promise<readonly string[]>;
}
