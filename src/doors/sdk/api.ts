import type { Approver, DryRun, Question } from "../../guard/approvals/views.ts";
import type { TaskLimits } from "../../guard/authority.ts";
import type { Precondition } from "../../guard/spend.ts";
import type { Assurance } from "../../kernel/context.ts";
import type { DestinationKind, Effect } from "../../kernel/operation.ts";
import type { Result } from "../../kernel/refusal.ts";
import type { Answer } from "../../ledger/api/records.ts";
import type { HostFacts } from "../../policy/facts.ts";
import type { ArgumentsOf, InputSchema } from "./schema.ts";
import type { Administration, Operator, Outcome, StoreLocation } from "./store.ts";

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
  /** Cedar policies, on top of those that the config names. */
  readonly cedar?: string;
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
  /** For Cedar's `context.facts`, in every call. The config's `facts` declares their types. */
  readonly facts?: HostFacts;
  /** When calls start to be refused, in milliseconds since 1970. */
  readonly expiresAt?: number;
}

/** `true` means once, and `false` no. An answer that names nobody is logged as given by `unnamed`. */
export type Reply = Answer | boolean | (Approver & { readonly answer: Answer | boolean });

export interface SessionOptions extends CallerOptions {
  /** What the user typed, and nothing else: the destinations that it names are vouched for. */
  readonly prompt: string;
  /** The conversation. Give the same id to go on with it, in any process. By default a new one begins. */
  readonly id?: string;
  /** Puts a question to a person. `undefined` leaves it open, to be answered later by its id. */
  readonly approve?: (question: Question) => Reply | undefined | Promise<Reply | undefined>;
}

/** What the host knows of a tool. What it leaves out is inferred, and the config wins over both. */
export interface ToolFacts<Args = never> {
  readonly effects?: readonly Effect[];
  /** The arguments that say who or what is acted on. */
  readonly destinations?: Readonly<Record<string, DestinationKind>>;
  /** All of the output, or the fields that no third party can set. */
  readonly trustedOutput?: boolean | readonly string[];
  /** Ask a person about every call. */
  readonly ask?: boolean;
  /** Looks up facts about one call for Cedar, such as what an order cost. If it throws, the call is refused. */
  facts?(args: Args): HostFacts | Promise<HostFacts>;
}

export interface Tool<Schema extends InputSchema, Output> extends ToolFacts<ArgumentsOf<Schema>> {
  /** With the name, it makes the `"<server>/<tool>"` of configs, policies and the log. By default `app`. */
  readonly server?: string;
  readonly name: string;
  readonly description?: string;
  readonly input: Schema;
  readonly run: (args: ArgumentsOf<Schema>) => Output | Promise<Output>;
}

/** A tool whose name, argument types, scope and risk stand in a `.clad.toml` with `dispatch = "callback"`. */
export interface ManifestTool<Output> extends Pick<ToolFacts<Readonly<Record<string, unknown>>>, "facts"> {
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

export type WrappedTool<Output> = GuardedTool<Output> & {
  /** What would become of a call. It asks, runs, counts and records nothing. */
  dryRun(args: string | object): Promise<DryRun>;
};

export interface Session {
  readonly id: string;
  wrap<const Schema extends InputSchema, Output>(tool: Tool<Schema, Output>): WrappedTool<Output>;
  wrapManifest<Output>(tool: ManifestTool<Output>): Promise<WrappedTool<Output>>;
  /** For each later message that the user types. */
  addPrompt(prompt: string): Promise<void>;
  /**
   * For a value that the host knows to be right, such as the customer's own account. It counts as if the user had
   * typed it. A number of under six digits counts only on `server`, by default `app`.
   */
  vouch(kind: Exclude<DestinationKind, "path">, value: string, server?: string): Promise<void>;
  /** For text that reaches the model other than from a wrapped tool, such as a retrieved page. Returns it cleaned. */
  addUntrusted(source: string, text: string): Promise<string>;
  /** A sub-agent shares this session's lineage and limits, and can be given only less than it has. */
  delegate(agent: string, intent: TaskLimits): Session;
}

export interface Guard extends Administration {
  session(options: SessionOptions): Promise<Session>;
  /** The questions that wait for an answer, oldest first, whichever process asked them. */
  questions(tenant?: string): Promise<Question[]>;
  /** A question is kept for a day after it has ended. */
  question(id: string, tenant?: string): Promise<Question | undefined>;
  /** The first answer wins. After a yes, the identical call runs once, in the session that asked. */
  answer(id: string, answer: Answer | boolean, approver: Approver & Operator): Promise<Result<Question>>;
}

export interface AdapterOptions {
  /** As for a wrapped tool. */
  readonly server?: string;
  /** By the tool's name. */
  readonly tools?: Readonly<Record<string, ToolFacts>>;
}

/** For frameworks that have their own way to pause for an approval. */
export interface ApprovalOptions extends AdapterOptions {
  /** Gets each question, to show beside the framework's own request for approval. */
  readonly onQuestion?: (question: Question & { readonly callId: string }) => void;
  /** Who gave the answers that this request resumes with. */
  readonly approver?: Approver;
}
