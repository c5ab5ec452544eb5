import { digest } from "../text/digest.ts";
import { CANONICAL_VERSION, canonical, isObject, type JsonObject } from "../text/json.ts";
import { parseJson } from "../text/parse-json.ts";
import type { Operation } from "./operation.ts";
import { accept, type Result, refuse } from "./refusal.ts";
import { RegistrySnapshot, type ToolDefinition } from "./registry.ts";
import { areEffects, areResources, type Resource, type Scope, sameResources, scopeOf } from "./scope.ts";
import { assertStageKey, forged, isName, isNonNullObject, malformed } from "./seal.ts";

const KEY: unique symbol = Symbol();

/** What the model asks for. Only `id` is the host's, and no field is authority. */
export interface Proposal {
  /** Never used twice. However many authorizations are issued for a proposal, one can be spent. */
  readonly id: string;
  readonly server: string;
  readonly tool: string;
  /** JSON text, or the result of its strict parse. */
  readonly arguments: string | JsonObject;
  /** If given, they must be exactly those that the arguments name. */
  readonly resources?: readonly Resource[] | undefined;
}

export const requestDigest = (toolDigest: string, text: string): string =>
  digest(`${CANONICAL_VERSION}\n${toolDigest}\n${text}`);

export class CanonicalRequest {
  readonly #sealed = true;
  readonly proposalId: string;
  readonly registry: RegistrySnapshot;
  readonly tool: ToolDefinition;
  /** The parse of `text`. The authorization is bound to `text`, so that is what must run. */
  readonly arguments: JsonObject;
  readonly text: string;
  /** The same for an identical retry. */
  readonly digest: string;
  readonly operations: readonly Operation[];
  readonly scope: Scope;

  constructor(key: typeof KEY, parts: Omit<CanonicalRequest, "digest" | "scope">) {
    assertStageKey(key, KEY);
    this.proposalId = parts.proposalId;
    this.registry = parts.registry;
    this.tool = parts.tool;
    this.arguments = parts.arguments;
    this.text = parts.text;
    this.digest = requestDigest(parts.tool.digest, parts.text);
    this.operations = parts.operations;
    this.scope = scopeOf(parts.operations);
    Object.freeze(this);
  }

  static is(value: unknown): value is CanonicalRequest {
    return isNonNullObject(value) && #sealed in value;
  }
}

export function parseArguments(given: string | JsonObject): Result<JsonObject> {
  const parsed = typeof given === "string" ? parseJson(given) : accept(given);
  if (!parsed.ok) return refuse("wire", "ARGUMENTS_UNREADABLE", `the arguments were refused: ${parsed.fault.message}`);
  const { value } = parsed;
  return isObject(value)
    ? accept(value)
    : refuse("wire", "ARGUMENTS_UNREADABLE", "send the arguments as a JSON object");
}

const isOperation = ({ effects, destinations }: Operation): boolean =>
  areEffects(effects) && areResources(destinations);

function operationsOf(tool: ToolDefinition, args: JsonObject): Result<readonly Operation[]> {
  try {
    const valid = tool.validate(args);
    if (!valid.ok) return valid;
    const derived = tool.operations(args);
    if (!derived.ok) return derived;
    const operations = Object.freeze([...derived.value]);
    if (operations.length > 0 && operations.every(isOperation)) return accept(operations);
    return refuse("lineage", "EFFECTS_UNKNOWN", "what this call does could not be worked out; try a simpler call");
  } catch {
    // The error may quote an argument.
    return refuse("argument", "CHECK_FAILED", "the arguments could not be checked");
  }
}

export function canonicalize(registry: RegistrySnapshot, proposal: Proposal): Result<CanonicalRequest> {
  if (!RegistrySnapshot.is(registry)) return forged("registry snapshot");
  const { id: proposalId, resources } = proposal;
  if (!isName(proposalId)) return malformed("proposal id");
  const tool = registry.find(proposal.server, proposal.tool);
  if (!tool) return refuse("registry", "TOOL_UNKNOWN", "call one of the listed tools, by its exact name");
  const args = parseArguments(proposal.arguments);
  if (!args.ok) return args;
  const operations = operationsOf(tool, args.value);
  if (!operations.ok) return operations;
  const request = new CanonicalRequest(KEY, {
    proposalId,
    registry,
    tool,
    arguments: args.value,
    text: canonical(args.value),
    operations: operations.value,
  });
  if (resources === undefined || (areResources(resources) && sameResources(resources, request.scope.resources))) {
    return accept(request);
  }
  return refuse("argument", "RESOURCE_MISMATCH", "request exactly the resources that the arguments name");
}

/** The same request, found to do more than its arguments showed. */
export const withOperations = (request: CanonicalRequest, more: readonly Operation[]): CanonicalRequest =>
  more.length === 0
    ? request
    : new CanonicalRequest(KEY, { ...request, operations: Object.freeze([...request.operations, ...more]) });
