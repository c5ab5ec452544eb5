import path from "node:path";
import type { Config } from "../config/config.ts";
import type { Role } from "../kernel/boundary.ts";
import { serverIdentity } from "../kernel/registry.ts";
import type { Pins } from "../ledger/api/pins.ts";
import type { ReportedIdentity } from "../mcp/era.ts";
import type { PolicySet } from "../policy/policy-set.ts";
import { type LockedServer, lockedServer } from "../registry/enforce.ts";
import { toolDigest } from "../registry/normal.ts";
import type { PinnedAs } from "../registry/pins.ts";
import { gravestIn, type Review, review } from "../registry/review.ts";
import { Failure } from "../text/failure.ts";
import { isObject, type Json, type JsonObject, toJson } from "../text/json.ts";
import { matchesWildcard } from "../text/search.ts";
import { inert } from "../text/terminal.ts";
import { configWarnings } from "./config-warnings.ts";
import { Workspace } from "./paths/workspace.ts";
import { profileFor, type ToolContext, type ToolSource } from "./tool.ts";
import { Toolset } from "./toolset.ts";

/** An MCP server whose tools are not the host's own, and so must be pinned. */
export interface LiveServer extends PinnedAs {
  /** As the lock knows it. */
  readonly launch: { readonly argv: readonly string[] } | { readonly url: string };
  readonly hosted?: HostedTools | undefined;
}

/** For a server made of manifests: what they say of each tool, and what the lock says of them. */
interface HostedTools {
  readonly tools: ReadonlyMap<string, ToolSource>;
  readonly lock: LockedServer | undefined;
}

export interface RegistryOptions {
  readonly server: LiveServer;
  readonly config: Config;
  readonly policies: Pick<PolicySet, "problemsWith"> & Partial<Pick<PolicySet, "own">>;
  readonly role: Role<"registry">;
  readonly pins: Pins;
  readonly log: (line: string) => void;
}

interface State {
  readonly listed: readonly Json[];
  readonly identity: ReportedIdentity | undefined;
  readonly review: Review;
  readonly toolset: Toolset;
  /** The name that goes with each listed definition's digest. */
  readonly names: ReadonlyMap<string, string>;
}

const WATCH_MS = 1000;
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

/** Turns what a server lists into toolsets of what may be used. */
export class Registry {
  readonly server: LiveServer;
  readonly #options: RegistryOptions;
  readonly #workspace: Workspace;
  readonly #lock: LockedServer | undefined;
  readonly #told = new Set<string>();
  #state: State | undefined;
  #updating: Promise<unknown> = Promise.resolve();

