import * as z from "zod";
import { settingsSchema, type ToolConfig } from "../../config/schema.ts";
import { compileContract } from "../../contract/contract.ts";
import type { GuardCore } from "../../guard/guard.ts";
import type { ToolSource } from "../../guard/tool.ts";
import type { Toolset } from "../../guard/toolset.ts";
import { DESTINATION_KINDS } from "../../kernel/operation.ts";
import { Failure } from "../../text/failure.ts";
import { canonical, type JsonObject, member } from "../../text/json.ts";
import type { ToolFacts } from "./api.ts";
import { definitionOf } from "./schema.ts";

export interface DescribedTool extends ToolFacts {
  readonly server?: string | undefined;
  readonly name: string;
  readonly description?: string | undefined;
  readonly input: object;
}

const DEFAULT_SERVER = "app";
const MOST_KEPT = 2000;

const settingsOf = ({ effects, destinations = {}, trustedOutput, ask }: ToolFacts): ToolConfig => ({
  // Any iterable will do, but one name in place of a list is left for the schema to refuse.
  effects: typeof effects === "string" ? effects : effects && [...effects],
  args: Object.fromEntries(Object.entries(destinations).map(([key, destination]) => [key, { destination }])),
  trusted_output: typeof trustedOutput === "object" ? [...trustedOutput] : trustedOutput,
  ask,
});

/** A host's mistake is better found when it wraps the tool than when the model calls it. */
function faultIn(
  toolset: Toolset,
  definition: JsonObject,
  { name, destinations = {} }: DescribedTool,
): string | undefined {
  const [found, schema] = [toolset.find(name), definition.get("inputSchema") ?? null];
  const contract = found.ok ? compileContract(schema) : found;
  if (!contract.ok) return contract.refusal.hint;
  const undeclared = Object.keys(destinations).find((key) => member(schema, "properties", key) === undefined);
  return undeclared && `its destination ${undeclared} is not one of the schema's properties`;
}

/** A tool is wrapped anew for each session, but its schema and policies are compiled once. */
export class ToolsetCache {
  readonly #guard: GuardCore;
  readonly #kept = new Map<string, Toolset>();

  constructor(guard: GuardCore) {
    this.#guard = guard;
  }

  fresh(source: ToolSource, server = DEFAULT_SERVER): Toolset {
    return this.#guard.toolset({ server, folder: process.cwd(), tools: [source] });
  }

  of(tool: DescribedTool): Toolset {
    const { server = DEFAULT_SERVER, name } = tool;
    const [definition, settings, folder] = [
      definitionOf(name, tool.description, tool.input),
      settingsOf(tool),
      process.cwd(),
    ];
    const key = JSON.stringify([server, settings, folder]) + canonical(definition);
    const known = this.#kept.get(key);
    if (known) return known;
    if (
      Object.values(tool.destinations ?? {}).some(
        (kind) => typeof kind === "string" && !DESTINATION_KINDS.includes(kind),
      )
    )
      throw new Failure(`the tool ${name} cannot be guarded: a destination is one of ${DESTINATION_KINDS.join(", ")}`);
    const checked = settingsSchema.safeParse({ tools: { [`${server}/${name}`]: settings } });
    if (!checked.success) throw new Failure(`the tool ${name} cannot be guarded:\n${z.prettifyError(checked.error)}`);
    const toolset = this.fresh({ name, definition, settings }, server);
    const fault = faultIn(toolset, definition, tool);
    if (fault) throw new Failure(`the tool ${name} cannot be guarded: ${fault}`);
    if (this.#kept.size >= MOST_KEPT) this.#kept.clear();
    this.#kept.set(key, toolset);
    return toolset;
  }
}
