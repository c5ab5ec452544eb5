import type { HostRules } from "./network/rules.ts";

/** What one command's authorization opens, on top of the system and the toolchains. Paths are absolute and free of links. */
export interface CommandGrant {
  /** Commands of one project can reach each other's servers and processes. */
  readonly project: string;
  /** Folders that it may change, less what runs later. */
  readonly roots: readonly string[];
  readonly read: readonly string[];
  readonly write: readonly string[];
  readonly delete: readonly string[];
  readonly hosts: HostRules;
  /** Names for `loginAccess`. */
  readonly logins: readonly string[];
  /** The secret variables that it keeps. */
  readonly variables: readonly string[];
  /** Whether the guard could read all that it does. Only then may it have the folder around a file that it names. */
  readonly fullyKnown: boolean;
  /** Whether only git writes files. A checkout must be able to change what runs later. */
  readonly onlyGit: boolean;
  /** The guard's state and config, which no grant opens. */
  readonly guardPaths: readonly string[];
  /** The guard's own program, which it may read and never change. */
  readonly guardCode: string;
  /** Folders that the host reloads its settings from while it runs, and that must not come into being. */
  readonly reserved: readonly string[];
}
