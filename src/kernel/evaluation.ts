import type { HostBoundary } from "./boundary.ts";
import { SecurityContext } from "./context.ts";
import { Influence } from "./influence.ts";
import { checkIntentValidity, Intent } from "./intent.ts";
import { type Refused, refuse } from "./refusal.ts";
import { CanonicalRequest } from "./request.ts";
import { ANY_RESOURCE, type Ceiling, effectsWithin, hasUnnamedTarget, resourcesWithin } from "./scope.ts";
import { forged, mismatched, otherBoundary } from "./seal.ts";

/** Everything that a decision rests on. */
export interface EvaluationInput {
  readonly request: CanonicalRequest;
  readonly context: SecurityContext;
  readonly intent: Intent;
  readonly influence: Influence;
}

/** A call cannot run in part, so the intersection of all ceilings must hold the whole of it. */
export function checkCeiling(
  request: CanonicalRequest,
  { effects, resources }: Ceiling,
  whose: string,
): Refused | undefined {
  if (!effectsWithin(request.scope.effects, effects)) {
    return refuse("authorization", "EFFECT_NOT_GRANTED", `this call does more than ${whose} allows`);
  }
  if (resources === ANY_RESOURCE) return undefined;
  if (request.operations.some((operation) => hasUnnamedTarget(operation, resources))) {
    return refuse("authorization", "RESOURCE_UNKNOWN", `name what this call acts on, since ${whose} limits that`);
  }
  if (resourcesWithin(request.scope.resources, resources)) return undefined;
  return refuse("authorization", "RESOURCE_NOT_GRANTED", `this call acts on something that ${whose} does not list`);
}

/** Whether the parts belong together, are still valid and allow the call. `decide`, `issue` and `validate` each ask. */
export function checkInput(boundary: HostBoundary, input: EvaluationInput, now: number): Refused | undefined {
  const { request, context, intent, influence } = input;
  if (!(CanonicalRequest.is(request) && SecurityContext.is(context) && Intent.is(intent) && Influence.is(influence))) {
    return forged("evaluation input");
  }
  if (request.registry.boundary !== boundary || context.boundary !== boundary) return otherBoundary();
  if (intent.context !== context) return mismatched("intent's security context");
  if (influence.request !== request) return mismatched("influence's proposal");
  if (!intent.names(request.tool)) {
    return refuse("authorization", "TOOL_NOT_INTENDED", "this tool is not among those allowed for this task");
  }
  return (
    checkIntentValidity(intent, now) ??
    checkCeiling(request, { effects: request.tool.effects, resources: ANY_RESOURCE }, "the tool's definition") ??
    checkCeiling(request, boundary.ceiling, "the host") ??
    checkCeiling(request, intent.ceiling, "the task")
  );
}
