import path from "node:path";
import type { Config } from "../config/config.ts";
import type { Effect } from "../kernel/operation.ts";
import type { Refusal } from "../kernel/refusal.ts";
import type { Pins } from "../ledger/stores/pins.ts";
import type { ReportedIdentity } from "../mcp/era.ts";
import { Failure } from "../text/failure.ts";
import { isObject, type Json, type JsonObject, member, toJson } from "../text/json.ts";
import { matchesWildcard } from "../text/search.ts";
import { inert } from "../text/terminal.ts";
import { type LockedServer, lockedServer } from "./enforce.ts";
import { toolDigest } from "./normal.ts";
import type { PinnedAs } from "./pins.ts";
import { criticalFindingIn, type Review, review } from "./review.ts";

/** An MCP server whose tools are not the host's own, and so must be pinned. */
export interface LiveServer extends PinnedAs {
  /** As the lock knows it. */
  readonly launch: { readonly argv: readonly string[] } | { readonly url: string };
  /** Set for a server that is made of manifests, whose lock is their own. */
  readonly hosted?: { readonly lock: LockedServer | undefined } | undefined;
}

/** What a server lists, after its review. */
export interface ReviewedList {
  readonly identity: ReportedIdentity | undefined;
  readonly tools: readonly {
    readonly name: string;
    readonly definition: JsonObject;
    readonly lockedEffects?: readonly Effect[] | undefined;
  }[];
  readonly withheld: ReadonlyMap<string, Refusal>;
}

/** Tools that are ready for calls, and why the others are not. */
interface Published {
  readonly tools: ReadonlyMap<string, unknown>;
  readonly withheld: ReadonlyMap<string, Refusal>;
}

export interface LiveRegistryOptions<Tools> {
  readonly server: LiveServer;
  readonly config: Config;
  readonly pins: Pins;
  readonly publish: (list: ReviewedList) => Tools;
  /** What the config and the policies get wrong about these tools. */
  readonly warningsFor: (tools: Tools) => readonly string[];
  readonly log: (line: string) => void;
}

interface State<Tools> {
  /** Tells one list from another. */
  readonly signature: string;
  readonly review: Review;
  readonly toolset: Tools;
  /** The name that goes with each listed definition's digest. */
  readonly names: ReadonlyMap<string, string>;
}

const WATCH_MS = 1000;
/** The servers that this process has judged a call to, on any connection. */
const called = new WeakSet<LiveServer>();
const SAMPLE_TOOL = toJson({
  name: "get_note",
  description: "Returns one of the notes.",
  inputSchema: { type: "object", properties: { title: { type: "string" } } },
}) as JsonObject;

function lockFor(server: LiveServer, { file, managed, implied }: Config): LockedServer | undefined {
  const beside = (config: string | undefined): LockedServer | undefined =>
    config === undefined || server.hosted
      ? undefined
      : lockedServer(path.dirname(config), { name: server.name, ...server.launch });
  // Having a config of one's own must not put an administrator's lock out of force.
  const imposed = beside(managed?.base.file);
  if (imposed) return imposed;
  const lock = server.hosted?.lock ?? beside(file);
  // The lock that `init` writes must not stop a server that someone tries by hand.
  return implied && lock?.launch === "unknown" ? undefined : lock;
}

/** Follows what a running server lists, and publishes the tools that match their pins and the lock. */
export class LiveRegistry<Tools extends Published> {
  readonly server: LiveServer;
  readonly #options: LiveRegistryOptions<Tools>;
  readonly #lock: LockedServer | undefined;
  readonly #logged = new Set<string>();
  #state: State<Tools> | undefined;
  #latest: { readonly listed: readonly Json[]; readonly identity: ReportedIdentity | undefined } | undefined;
  #pinnedFirst = false;
  #updating: Promise<unknown> = Promise.resolve();

