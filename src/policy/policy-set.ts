import type {
  PolicySet as CedarPolicySet,
  CedarValueJson,
  Context,
  Response,
  StatefulAuthorizationCall,
} from "@cedar-policy/cedar-wasm/nodejs";
import type { Effect } from "../kernel/operation.ts";
import { digest } from "../text/digest.ts";
import { Failure, messageOf } from "../text/failure.ts";
import { type Json, toJson } from "../text/json.ts";
import { Recent } from "../text/recent.ts";
import { describeError, withCedar } from "./engine.ts";
import {
  actionOf,
  type FactTypes,
  FLAGS,
  type PolicyAnswer,
  type PolicyRequest,
  type PolicyTool,
  type Principal,
} from "./facts.ts";
import { cedarValue, factsSchema, NoCedarValue, schemaOfValue } from "./input.ts";
import { type Policy, type PolicySource, parsePolicies } from "./parse.ts";
import { PRESETS, type PresetName } from "./presets.ts";
import { type Reads, readsUnder } from "./reads.ts";
import { validateAlone, validateForTool } from "./validate.ts";

/** The policies that can apply to one tool. Cedar's time grows with their number. */
interface ToolPolicies {
  readonly id: string;
  readonly policies: readonly Policy[];
  readonly problems: readonly string[];
  readonly inputReads: Reads;
  readonly factReads: Reads;
  readonly readsDestinations: boolean;
}

const MOST_CACHED_DECISIONS = 4096;
const LONGEST_CACHE_KEY = 2048;
const ALLOW: PolicyAnswer = { verdict: "allow", reasons: [] };

const failed = (id: string, text: string): PolicyAnswer => ({ verdict: "error", reasons: [{ id, text }] });

/** A preset joined with the user's own policies. It never changes. */
export class PolicySet {
  readonly version: string;
  readonly own: readonly Policy[];
  readonly #preset: PolicySource;
  readonly #factsSchema: Json;
  #all: readonly Policy[] | undefined;
  readonly #byTool = new WeakMap<PolicyTool, ToolPolicies>();
  readonly #typedTools = new Recent<PolicyTool>(MOST_CACHED_DECISIONS);
  readonly #decisions = new Recent<PolicyAnswer>(MOST_CACHED_DECISIONS);
  readonly #alwaysForbidden = new Recent<boolean>(MOST_CACHED_DECISIONS * 16);

