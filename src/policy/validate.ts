import type { ActionType, SchemaJson, Type } from "@cedar-policy/cedar-wasm/nodejs";
import { EFFECTS } from "../kernel/operation.ts";
import { type Json, member } from "../text/json.ts";
import { describeError, withCedar } from "./engine.ts";
import { actionOf, FLAGS, type PolicyTool, PRINCIPAL_ATTRIBUTES } from "./facts.ts";
import { cedarType } from "./input.ts";
import type { Policy } from "./parse.ts";
import { type Reads, readsUnder } from "./reads.ts";

const STRING = { type: "String" } as const;
const NO_INPUT = { type: "Record", attributes: {} } as const;
const EVERYTHING: Reads = [{ path: [], presenceOnly: false }];
const CONTEXT_KEYS: readonly string[] = [...FLAGS, "delegation", "destinations", "manifest", "input", "facts"];

const action = (effects: readonly string[], input: Type<string>, facts: Json): ActionType<string> => ({
  memberOf: effects.map((id) => ({ id })),
  appliesTo: {
    principalTypes: ["User"],
    resourceTypes: ["Server"],
    context: {
      type: "Record",
      attributes: {
        ...Object.fromEntries(FLAGS.map((flag) => [flag, { type: "Boolean" }])),
        delegation: { type: "Set", element: STRING },
        destinations: { type: "Set", element: STRING },
        manifest: {
          type: "Record",
          attributes: { risk_tier: STRING, resource: STRING, action: STRING },
          required: false,
        },
        input,
        facts: cedarType(facts, EVERYTHING) ?? NO_INPUT,
      },
    },
  },
});

function validateAgainst(policies: readonly Policy[], id: string, definition: ActionType<string>): string[] {
  // Other tools that the policies name exist, but are not what is being judged here.
  const others = [...EFFECTS, ...policies.flatMap(({ mentions }) => mentions)];
  const schema: SchemaJson<string> = {
    "": {
      entityTypes: {
        Group: {},
        Server: {},
        User: {
          memberOfTypes: ["Group"],
          shape: { type: "Record", attributes: Object.fromEntries(PRINCIPAL_ATTRIBUTES.map((name) => [name, STRING])) },
        },
      },
      actions: { ...Object.fromEntries(others.map((name) => [name, {}])), [id]: definition },
    },
  };
  const staticPolicies = Object.fromEntries(policies.map(({ text }, index) => [index, text]));
  const answer = withCedar((cedar) => cedar.validate({ schema, policies: { staticPolicies } }));
  if (answer.type === "failure") return answer.errors.map(describeError);
  return answer.validationErrors.map(
    ({ policyId, error }) => `${policies[Number(policyId)]?.place}: ${describeError(error)}`,
  );
}

const inputReads = (policies: readonly Policy[]): Reads =>
  readsUnder(
    policies.flatMap(({ reads }) => reads),
    "input",
  );

/** Cedar accepts `has` of a name that does not exist, and the policy would then never apply. */
function unknownFacts({ place, reads }: Policy, facts: Json): string[] {
  return reads.flatMap(({ path: [name = "", fact], presenceOnly }) => {
    if (presenceOnly && !CONTEXT_KEYS.includes(name)) return [`${place}: context has no attribute \`${name}\``];
    const isUndeclared = name === "facts" && fact !== undefined && member(facts, "properties", fact) === undefined;
    return isUndeclared ? [`${place}: the config's [facts] do not declare \`${fact}\``] : [];
  });
}

/** Faults that show without knowing any tool. A policy that reads arguments waits for its tool's schema. */
export function validateAlone(policies: readonly Policy[], facts: Json): string[] {
  const byAction = new Map<string, Policy[]>();
  for (const policy of policies) {
    const id = policy.actions?.find((name) => name.includes("/")) ?? "*/*";
    if (inputReads([policy]).length === 0) byAction.set(id, [...(byAction.get(id) ?? []), policy]);
  }
  const faults = policies.flatMap((policy) => unknownFacts(policy, facts));
  if (faults.length > 0) return faults;
  return [...byAction].flatMap(([id, group]) => validateAgainst(group, id, action(EFFECTS, NO_INPUT, facts)));
}

/** Faults in how the policies that apply to a tool read its arguments. */
export function validateForTool(policies: readonly Policy[], tool: PolicyTool, facts: Json): string[] {
  const reading = policies.filter((policy) => inputReads([policy]).length > 0);
  if (reading.length === 0) return [];
  const input = cedarType(tool.inputSchema, inputReads(reading)) ?? NO_INPUT;
  return validateAgainst(reading, actionOf(tool), action(tool.effects, input, facts));
}
