import type { DestinationScope } from "../lineage/scope.ts";
import type { FactTypes } from "../policy/facts.ts";
import type { PolicySource } from "../policy/parse.ts";
import type { PresetName } from "../policy/presets.ts";
import type { Settings, ToolConfig, WindowLimit } from "./schema.ts";

/** The settings in force, with defaults filled in and paths made absolute. */
export interface Config {
  /** The file that they came from, if any. The lock stands beside it. */
  readonly file: string | undefined;
  /** Set when no file was named, and the user's own was taken. */
  readonly implied?: boolean;
  readonly mode: "enforce" | "observe";
  readonly preset: PresetName;
  readonly contracts: "off" | "on" | "only";
  readonly policies: readonly PolicySource[];
  /** Paths are absolute folders or files. With no `paths`, the default scope applies. */
  readonly scope: DestinationScope & {
    readonly paths?: readonly string[];
    readonly extra_paths?: readonly string[];
    readonly read?: readonly string[];
  };
  readonly tools: Readonly<Record<string, ToolConfig>>;
  readonly limits: readonly WindowLimit[];
  readonly facts: FactTypes;
  readonly approvals: Omit<NonNullable<Settings["approvals"]>, "expires_seconds">;
  readonly questionLifetimeMs: number;
  /** For a question that goes to someone who is not watching: a group, or whoever reads the webhook. */
  readonly remoteQuestionLifetimeMs: number;
  /** With neither a file nor a URL, it is in memory. */
  readonly ledger: { readonly file?: string; readonly url?: string; readonly retentionDays?: number };
  /** Not faults, but worth telling the person. */
  readonly notices: readonly string[];
  /** As written, for the tables that belong to one command. */
  readonly settings: Settings;
  /** Set under an administrator's config: it, and the config that may only tighten it. */
  readonly managed?: { readonly base: Config; readonly own: Config };
}