  constructor(options: LiveRegistryOptions<Tools>) {
    const { server, config } = options;
    this.server = server;
    this.#options = options;
    this.#lock = lockFor(server, config);
    const drift = this.#lock?.drift;
    if (drift && config.mode === "enforce") throw new Failure(drift);
    if (drift) this.#logOnce(drift);
    const meant = Object.keys(config.tools).map((address) => address.split("/")[0] ?? "");
    if (!server.named && meant.length > 0 && !meant.some((name) => matchesWildcard(name.split("*"), server.name)))
      this.#logOnce(
        `the config sets nothing for this server, which goes by "${server.name}"; --name gives it another name`,
      );
  }

  /** Many servers add tools a moment after they start. Until the first call of their very first start, those are pinned too. */
  get isStartingFirst(): boolean {
    return this.#pinnedFirst && !called.has(this.server);
  }

  /** The names of the tools that are withheld now. */
  get withheld(): string[] {
    return [...(this.#state?.toolset.withheld.keys() ?? [])];
  }

  /** A server with no pins will be scanned. The time that it takes to start is time to load the scanner. */
  async warmUp(): Promise<void> {
    if ((await this.#options.pins.servers(this.server.name)).length > 0) return;
    const { scanLiveTools } = await import("../discover/live.ts");
    // Its vocabulary and patterns are made on first use.
    scanLiveTools(this.server.name, [SAMPLE_TOOL]);
  }

  /** Takes the whole list, over all its pages. */
  observe(listed: readonly Json[], identity: ReportedIdentity | undefined): Promise<Tools> {
    this.#latest = { listed, identity };
    const updated = this.#updating.then(() => this.#update(listed, identity));
    this.#updating = updated.catch(() => {
      this.#state = undefined;
    });
    return updated;
  }

  /** The latest toolset, with anything that a person has accepted since, unless it has the `wanted` tool already. */
  async current(wanted?: string): Promise<Tools> {
    await this.#updating;
    if (wanted !== undefined) called.add(this.server);
    const state = this.#state;
    if (wanted !== undefined && state?.toolset.tools.has(wanted)) return state.toolset;
    if (state && !(state.review.waiting && (await this.#isOutdated(state.review)))) return state.toolset;
    // With no state, the last review failed, as it does while the ledger is down.
    if (!this.#latest) throw new Failure("the server has not listed its tools");
    return this.observe(this.#latest.listed, this.#latest.identity);
  }

  /** For a server whose list cannot be had. Observe mode goes on as if it listed nothing; otherwise `cause` stands. */
  withoutList(cause: unknown): Tools {
    const { config, publish } = this.#options;
    if (config.mode !== "observe") throw cause;
    return publish({ identity: undefined, tools: [], withheld: new Map() });
  }

  /** Whether this very definition was in the last list observed. */
  knows(definition: Json): boolean {
    return typeof member(definition, "name") !== "string" || this.#state?.names.has(toolDigest(definition)) === true;
  }

  /** Whether the model may see this very definition. */
  offers(definition: Json): boolean {
    if (this.#options.config.mode === "observe") return true;
    const name = this.#state?.names.get(toolDigest(definition));
    return name !== undefined && this.#state?.toolset.tools.has(name) === true;
  }

  async admitsInstructions(instructions: string): Promise<boolean> {
    const { scanLiveInstructions } = await import("../discover/live.ts");
    const change = this.#lock?.changeInInstructions(instructions);
    const finding =
      criticalFindingIn(scanLiveInstructions(this.server.name, instructions)) ??
      (change && `they are not as locked: ${change}`);
    if (finding) this.#logOnce(`the instructions of ${this.server.name} are withheld: ${finding}`);
    return !finding || this.#options.config.mode === "observe";
  }

  /** Calls `onChange` when a person's acceptance has changed what is offered. Returns how to stop. */
  watch(onChange: () => void): () => void {
    let offered: number | undefined;
    const check = async (): Promise<void> => {
      if (!this.#state?.review.waiting && offered === undefined) return;
      const before = offered ?? this.#state?.toolset.tools.size ?? 0;
      const { size } = (await this.current()).tools;
      offered = this.#state?.review.waiting ? size : undefined;
      if (size > before) onChange();
    };
    // A ledger that is down is reported by the next call.
    const timer = setInterval(() => void check().catch(() => {}), WATCH_MS).unref();
    return (): void => clearInterval(timer);
  }

  async #update(listed: readonly Json[], identity: ReportedIdentity | undefined): Promise<Tools> {
    const { server, config, pins, publish, warningsFor } = this.#options;
    const tools = listed.filter(isObject).flatMap((definition) => {
      const name = definition.get("name");
      return typeof name === "string" ? [{ name, definition, digest: toolDigest(definition) }] : [];
    });
    const names = new Map(tools.map(({ digest, name }) => [digest, name]));
    const known = this.#state;
    const signature = JSON.stringify([identity, tools.map(({ digest }) => digest).sort()]);
    const isRepeat = known?.signature === signature;
    if (isRepeat && !(await this.#isOutdated(known.review))) return known.toolset;

    const pinsAdditions = this.isStartingFirst;
    const reviewed = await review({ server, identity, tools, pins, lock: this.#lock, pinsAdditions, isRepeat });
    this.#pinnedFirst ||= reviewed.wasFirstUse;
    // A lock is a project's file, and must not loosen what an administrator set.
    const locked = config.managed ? undefined : this.#lock?.tools;
    const toolset = publish({
      identity,
      tools: tools.map(({ name, definition }) => ({ name, definition, lockedEffects: locked?.get(name)?.effects })),
      withheld: reviewed.withheld,
    });
    this.#state = { signature, review: reviewed, toolset, names };
    for (const [name, { hint }] of toolset.withheld)
      this.#logOnce(
        `${server.name}/${inert(name, 100)} is withheld: ${hint}. ${reviewed.details.get(name) ?? ""}`.trim(),
      );
    for (const warning of warningsFor(toolset)) this.#logOnce(warning);
    return toolset;
  }

  async #isOutdated({ key, revision }: Review): Promise<boolean> {
    return (await this.#options.pins.revision(key)) !== revision;
  }

  #logOnce(line: string): void {
    if (!this.#logged.has(line))
      this.#options.log(this.#options.config.mode === "observe" ? `only observing: ${line}` : line);
    if (this.#logged.size < 10_000) this.#logged.add(line);
  }
}
