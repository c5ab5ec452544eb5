import type { TaskLimits } from "../../guard/authority.ts";
import type { Precondition } from "../../guard/spend.ts";
import type { Assurance } from "../../kernel/context.ts";
import type { DestinationKind, Effect } from "../../kernel/operation.ts";
import type { Answer } from "../../ledger/api/records.ts";
import type { ArgumentsOf, InputSchema } from "./schema.ts";
import type { Administration, Outcome, StoreLocation } from "./store.ts";

/** The keys of `toolfence.toml`. Relative paths start from the working folder. */
export interface InlineConfig {
  readonly mode?: "enforce" | "observe";
  readonly preset?: "balanced" | "strict";
  readonly scope?: { readonly [Key in "paths" | "hosts" | "fetch" | "emails" | "names"]?: readonly string[] };
  readonly [key: string]: unknown;
}

export interface GuardOptions {
  /** The path of a `toolfence.toml`, or its content. No file is read unless it is named here. */
  readonly config?: string | InlineConfig;
  /** By default the config's ledger, or else the one in the state folder, which the `toolfence` command reads. */
  readonly store?: StoreLocation;
  /** Gets warnings, a line each. By default they go to standard error. */
  readonly log?: (line: string) => void;
}

/** Who is calling, as the host knows it. None of it may come from a model or a tool. */
export interface CallerOptions {
  readonly subject: string;
  readonly tenant?: string;
  readonly groups?: readonly string[];
  readonly assurance?: Assurance;
  readonly intent?: TaskLimits;
  /** When calls start to be refused, in milliseconds since 1970. */
  readonly expiresAt?: number;
}

export interface Question {
  readonly id: string;
  /** What will happen, why it is asked, and the arguments. Plain text. */
  readonly text: string;
  readonly choices: readonly Answer[];
}

export interface SessionOptions extends CallerOptions {
  /** What the user typed, and nothing else: the destinations that it names are vouched for. */
  readonly prompt: string;
  /** The conversation. Give the same id to go on with it, in any process. By default a new one begins. */
  readonly id?: string;
  /** Puts a question to a person. `true` means once, `false` no, and `undefined` leaves it open. */
  readonly approve?: (question: Question) => Answer | boolean | undefined | Promise<Answer | boolean | undefined>;
}

/** What the host knows of a tool. What it leaves out is inferred, and the config wins over both. */
export interface ToolFacts {
  readonly effects?: readonly Effect[];
  /** The arguments that say who or what is acted on. */
  readonly destinations?: Readonly<Record<string, DestinationKind>>;
  /** All of the output, or the fields that no third party can set. */
  readonly trustedOutput?: boolean | readonly string[];
  /** Ask a person about every call. */
  readonly ask?: boolean;
}

export interface Tool<Schema extends InputSchema, Output> extends ToolFacts {
  /** With the name, it makes the `"<server>/<tool>"` of configs, policies and the log. By default `app`. */
  readonly server?: string;
  readonly name: string;
  readonly description?: string;
  readonly input: Schema;
  readonly run: (args: ArgumentsOf<Schema>) => Output | Promise<Output>;
}

/** A tool whose name, argument types, scope and risk stand in a `.clad.toml` with `dispatch = "callback"`. */
export interface ManifestTool<Output> {
  readonly server?: string;
  readonly file: string;
  readonly run: (args: Readonly<Record<string, unknown>>) => Output | Promise<Output>;
}

export interface CallOptions {
  /** A retry with the same key gets the first call's outcome, and never a second run. The result is stored for that. */
  readonly idempotencyKey?: string;
  readonly preconditions?: readonly Precondition[];
}

/** Takes the model's arguments, best as the JSON text that it wrote. It rejects only if the host's own code throws. */
export type GuardedTool<Output> = (args: string | object, options?: CallOptions) => Promise<Outcome<Output>>;

export interface Session {
  readonly id: string;
  wrap<const Schema extends InputSchema, Output>(tool: Tool<Schema, Output>): GuardedTool<Output>;
  wrapManifest<Output>(tool: ManifestTool<Output>): Promise<GuardedTool<Output>>;
  /** For each later message that the user types. */
  addPrompt(prompt: string): Promise<void>;
  /** For text that reaches the model other than from a wrapped tool, such as a retrieved page. Returns it cleaned. */
  addUntrusted(source: string, text: string): Promise<string>;
  /** A sub-agent shares this session's lineage and limits, and can be given only less than it has. */
  delegate(agent: string, intent: TaskLimits): Session;
}

export interface Guard extends Administration {
  session(options: SessionOptions): Promise<Session>;
}

export interface AdapterOptions {
  /** As for a wrapped tool. */
  readonly server?: string;
  /** By the tool's name. */
  readonly tools?: Readonly<Record<string, ToolFacts>>;
  /** Gets the text to show beside the framework's own request for approval. */
  readonly onQuestion?: (question: { readonly callId: string; readonly tool: string; readonly text: string }) => void;
}
