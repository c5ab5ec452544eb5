import type { AttachedLaunch } from "../../process/attached.ts";
import type { Launch } from "../../process/start.ts";
import type { HookInvocation } from "../hook/protocol.ts";
import type { OutputMask } from "./output.ts";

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

// After the request, the two sides take turns with lines of JSON. The daemon sends a start. The client sends any number
// of texts to mask and then the ending, and the daemon answers each.

export type ExecStart =
  (Pick<Execution, "launch" | "startsJobs"> & { readonly masks: boolean }) | { readonly refusal: string };

export interface ExecOutput {
  readonly text: string;
  readonly isUnfinished: boolean;
}

export interface ExecEnding {
  readonly status: number;
  /** The end of its standard error, where the client could hear that. */
  readonly complaints: string;
}

/** A command that may now be started. */
export interface Execution {
  readonly launch: AttachedLaunch;
  /** Whether something may still hold its streams once it has exited. */
  readonly startsJobs: boolean;
  readonly mask?: OutputMask | undefined;
  /** Gives sentences for the agent. There is no ending if the client was killed. */
  end(ending: ExecEnding | undefined): Promise<readonly string[]>;
}

export const unconfined = (launch: Launch, startsJobs = true): Execution => ({
  launch: { ...launch, leavesJobs: true },
  startsJobs,
  end: async (): Promise<string[]> => [],
});
