import path from "node:path";
import { type Contract, compileContract } from "../../contract/contract.ts";
import { destinationOf } from "../../effects/destinations/normal-form.ts";
import { textOfLeaf } from "../../effects/tools/operations.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import type { Destination, DestinationKind, Effect } from "../../kernel/operation.ts";
import { accept, type Result, refuse } from "../../kernel/refusal.ts";
import { defineTool as seal, serverIdentity, type ToolDefinition } from "../../kernel/registry.ts";
import type { Resource } from "../../kernel/scope.ts";
import { forEachLeaf, type Json, type JsonObject, member, pointerTo, toJson } from "../../text/json.ts";
import { definitionOf, type InputSchema } from "./schema.ts";

export interface ToolDescription {
  readonly server: string;
  readonly name: string;
  readonly description?: string;
  /** Names the code behind the tool, such as a release or an image digest. Authorizations are bound to it. */
  readonly implementation?: string;
  readonly input: InputSchema;
  readonly effects: readonly Effect[];
  /** The arguments that say who or what is acted on. Every value in or under one is a resource. */
  readonly destinations: Readonly<Record<string, DestinationKind>>;
}

/** A resource in the normal form in which those of a request are derived. A path is made absolute and free of links. */
export function resource(kind: DestinationKind, written: string): Resource {
  const normal = destinationOf(kind, written, "");
  if (normal.kind !== "path") return { kind: normal.kind, value: normal.value };
  // Joined as text: tidying `link/..` away first would name another place than the system opens.
  const absolute = path.isAbsolute(normal.value) ? normal.value : process.cwd() + path.sep + normal.value;
  return { kind: "path", value: realPath(absolute) };
}

function destinationsIn(args: JsonObject, named: readonly [string, DestinationKind][]): Destination[] {
  const found: Destination[] = [];
  for (const [key, kind] of named) {
    const collect = (leaf: Json, field: string): void => {
      const text = textOfLeaf(leaf);
      if (text !== undefined) found.push({ ...resource(kind, text), field });
    };
    forEachLeaf(args.get(key) ?? null, collect, pointerTo("", key));
  }
  return found;
}

/** The check of a tool's arguments, if its schema can be enforced and declares each of its destinations. */
export function contractOf(definition: JsonObject, destinations: object): Result<Contract> {
  const schema = definition.get("inputSchema") ?? null;
  const undeclared = Object.keys(destinations).find((key) => member(schema, "properties", key) === undefined);
  if (undeclared === undefined) return compileContract(schema);
  const hint = `its destination ${undeclared} is not one of the schema's properties`;
  return refuse("registry", "TOOL_INVALID", hint, pointerTo("", undeclared));
}

/** Nothing is inferred: the tool has the effects and destinations that are stated. */
export function defineTool(tool: ToolDescription): Result<ToolDefinition> {
  const { server, name, implementation = "" } = tool;
  const effects = [...tool.effects];
  const named = Object.entries(tool.destinations);
  const definition = definitionOf(name, tool.description, tool.input);
  const contract = contractOf(definition, tool.destinations);
  if (!contract.ok) return contract;
  return seal({
    server,
    identity: serverIdentity([implementation]),
    name,
    definition: [definition, toJson(named)],
    effects,
    validate: (args) => contract.value.check(args),
    operations: (args) => accept([{ effects, destinations: destinationsIn(args, named) }]),
  });
}
