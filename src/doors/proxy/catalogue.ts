import type { GuardSession } from "../../guard/session.ts";
import type { ServerTools } from "../../guard/tools/server-tools.ts";
import type { Toolset } from "../../guard/tools/toolset.ts";
import { eraMeta, type ReportedIdentity, reportedIdentity } from "../../mcp/era.ts";
import { listTools } from "../../mcp/list-tools.ts";
import type { Requester } from "../../mcp/requester.ts";
import { Failure } from "../../text/failure.ts";
import { isArray, isObject, type Json, JsonNumber, type JsonObject, member, withMember } from "../../text/json.ts";

/** A modern server need not announce changes, so its list is read again, but not for every call of a burst. */
const LEAST_KEEP_MS = 2000;
const ATTEMPTS = 4;

/** Keeps the registry up to date with all that a server lists, whether or not the client has asked. */
export class Catalogue {
  #registry: ServerTools;
  readonly #server: Requester;
  #identity: ReportedIdentity | undefined;
  #listed: readonly Json[] = [];
  /** Of the last listing, for its era. */
  #meta: JsonObject | undefined;
  #freshUntil = 0;
  #changes = 0;
  #refreshing: Promise<void> | undefined;

  constructor(registry: ServerTools, server: Requester) {
    this.#registry = registry;
    this.#server = server;
  }

  /** Counts the server's `list_changed` notifications, so that a list requested before the latest is not taken for current. */
  get changes(): number {
    return this.#changes;
  }

  get server(): ServerTools["server"] {
    return this.#registry.server;
  }

  use(registry: ServerTools): void {
    if (registry !== this.#registry) this.invalidate();
    this.#registry = registry;
  }

  invalidate(): void {
    this.#changes++;
    this.#freshUntil = 0;
  }

  /** The server says that its tools have changed. On its first start they are read at once, while they can be pinned. */
  noteChange(): void {
    this.invalidate();
    // A list that cannot be had is reported by the next call.
    if (this.#registry.isStartingFirst) this.toolset(this.#meta && new Map([["_meta", this.#meta]])).catch(() => {});
  }

  /** Notes who the server says it is, and leaves out instructions that the registry will not pass on. */
  async greet(result: Json): Promise<Json> {
    const identity = reportedIdentity(result);
    if (identity && JSON.stringify(identity) !== JSON.stringify(this.#identity)) {
      this.#identity = identity;
      this.invalidate();
    }
    const instructions = member(result, "instructions");
    if (
      !isObject(result) ||
      typeof instructions !== "string" ||
      (await this.#registry.admitsInstructions(instructions))
    )
      return result;
    return new Map([...result].filter(([key]) => key.toLowerCase() !== "instructions"));
  }

  /** The toolset to judge a request by. `params` are that request's, for their era. */
  async toolset(params: JsonObject | undefined, tool?: string): Promise<Toolset> {
    try {
      if (performance.now() >= this.#freshUntil) {
        this.#refreshing ??= this.#refresh(eraMeta(params)).finally(() => {
          this.#refreshing = undefined;
        });
        await this.#refreshing;
      }
      return await this.#registry.current(tool);
    } catch (error) {
      // A list that could not be pinned must be read again.
      this.invalidate();
      return this.#registry.withoutList(error);
    }
  }

  /**
   * A page of the client's own listing, less the tools that are withheld or that the caller can never use.
   * `changes` is the count when it was asked for.
   */
  async filter(session: GuardSession, params: JsonObject | undefined, page: Json, changes: number): Promise<Json> {
    const tools = member(page, "tools");
    if (!isObject(page) || !isArray(tools)) throw new Failure("the answer to tools/list holds no list of tools");
    const whole = member(params, "cursor") === undefined && typeof page.get("nextCursor") !== "string";
    if (whole && changes === this.#changes) await this.#adopt(tools, page, eraMeta(params), changes);
    let toolset = await this.toolset(params);
    if (!tools.every((tool) => this.#registry.knows(tool))) {
      // The server told the client something else than it told us. What the model would read is what counts.
      this.invalidate();
      await this.toolset(params);
      const names = new Set(tools.map((tool) => member(tool, "name")));
      this.#listed = [...this.#listed.filter((tool) => !names.has(member(tool, "name"))), ...tools];
      toolset = await this.#registry.observe(this.#listed, this.#identity);
    }
    const usable = await session.usableTools(toolset);
    const isForbidden = (name: string): boolean => toolset.tools.has(name) && !usable.has(name);
    const tidy = new Map([...page].filter(([key]) => key === "tools" || key.toUpperCase() !== "TOOLS"));
    return withMember(
      tidy,
      "tools",
      tools.filter((tool) => this.#registry.offers(tool) && !isForbidden(String(member(tool, "name")))),
    );
  }

  async #refresh(meta: JsonObject | undefined): Promise<void> {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const changes = this.#changes;
      const { tools, lastPage } = await listTools((method, params) => this.#server.request(method, params), meta);
      await this.#adopt(tools, lastPage, meta, changes);
      if (changes === this.#changes) return;
    }
    throw new Failure("its tools keep changing");
  }

  async #adopt(tools: readonly Json[], page: Json, meta: JsonObject | undefined, changes: number): Promise<void> {
    this.#identity = reportedIdentity(page) ?? this.#identity;
    this.#listed = tools;
    this.#meta = meta;
    await this.#registry.observe(tools, this.#identity);
    const ttl = member(page, "ttlMs");
    const keeps = meta ? Math.max(LEAST_KEEP_MS, ttl instanceof JsonNumber ? ttl.value : 0) : Number.POSITIVE_INFINITY;
    if (changes === this.#changes) this.#freshUntil = performance.now() + keeps;
  }
}
