import { mixedScripts, skeleton } from "../text/confusables.ts";
import { digest } from "../text/digest.ts";
import { canonical, type Json, type JsonObject } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import { checkRole, type HostBoundary, type Role } from "./boundary.ts";
import type { Effect, Operation } from "./operation.ts";
import { accept, type Refusal, type Result, refuse } from "./refusal.ts";
import { areEffects, effectSet } from "./scope.ts";
import { assertStageKey, forged, isName, isNonNullObject } from "./seal.ts";

const KEY: unique symbol = Symbol();

/** Identifies a server's implementation: how it is started or reached, and the name and version that it reports. */
export const serverIdentity = (
  command: readonly string[],
  reported?: { readonly name: string; readonly version: string },
): string => digest(JSON.stringify([command, reported?.name, reported?.version]));

export interface ToolSpec {
  readonly server: string;
  /** From `serverIdentity`. */
  readonly identity: string;
  readonly name: string;
  /** All that was reviewed: description, schemas, annotations. */
  readonly definition: Json;
  /** The most that any call of it can do. */
  readonly effects: readonly Effect[];
  readonly validate: (args: JsonObject) => Result<unknown>;
  /** What a call with these valid arguments does. */
  readonly operations: (args: JsonObject) => Result<readonly Operation[]>;
}

export class ToolDefinition {
  readonly #sealed = true;
  readonly server: string;
  readonly name: string;
  readonly effects: readonly Effect[];
  readonly digest: string;
  readonly validate: ToolSpec["validate"];
  readonly operations: ToolSpec["operations"];

  constructor(key: typeof KEY, spec: ToolSpec) {
    assertStageKey(key, KEY);
    this.server = spec.server;
    this.name = spec.name;
    this.effects = effectSet(spec.effects);
    this.digest = digest(
      JSON.stringify([this.server, spec.identity, this.name, this.effects]) + canonical(spec.definition),
    );
    this.validate = spec.validate;
    this.operations = spec.operations;
    Object.freeze(this);
  }

  static is(value: unknown): value is ToolDefinition {
    return isNonNullObject(value) && #sealed in value;
  }
}

export function defineTool(spec: ToolSpec): Result<ToolDefinition> {
  if (![spec.server, spec.identity, spec.name].every(isName) || !areEffects(spec.effects)) {
    return refuse("registry", "TOOL_INVALID", "a tool needs a server, an identity, a name and at least one effect");
  }
  return accept(new ToolDefinition(KEY, spec));
}

const addressOf = (server: string, name: string): string => `${server.length}:${server}/${name}`;

/** The tools in force at one moment. It never changes: a new tool means a new snapshot. */
export class RegistrySnapshot {
  readonly #byAddress: ReadonlyMap<string, ToolDefinition>;
  readonly boundary: HostBoundary;
  readonly tools: readonly ToolDefinition[];
  readonly version: string;

  constructor(key: typeof KEY, boundary: HostBoundary, byAddress: ReadonlyMap<string, ToolDefinition>) {
    assertStageKey(key, KEY);
    this.#byAddress = byAddress;
    this.boundary = boundary;
    this.tools = Object.freeze([...byAddress.values()]);
    this.version = digest(JSON.stringify(this.tools.map((tool) => tool.digest).sort()));
    Object.freeze(this);
  }

  static is(value: unknown): value is RegistrySnapshot {
    return isNonNullObject(value) && #byAddress in value;
  }

  /** By exact name only. */
  find(server: string, name: string): ToolDefinition | undefined {
    return isName(server) && isName(name) ? this.#byAddress.get(addressOf(server, name)) : undefined;
  }
}

const isAscii = (name: string): boolean => /^[ -~]*$/.test(name);

const repeated = (values: readonly string[]): Set<string> =>
  new Set(values.toSorted().filter((value, index, sorted) => value === sorted[index + 1]));

/** The names that a reader could take for another. Of an ASCII name and its look-alike, only the look-alike counts. */
function lookAlikes(names: readonly string[]): string[] {
  // ASCII names clash only by case: `get_l1` and `get_ll` are honest neighbours.
  const byCase = repeated(names.map((name) => name.toLowerCase()));
  const byLook = repeated(names.every(isAscii) ? [] : names.map(skeleton));
  return names.filter((name) => byCase.has(name.toLowerCase()) || (!isAscii(name) && byLook.has(skeleton(name))));
}

/** Why each name that a model, a person or a server could misread cannot be registered. */
export function nameFaults(names: readonly string[]): Map<string, Refusal> {
  const fault =
    (code: string, hint: string) =>
    (name: string): [string, Refusal] => [name, { fence: "registry", code, hint }];
  const isConfusable = (name: string): boolean => name !== inert(name).trim() || mixedScripts(name).length > 0;
  return new Map([
    ...names
      .filter(isConfusable)
      .map(fault("TOOL_CONFUSABLE", "its name mixes scripts or holds characters that cannot be seen")),
    ...lookAlikes(names).map(
      fault("TOOL_COLLISION", "another tool of this server has the same name, or one that looks the same"),
    ),
  ]);
}

export function publishRegistry(role: Role<"registry">, tools: readonly ToolDefinition[]): Result<RegistrySnapshot> {
  const refused = checkRole(role, "registry");
  if (refused) return refused;
  if (!tools.every(ToolDefinition.is)) return forged("tool definition");
  const servers = [...new Set(tools.map(({ server }) => server))];
  if (lookAlikes(servers).length > 0)
    return refuse("registry", "TOOL_COLLISION", "two servers have names that look the same");
  for (const server of servers) {
    const [refusal] = nameFaults(tools.filter((tool) => tool.server === server).map(({ name }) => name)).values();
    if (refusal) return { ok: false, refusal };
  }
  const byAddress = new Map(tools.map((tool) => [addressOf(tool.server, tool.name), tool]));
  return accept(new RegistrySnapshot(KEY, role.boundary, byAddress));
}
