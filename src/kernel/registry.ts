import { digest } from "../text/digest.ts";
import { canonical, type Json, type JsonObject } from "../text/json.ts";
import { checkRole, type HostBoundary, type Role } from "./boundary.ts";
import type { Effect, Operation } from "./operation.ts";
import { accept, type Result, refuse } from "./refusal.ts";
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

export function publishRegistry(role: Role<"registry">, tools: readonly ToolDefinition[]): Result<RegistrySnapshot> {
  const refused = checkRole(role, "registry");
  if (refused) return refused;
  const byAddress = new Map<string, ToolDefinition>();
  for (const tool of tools) {
    if (!ToolDefinition.is(tool)) return forged("tool definition");
    const address = addressOf(tool.server, tool.name);
    if (byAddress.has(address)) return refuse("registry", "TOOL_COLLISION", "two tools of one server share a name");
    byAddress.set(address, tool);
  }
  return accept(new RegistrySnapshot(KEY, role.boundary, byAddress));
}
