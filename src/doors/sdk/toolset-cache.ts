import * as z from "zod";
import { settingsSchema, type ToolConfig } from "../../config/schema.ts";
import type { GuardCore } from "../../guard/guard.ts";
import {
  configWarnings,
  DEFAULT_SERVER,
  type KnownTools,
  rulesForOtherServers,
} from "../../guard/tools/config-warnings.ts";
import type { ToolSource } from "../../guard/tools/tool.ts";
import type { Toolset } from "../../guard/tools/toolset.ts";
import { DESTINATION_KINDS } from "../../kernel/operation.ts";
import { claudeCode } from "../../knowledge/hosts/claude-code.ts";
import { Failure } from "../../text/failure.ts";
import { canonical } from "../../text/json.ts";
import { Recent } from "../../text/recent.ts";
import type { ToolFacts } from "./api.ts";
import { contractOf } from "./define-tool.ts";
import { definitionOf } from "./schema.ts";

export interface DescribedTool extends ToolFacts {
  readonly server?: string | undefined;
  readonly name: string;
  readonly description?: string | undefined;
  readonly input: object;
  /** Set if the schema is an MCP server's, which the host cannot mend. */
  readonly fromServer?: boolean;
}

const MOST_KEPT = 2000;

const settingsOf = ({ effects, destinations = {}, trustedOutput, ask }: ToolFacts): ToolConfig => ({
  effects: effects?.slice(),
  args: Object.fromEntries(Object.entries(destinations).map(([key, destination]) => [key, { destination }])),
  trusted_output: typeof trustedOutput === "object" ? [...trustedOutput] : trustedOutput,
  ask,
});

/** A tool is wrapped anew for each session, but its schema and policies are compiled once. */
export class ToolsetCache {
  readonly #guard: GuardCore;
  readonly #kept = new Recent<Toolset>(MOST_KEPT);
  readonly #log: (line: string) => void;
  readonly #logged = new Set<string>();
  /** Every tool that any session has wrapped. It is replaced when it changes, so that the rules are checked again. */
  #known: KnownTools = { schemas: new Map(), isComplete: false };
  #checked: KnownTools | undefined;

  constructor(guard: GuardCore, log: (line: string) => void) {
    this.#guard = guard;
    this.#log = log;
  }

  compile(source: ToolSource, server = DEFAULT_SERVER): Toolset {
    const schemas = new Map(this.#known.schemas).set(`${server}/${source.name}`, source.definition.get("inputSchema"));
    this.#known = { schemas, isComplete: false };
    return this.#guard.toolset({ server, folder: process.cwd(), tools: [source], known: () => this.#knownNow() });
  }

  /** The guard asks when it judges a call. By then the host has wrapped its tools, so a rule that fits none is reported. */
  #knownNow(): KnownTools {
    if (this.#checked === this.#known) return this.#known;
    this.#checked = this.#known;
    const { config, policies } = this.#guard;
    const servers = Array.from(this.#known.schemas.keys(), (address) => address.split("/")[0] ?? "");
    const warnings = configWarnings(config, policies.own, this.#known);
    // A rule with a misspelt server has a better warning of its own.
    const strays = warnings.length > 0 ? [] : rulesForOtherServers(config, policies.own, [...servers, claudeCode.id]);
    for (const text of [...warnings.map(({ text }) => text), ...strays]) {
      if (!this.#logged.has(text)) this.#log(text);
      this.#logged.add(text);
    }
    return this.#known;
  }

  of(tool: DescribedTool): Toolset {
    const { server = DEFAULT_SERVER, name, fromServer } = tool;
    const definition = definitionOf(name, tool.description, tool.input);
    const settings = settingsOf(tool);
    const key = JSON.stringify([server, settings, fromServer, process.cwd()]) + canonical(definition);
    return this.#kept.obtain(key, () => {
      const fault = (cause: string): Failure => new Failure(`the tool ${name} cannot be guarded: ${cause}`);
      const destinations = tool.destinations ?? {};
      if (Object.values(destinations).some((kind) => typeof kind === "string" && !DESTINATION_KINDS.includes(kind)))
        throw fault(`a destination is one of ${DESTINATION_KINDS.join(", ")}`);
      const checked = settingsSchema.safeParse({ tools: { [`${server}/${name}`]: settings } });
      if (!checked.success) throw fault(z.prettifyError(checked.error));
      // A host's mistake is better found when it wraps the tool than when the model calls it.
      const toolset = this.compile({ name, definition, settings, fromServer }, server);
      const found = toolset.find(name);
      const contract = found.ok ? contractOf(definition, destinations) : found;
      if (contract.ok || (fromServer && contract.refusal.code === "SCHEMA_INVALID")) return toolset;
      throw fault(contract.refusal.hint);
    });
  }
}