  constructor(options: RegistryOptions) {
    const { server, config } = options;
    this.server = server;
    this.#options = options;
    this.#workspace = new Workspace(config, {
      folder: server.folder,
      command: "argv" in server.launch ? server.launch.argv : [],
    });
    this.#lock = lockFor(server, config);
    const drift = this.#lock?.drift;
    if (drift && config.mode === "enforce") throw new Failure(drift);
    if (drift) this.#tell(drift);
    const meant = Object.keys(config.tools).map((address) => address.split("/")[0] ?? "");
    if (!server.named && meant.length > 0 && !meant.some((name) => matchesWildcard(name.split("*"), server.name)))
      this.#tell(
        `the config sets nothing for this server, which goes by "${server.name}"; --name gives it another name`,
      );
  }

  /** A server with no pins will be scanned. The time that it takes to start is time to load the scanner. */
  async warmUp(): Promise<void> {
    if ((await this.#options.pins.servers(this.server.name)).length > 0) return;
    const { scanLiveTools } = await import("../discover/live.ts");
    // Its vocabulary and patterns are made on first use.
    scanLiveTools(this.server.name, [SAMPLE_TOOL]);
  }

  /** Takes the whole list, over all its pages. */
  observe(listed: readonly Json[], identity: ReportedIdentity | undefined): Promise<Toolset> {
    const updated = this.#updating.then(() => this.#update(listed, identity));
    this.#updating = updated.catch(() => {
      this.#state = undefined;
    });
    return updated;
  }

  /** The latest toolset, with anything that a person has accepted since, unless it has the `wanted` tool already. */
  async current(wanted?: string): Promise<Toolset> {
    await this.#updating;
    const state = this.#state;
    if (!state) throw new Failure("the server's tools could not be pinned");
    const { key, revision, waiting } = state.review;
    if (wanted !== undefined && state.toolset.tools.has(wanted)) return state.toolset;
    if (!waiting || (await this.#options.pins.revision(key)) === revision) return state.toolset;
    const latest = this.#state ?? state;
    return this.observe(latest.listed, latest.identity);
  }

  /** For a server whose list cannot be had. Observe mode goes on as if it listed nothing; otherwise `cause` stands. */
  withoutList(cause: unknown): Toolset {
    const { config, role } = this.#options;
    if (config.mode !== "observe") throw cause;
    return new Toolset(role, this.#home(undefined), []);
  }

  /** Whether this very definition was in the last list observed. */
  knows(definition: Json): boolean {
    return (
      !isObject(definition) ||
      typeof definition.get("name") !== "string" ||
      this.#state?.names.has(toolDigest(definition)) === true
    );
  }

  /** Whether the model may see this very definition. */
  offers(definition: Json): boolean {
    const name = isObject(definition) ? this.#state?.names.get(toolDigest(definition)) : undefined;
    return (
      this.#options.config.mode === "observe" || (name !== undefined && this.#state?.toolset.tools.has(name) === true)
    );
  }

  async admitsInstructions(instructions: string): Promise<boolean> {
    const { scanLiveInstructions } = await import("../discover/live.ts");
    const change = this.#lock?.changeInInstructions(instructions);
    const finding =
      gravestIn(scanLiveInstructions(this.server.name, instructions)) ??
      (change && `they are not as locked: ${change}`);
    if (finding) this.#tell(`the instructions of ${this.server.name} are withheld: ${finding}`);
    return !finding || this.#options.config.mode === "observe";
  }

  /** Calls `onChange` when a person's acceptance has changed what is offered. Returns how to stop. */
  watch(onChange: () => void): () => void {
    let offered: number | undefined;
    const look = async (): Promise<void> => {
      if (!this.#state?.review.waiting && offered === undefined) return;
      const before = offered ?? this.#state?.toolset.tools.size ?? 0;
      const { size } = (await this.current()).tools;
      offered = this.#state?.review.waiting ? size : undefined;
      if (size > before) onChange();
    };
    // A ledger that is down is reported by the next call.
    const timer = setInterval(() => void look().catch(() => {}), WATCH_MS).unref();
    return (): void => clearInterval(timer);
  }

  async #update(listed: readonly Json[], identity: ReportedIdentity | undefined): Promise<Toolset> {
    const { server, config, role, pins, policies } = this.#options;
    const tools = listed.flatMap((definition) => {
      const name = isObject(definition) && definition.get("name");
      return isObject(definition) && typeof name === "string"
        ? [{ name, definition, digest: toolDigest(definition) }]
        : [];
    });
    const names = new Map(tools.map(({ digest, name }) => [digest, name]));
    const known = this.#state;
    const same =
      known?.listed.length === listed.length &&
      known.names.size === names.size &&
      [...names.keys()].every((digest) => known.names.has(digest));
    if (
      same &&
      JSON.stringify(known.identity) === JSON.stringify(identity) &&
      (await pins.revision(known.review.key)) === known.review.revision
    )
      return known.toolset;

    const reviewed = await review({ server, identity, tools, pins, lock: this.#lock });
    const toolset = new Toolset(
      role,
      this.#home(identity),
      tools.map((tool) => server.hosted?.tools.get(tool.name) ?? this.#withLockedEffects(tool)),
      reviewed.withheld,
    );
    this.#state = { listed, identity, review: reviewed, toolset, names };
    for (const [name, { hint }] of toolset.withheld)
      this.#tell(`${server.name}/${inert(name, 100)} is withheld: ${hint}. ${reviewed.details.get(name) ?? ""}`.trim());
    for (const { policy } of toolset.tools.values())
      for (const problem of policies.problemsWith(policy)) this.#tell(problem);
    for (const warning of configWarnings(config, policies.own ?? [], toolset)) this.#tell(warning);
    return toolset;
  }

  #home(identity: ReportedIdentity | undefined): ToolContext {
    const { config, server } = this.#options;
    return {
      config,
      server: server.name,
      identity: serverIdentity(server.command, identity),
      workspace: this.#workspace,
    };
  }

  /** The effects that were reviewed hold, even where inference has since changed its mind. */
  #withLockedEffects({ name, definition }: ToolSource): ToolSource {
    // A lock is a project's file, and must not loosen what an administrator set.
    const effects = this.#options.config.managed ? undefined : this.#lock?.tools.get(name)?.effects;
    const differs = effects && String(effects) !== String(profileFor(definition, {}, this.server.name).effects);
    return { name, definition, settings: differs ? { effects: [...effects] } : undefined };
  }

  #tell(line: string): void {
    if (!this.#told.has(line))
      this.#options.log(this.#options.config.mode === "observe" ? `only observing: ${line}` : line);
    if (this.#told.size < 10_000) this.#told.add(line);
  }
}
