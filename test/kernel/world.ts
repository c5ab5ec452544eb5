import { attestApproval } from "../../src/kernel/approval.ts";
import { issue } from "../../src/kernel/authorization.ts";
import { createHost } from "../../src/kernel/boundary.ts";
import { attestContext } from "../../src/kernel/context.ts";
import { decide, questionKey } from "../../src/kernel/decision.ts";
import { attestInfluence } from "../../src/kernel/influence.ts";
import { attestIntent } from "../../src/kernel/intent.ts";
import { EFFECTS } from "../../src/kernel/operation.ts";
import { accept, FENCES } from "../../src/kernel/refusal.ts";
import { defineTool, publishRegistry, serverIdentity } from "../../src/kernel/registry.ts";
import { canonicalize } from "../../src/kernel/request.ts";
import { ANY_RESOURCE } from "../../src/kernel/scope.ts";
import { validate } from "../../src/kernel/validation.ts";
import { validFor } from "../../src/kernel/validity.ts";

export const NOW = 1_800_000_000_000;
export const HOUR = 3_600_000;
export const EVERYTHING = { effects: EFFECTS, resources: ANY_RESOURCE };
export const account = (value) => ({ kind: "account", value });

class Stopped extends Error {
  constructor(refusal) {
    super(refusal.code);
    this.refusal = refusal;
  }
}

export function must(result) {
  if (!result.ok) throw new Stopped(result.refusal);
  return result.value;
}

export const toolSpec = (changes = {}) => ({
  server: "bank",
  identity: serverIdentity(["bank-server"], { name: "bank", version: "1" }),
  name: "transfer",
  definition: "moves money",
  effects: ["read", "pay"],
  validate: accept,
  operations: (args) =>
    accept([{ effects: ["pay"], destinations: args.has("to") ? [{ ...account(args.get("to")), field: "/to" }] : [] }]),
  ...changes,
});

/** Every stage of one call, each with its claims open to change. Throws `Stopped` at the first refusal. */
export function world(changes = {}) {
  const now = changes.now ?? NOW;
  const host = changes.host ?? createHost({ ...EVERYTHING, ...changes.ceiling });
  const { boundary, roles } = host;
  const validity = validFor(now, HOUR);
  const tool = must(defineTool(toolSpec(changes.tool)));
  const registry = must(publishRegistry(roles.registry, [tool, ...(changes.otherTools ?? [])]));
  const contextClaims = { subject: "user-1", tenant: "acme", session: "s-1", assurance: "authenticated", validity };
  const rootContext = must(attestContext(roles.identity, { ...contextClaims, ...changes.context }));
  const intentClaims = { ...EVERYTHING, tools: [tool], validity, ...changes.intent };
  const rootIntent = must(attestIntent(roles.intent, rootContext, intentClaims));
  const intent = changes.delegate ? must(changes.delegate(rootIntent, intentClaims)) : rootIntent;
  const { context } = intent;
  const proposal = { id: "p-1", server: tool.server, tool: tool.name, arguments: '{"to":"A","amount":5}' };
  const request = must(canonicalize(registry, { ...proposal, ...changes.proposal }));
  const influence = must(attestInfluence(roles.lineage, request, { collectors: [], ...changes.influence }));
  const input = { request, context, intent, influence };
  const evaluation = { verdict: "allow", reasons: [], policyVersion: "policy-1", ...changes.evaluation };
  const decision = must(decide(roles.policy, input, () => evaluation, now));
  const approvalClaims = changes.approval && {
    id: "yes-1",
    question: questionKey(decision),
    approver: "boss",
    validity,
  };
  const approval = approvalClaims && must(attestApproval(roles.approval, { ...approvalClaims, ...changes.approval }));
  const terms = { id: "a-1", generation: 1, registry, policyVersion: evaluation.policyVersion, ...changes.terms };
  const issuance = { ...terms, lifetimeMs: 30_000, approval, ...changes.issuance };
  const authorization = must(issue(roles.issuer, decision, issuance, now));
  const expected = { ...terms, request, context, scope: request.scope };
  const validated = must(validate(boundary, authorization, expected, now));
  return {
    ...{ host, boundary, roles, tool, registry, contextClaims, intentClaims, proposal, input, evaluation, decision },
    ...{ ...input, approval, issuance, authorization, expected, validated },
  };
}

/** Also holds every refusal to its form: a known fence and a hint that reads as a sentence. */
export function codeOf(result) {
  if (result.ok) return "ok";
  const { fence, code, hint } = result.refusal;
  if (!FENCES.includes(fence) || !/^\S+( \S+){2,}$/.test(hint))
    throw new Error(`ill-formed refusal: ${fence}, ${hint}`);
  return code;
}

/** The code of the first refusal on the way from proposal to validation, or "ok". */
export function outcome(changes) {
  try {
    world(changes);
    return "ok";
  } catch (error) {
    if (error instanceof Stopped) return codeOf({ ok: false, refusal: error.refusal });
    throw error;
  }
}

/** A tool whose every call does these things. */
export const doing = (...operations) => ({
  effects: EFFECTS,
  operations: () => accept(operations.map((operation) => ({ destinations: [], ...operation }))),
});
