import { type Json, type JsonLike, type JsonObject, member, type Plain, type PlainObject } from "../../text/json.ts";
import type { PathTemplate } from "../paths.ts";

/** What one of a host's own tools does. */
export type ToolKind =
  | "bash"
  | "powershell"
  | "read"
  /** Reads files, and shows only the lines that match its `pattern`. */
  | "grep"
  /** Finds files by name. */
  | "search"
  | "write"
  | "delete"
  | "fetch"
  | "schedule"
  /** Only brings text in. */
  | "quiet"
  /** Does not even that. */
  | "inert";

/** When an event comes: with a prompt, before or after a call, or when the user adds a folder. */
export type HookStage = "prompt" | "before" | "after" | "folder";

/** What an event says, whatever its host calls the fields. */
export interface EventFields {
  readonly name?: string;
  /** The conversation. A subagent's events count towards the one that started it. */
  readonly session?: string;
  /** The id of a subagent's own session. */
  readonly hostSession?: string;
  readonly callId?: string;
  /** Where the call runs. The model may have chosen it. */
  readonly cwd?: string;
  /** The folders that the user has opened. */
  readonly roots?: Json;
  readonly prompt?: string;
  /** Whether a model wrote the prompt. */
  readonly fromAgent?: boolean;
  readonly server?: string;
  readonly tool?: string;
  readonly input?: Json;
  readonly output?: Json;
  readonly failed?: boolean;
  /** Whether the host says that the call never ran. */
  readonly declined?: boolean;
}

export type HookDecision = "ask" | "deny";

/** How a host's events are read and answered. None is told "allow" where that would skip its own prompt. */
export interface HookDialect {
  /** Whether an event shows that it is this host's. The first host in `HOSTS` that says so gets it. */
  readonly recognises?: (payload: JsonObject) => boolean;
  /** Set where its events can look just like Claude Code's, so that `--host` must decide. */
  readonly resemblesClaudeCode?: true;
  /** The fields that it names differently from Claude Code. */
  readonly read?: (payload: JsonObject) => EventFields;
  /** The variable in which it names the project. */
  readonly projectVariable?: string;
  /** Set where it starts the hook in the project, and puts the model's choice in the event's `cwd`. */
  readonly startsInProject?: true;
  /** Whether it shows an "ask" to the person. If not, the call is denied with the way to approve it. */
  readonly asks: boolean;
  /** Without this, a call is denied with status 2 and the reason on standard error. */
  readonly verdict?: (decision: HookDecision, reason: string) => JsonLike;
  /** Set where status 2 does not block, so that even a failure needs a verdict. */
  readonly ignoresStatus?: true;
  /** What it must be told of a call that may run, if it needs more than silence. */
  readonly silence?: JsonLike;
  /** Puts cleaned output in the place of a tool's own. */
  readonly replacement?: (output: Json) => JsonLike;
  /** Where output cannot be replaced, but can be refused with a reason that the model reads instead. */
  readonly withholding?: (reason: string) => JsonLike;
  /** An event for a shell call, with which `doctor` tests the hook. */
  readonly shellEvent: (session: string, cwd: string, command: string) => PlainObject;
}

export interface BuiltInTools {
  /** Names with spaces between them. A `*` stands for any part of one. */
  readonly kinds: Readonly<Partial<Record<ToolKind, string>>>;
  /** For tools whose kind depends on the call. With no kind, a call's effects are inferred. */
  readonly kindByInput?: Readonly<Record<string, (input: JsonObject) => ToolKind | undefined>>;
  /** Every way in which the host may take a call's arguments. All of them are judged. */
  readonly readings?: (tool: string, input: JsonObject, filesEndingIn: (suffix: string) => string[]) => JsonObject[];
  /** What stands between a server's name and its tool's, where either may hold it too. */
  readonly mcpSeparator?: string;
  /** Set where the shell is Bash on Windows too. Elsewhere it is PowerShell there. */
  readonly bashOnWindows?: true;
}

/** How a host starts the hook: a line for its shell, or with `args`, a program. */
export type HookCommand = { readonly command: string; readonly args?: readonly string[] };

/** A JSON file in which a host lists hooks by event. */
export interface HookSettings {
  /** Each with the keys that lead to the events. The first that holds hooks is used, or else the first. */
  readonly files: Readonly<Record<PathTemplate, readonly string[]>>;
  /** Members that the file must have beside the hooks. */
  readonly required?: PlainObject;
  /** What is added to an event's list. */
  readonly entry: (start: HookCommand, event: string) => PlainObject;
}

/**
 * Goes before a hook's command, and turns any failure, such as Node having been moved, into the status that blocks a
 * call. The result is one simple command, which suits any login shell and any redirection that a host adds.
 */
export const SH_BLOCKS_ON_FAILURE = `/bin/sh -c '"$@" || exit 2' toolfence `;

/** A setting under which a host runs no hook of the user's. */
export interface HookSwitch {
  readonly files: readonly PathTemplate[];
  readonly keys: readonly string[];
  /** The value that switches hooks off, alone or in a list. */
  readonly off: Plain;
}