  /** Throws on a policy that is not valid. With none of the user's own, Cedar is not loaded until it is needed. */
  constructor(preset: PresetName, sources: readonly PolicySource[] = [], facts: FactTypes = {}) {
    this.#factsSchema = factsSchema(facts);
    this.#preset = { name: preset, text: PRESETS[preset] };
    this.version = digest(JSON.stringify([this.#preset.text, ...sources.map(({ text }) => text)]));
    this.own = sources.flatMap(parsePolicies);
    const problems = validateAlone(this.own, this.#factsSchema);
    if (problems.length > 0) throw new Failure(problems.join("\n"));
  }

  get warnings(): string[] {
    const permits = this.own.filter(({ effect }) => effect === "permit");
    return permits.map(
      ({ place }) =>
        `${place}: a permit changes nothing, since all runs that no forbid stops; for an allow-list write "forbid ... unless"`,
    );
  }

  /** Faults in the user's policies that only this tool's schema shows. Its calls are refused until they are mended. */
  problemsWith(tool: PolicyTool): readonly string[] {
    return this.own.length === 0 ? [] : this.#policiesFor(tool).problems;
  }

  decide(given: PolicyRequest): PolicyAnswer {
    try {
      const request = this.#typed(given);
      const applicable = this.#policiesFor(request.tool);
      const [problem] = applicable.problems;
      return problem === undefined ? this.#decideCached(applicable, request) : failed("invalid-policy", problem);
    } catch (error) {
      return failed(
        "evaluation",
        error instanceof NoCedarValue || error instanceof Failure
          ? error.message
          : `Cedar failed (${messageOf(error)})`,
      );
    }
  }

  /** Whether the principal is refused an operation with these effects, whatever its arguments and circumstances. */
  alwaysForbids(principal: Principal, tool: PolicyTool, effects: readonly Effect[]): boolean {
    if (this.own.length === 0) return false;
    const { id, policies } = this.#policiesFor(tool);
    const refusing = policies.filter(
      (policy) => policy.effect === "forbid" && !policy.asks && this.own.includes(policy),
    );
    if (refusing.length === 0) return false;
    const key = JSON.stringify([id, principal, actionOf(tool), tool.manifest, effects]);
    return this.#alwaysForbidden.obtain(key, () => someAlwaysApplies(refusing, { principal, tool, effects }));
  }

  #typed(request: PolicyRequest): PolicyRequest {
    const { tool, input } = request;
    const reads = tool.isUntyped ? this.#policiesFor(tool).inputReads : [];
    if (reads.length === 0) return request;
    const schema = schemaOfValue(input, reads);
    const key = JSON.stringify([actionOf(tool), tool.effects, schema]);
    return { ...request, tool: this.#typedTools.obtain(key, () => ({ ...tool, inputSchema: toJson(schema) })) };
  }

  #policiesFor(tool: PolicyTool): ToolPolicies {
    const known = this.#byTool.get(tool);
    if (known) return known;
    this.#all ??= [...parsePolicies(this.#preset), ...this.own];
    const action = actionOf(tool);
    // Policies on an effect stay in: one call of a tool may show an effect that its definition did not.
    const policies = this.#all.filter(
      ({ actions }) => actions?.some((name) => name === action || !name.includes("/")) ?? true,
    );
    const reads = policies.flatMap((policy) => policy.reads);
    const applicable: ToolPolicies = {
      id: digest(JSON.stringify(policies.map(({ text }) => text))),
      policies,
      problems: validateForTool(policies, tool, this.#factsSchema),
      inputReads: readsUnder(reads, "input"),
      factReads: readsUnder(reads, "facts"),
      readsDestinations: readsUnder(reads, "destinations").length > 0,
    };
    this.#byTool.set(tool, applicable);
    return applicable;
  }

  #decideCached(applicable: ToolPolicies, request: PolicyRequest): PolicyAnswer {
    const { principal, tool, effects, flags } = request;
    const input: CedarValueJson =
      applicable.inputReads.length > 0 ? cedarValue(request.input, tool.inputSchema, applicable.inputReads) : {};
    const facts: CedarValueJson =
      applicable.factReads.length > 0
        ? cedarValue(toJson(request.facts ?? {}), this.#factsSchema, applicable.factReads)
        : {};
    const destinations = applicable.readsDestinations ? [...request.destinations] : [];
    // The key is everything that Cedar would be told.
    const key = JSON.stringify([
      principal,
      tool.server,
      tool.name,
      tool.manifest,
      effects,
      [...flags],
      destinations,
      input,
      facts,
    ]);
    const known = this.#decisions.get(key);
    if (known) return known;
    const context = { ...Object.fromEntries(FLAGS.map((flag) => [flag, flags.has(flag)])), destinations, input, facts };
    const answer = interpret(authorize(applicable, request, context), applicable.policies);
    if (key.length <= LONGEST_CACHE_KEY) this.#decisions.set(key, answer);
    return answer;
  }
}

type Actor = Pick<PolicyRequest, "principal" | "tool" | "effects">;

/** A request in Cedar's terms. `context` is the part of it that differs from call to call. */
function cedarRequest(
  { principal, tool, effects }: Actor,
  context: Context,
): Omit<StatefulAuthorizationCall, "preparsedPolicySetId"> {
  const { subject, tenant, assurance, groups, delegation } = principal;
  const user = { type: "User", id: subject };
  const action = { type: "Action", id: actionOf(tool) };
  return {
    principal: user,
    action,
    resource: { type: "Server", id: tool.server },
    context: { ...context, delegation: [...delegation], ...(tool.manifest && { manifest: { ...tool.manifest } }) },
    entities: [
      { uid: user, attrs: { subject, tenant, assurance }, parents: groups.map((id) => ({ type: "Group", id })) },
      { uid: action, attrs: {}, parents: effects.map((id) => ({ type: "Action", id })) },
    ],
  };
}

const numbered = (policies: readonly Policy[]): CedarPolicySet => ({
  staticPolicies: Object.fromEntries(policies.map(({ text }, index) => [index, text])),
});

function authorize({ id, policies }: ToolPolicies, actor: Actor, context: Context): Response {
  const answer = withCedar((cedar, preparsed) => {
    if (!preparsed.has(id)) {
      const parsed = cedar.preparsePolicySet(id, numbered(policies));
      if (parsed.type === "failure") return parsed;
      preparsed.add(id);
    }
    return cedar.statefulIsAuthorized({ ...cedarRequest(actor, context), preparsedPolicySetId: id });
  });
  if (answer.type === "failure") throw new Error(answer.errors.map(describeError)[0]?.split(":")[0]);
  return answer.response;
}

/** Cedar's partial evaluation, with everything that depends on the call left unknown. */
function someAlwaysApplies(policies: readonly Policy[], actor: Actor): boolean {
  const names = [...FLAGS, "destinations", "input", "facts"];
  const context = Object.fromEntries(names.map((name) => [name, { __extn: { fn: "unknown", arg: name } }]));
  const answer = withCedar((cedar) =>
    cedar.isAuthorizedPartial({ ...cedarRequest(actor, context), policies: numbered(policies) }),
  );
  return answer.type === "residuals" && answer.response.satisfied.length > 0;
}

function interpret({ decision, diagnostics }: Response, policies: readonly Policy[]): PolicyAnswer {
  const named = (indexes: readonly string[]): Policy[] =>
    policies.filter((_, index) => indexes.includes(String(index)));
  if (diagnostics.errors.length > 0) {
    const [broken] = named(diagnostics.errors.map(({ policyId }) => policyId));
    // Cedar's own message may quote an argument.
    return failed(broken?.id ?? "evaluation", `the policy at ${broken?.place} could not be evaluated for this call`);
  }
  if (decision === "allow") return ALLOW;
  const forbids = named(diagnostics.reason);
  const refusing = forbids.filter(({ asks }) => !asks);
  const verdict = refusing.length === 0 && forbids.length > 0 ? "ask" : "deny";
  return { verdict, reasons: (verdict === "ask" ? forbids : refusing).map(({ id, reason }) => ({ id, text: reason })) };
}
