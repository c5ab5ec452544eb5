import type { CedarValueJson, Context, Entities, Response } from "@cedar-policy/cedar-wasm/nodejs";
import { digest } from "../text/digest.ts";
import { Failure, messageOf } from "../text/failure.ts";
import { describeError, withCedar } from "./engine.ts";
import { actionOf, FLAGS, type PolicyAnswer, type PolicyRequest, type PolicyTool } from "./facts.ts";
import { cedarValue, NoCedarValue } from "./input.ts";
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
  #all: readonly Policy[] | undefined;
  readonly #byTool = new WeakMap<PolicyTool, ToolPolicies>();
  readonly #decisions = new Map<string, PolicyAnswer>();

  /** Throws on a policy that is not valid. With none of the user's own, Cedar is not loaded until it is needed. */
  constructor(preset: PresetName, sources: readonly PolicySource[] = []) {
    this.#preset = { name: preset, text: PRESETS[preset] };
    this.version = digest(JSON.stringify([this.#preset.text, ...sources.map(({ text }) => text)]));
    this.own = sources.flatMap(parsePolicies);
    const problems = validateAlone(this.own);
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

  decide(request: PolicyRequest): PolicyAnswer {
    try {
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
      problems: validateForTool(policies, tool),
      inputReads: readsUnder(reads, "input"),
      readsDestinations: readsUnder(reads, "destinations").length > 0,
    };
    this.#byTool.set(tool, applicable);
    return applicable;
  }

  #decideCached(applicable: ToolPolicies, request: PolicyRequest): PolicyAnswer {
    const { principal, tool, effects, flags } = request;
    const input: CedarValueJson =
      applicable.inputReads.length > 0 ? cedarValue(request.input, tool.inputSchema, applicable.inputReads) : {};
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
    ]);
    const known = this.#decisions.get(key);
    if (known) return known;
    const context: Context = {
      ...Object.fromEntries(FLAGS.map((flag) => [flag, flags.has(flag)])),
      ...(tool.manifest && { manifest: { ...tool.manifest } }),
      delegation: [...principal.delegation],
      destinations,
      input,
    };
    const answer = interpret(authorize(applicable, request, context), applicable.policies);
    if (this.#decisions.size >= MOST_CACHED_DECISIONS) this.#decisions.clear();
    if (key.length <= LONGEST_CACHE_KEY) this.#decisions.set(key, answer);
    return answer;
  }
}

function authorize(
  { id, policies }: ToolPolicies,
  { principal, tool, effects }: PolicyRequest,
  context: Context,
): Response {
  const user = { type: "User", id: principal.subject };
  const action = { type: "Action", id: actionOf(tool) };
  const entities: Entities = [
    {
      uid: user,
      attrs: { tenant: principal.tenant, assurance: principal.assurance },
      parents: principal.groups.map((group) => ({ type: "Group", id: group })),
    },
    { uid: action, attrs: {}, parents: effects.map((effect) => ({ type: "Action", id: effect })) },
  ];
  const answer = withCedar((cedar, preparsed) => {
    if (!preparsed.has(id)) {
      const parsed = cedar.preparsePolicySet(id, {
        staticPolicies: Object.fromEntries(policies.map(({ text }, index) => [index, text])),
      });
      if (parsed.type === "failure") return parsed;
      preparsed.add(id);
    }
    const resource = { type: "Server", id: tool.server };
    return cedar.statefulIsAuthorized({
      principal: user,
      action,
      resource,
      context,
      entities,
      preparsedPolicySetId: id,
    });
  });
  if (answer.type === "failure") throw new Error(answer.errors.map(describeError)[0]?.split(":")[0]);
  return answer.response;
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