export interface HookSetup {
  /** The host's command. On the PATH, it shows that the host is in use, and so does any of `signs`. */
  readonly program: string;
  readonly signs: readonly PathTemplate[];
  /** The names of the events to register for, with spaces between them. */
  readonly events: Readonly<Partial<Record<HookStage, string>>>;
  readonly settings?: HookSettings;
  /** Files that are Toolfence's alone, with their text. Each must hold `OWN_FILE_NOTICE`. */
  readonly ownFiles?: (
    words: readonly string[],
    line: string,
    platform: NodeJS.Platform,
  ) => Record<PathTemplate, string>;
  /** Set where the host itself blocks a call whose hook cannot start. */
  readonly blocksOnFailure?: true;
  /** How it starts a hook on Windows. */
  readonly onWindows: "program" | "powershell" | "sh";
  readonly switch?: HookSwitch;
  /** What the person must still do. */
  readonly afterwards?: string;
}

/** How the user adds folders to a session. */
export interface AddedFolders {
  readonly flag: string;
  /** Set where the flag takes every word up to the next option. */
  readonly variadic?: true;
  /** Settings that list them. A file that the repository tracks does not count. */
  readonly settings?: { readonly files: readonly PathTemplate[]; readonly keys: readonly string[] };
}

/** A host that runs every command through a program of the user's choice. Its own rules still see the command itself. */
export interface ShellPrefix {
  /** The variable, in its settings' `env`, that names the program. */
  readonly variable: string;
  /** A Bash test of the line in `$1` and of the environment, which is true of the agent's commands. */
  readonly marks: string;
  /** The agent's command within a line. */
  readonly commandIn: (line: string) => string;
  /** The first of these that is set tells one running host from another, to its hooks and its commands alike. */
  readonly instanceVariables: readonly string[];
  readonly sessionVariable: string;
  /** The setting that turns on the host's own sandbox. */
  readonly ownSandbox: readonly string[];
}

/** A host whose hook may change a command. The launcher goes on a line before it, and its rules judge both lines. */
export interface CommandRewriting {
  readonly answer: (command: string) => JsonLike;
  /** Files that let the launcher's line pass, so that the user's rules alone decide. Each must hold `OWN_FILE_NOTICE`. */
  readonly allowRule: (launcher: string) => Record<PathTemplate, string>;
}

/** How a host's commands get into the sandbox: by `prefix` or by `rewriting`. */
export interface HostSandbox {
  /** The tool whose `command` is sure to go that way. */
  readonly tool: string;
  readonly prefix?: ShellPrefix;
  readonly rewriting?: CommandRewriting;
  /** Set where it may run a command in a sandbox of its own, without telling the hook. */
  readonly hasOwnSandbox?: true;
  /** Set where it runs commands in the user's `SHELL`, and not always in Bash. */
  readonly usesLoginShell?: true;
  /** What it has each command read, and a variable that names a program which they call. */
  readonly reads?: readonly PathTemplate[];
  readonly programVariable?: string;
  /** Folders of the project whose settings take effect as soon as they are written. */
  readonly reloads?: readonly PathTemplate[];
  /** Adds a text to a call's result, for the model. */
  readonly note: (text: string, failed: boolean) => JsonLike;
}

export interface HostHook {
  readonly sandbox?: HostSandbox | undefined;
  readonly dialect: HookDialect;
  readonly tools: BuiltInTools;
  readonly setup: HookSetup;
  readonly addedFolders?: AddedFolders;
}

/** Well past the hook's own deadline, since a host runs the tool when a hook times out. */
export const TIMEOUT_SECONDS = 30;

export const OWN_FILE_NOTICE = "Written by toolfence init, and removed by toolfence uninstall.";

/** The first of these members that is text, and not empty. */
export const textAt = (json: Json | undefined, ...keys: readonly string[]): string | undefined =>
  keys.map((key) => member(json, key)).find((value): value is string => typeof value === "string" && value !== "");

export const hasAny = (payload: JsonObject, ...keys: readonly string[]): boolean =>
  keys.some((key) => payload.has(key));

// Claude Code's shapes, which several hosts have taken over.

export const claudeVerdict = (permissionDecision: HookDecision, permissionDecisionReason: string): JsonLike => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
});

export const claudeNote = (hookEventName: string, additionalContext: string): JsonLike => ({
  hookSpecificOutput: { hookEventName, additionalContext },
});

export const claudeEntry = (start: HookCommand, more: PlainObject = {}): PlainObject => ({
  hooks: [{ type: "command", ...start, timeout: TIMEOUT_SECONDS, ...more }],
});

/** For `HookDialect.shellEvent`, with what a host adds or changes. */
export const claudeShellEvent =
  (more: PlainObject): HookDialect["shellEvent"] =>
  (session_id, cwd, command): PlainObject => ({
    session_id,
    cwd,
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command },
    ...more,
  });
