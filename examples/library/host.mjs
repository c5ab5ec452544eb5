// The host's side of a payment: everything from the model's proposal to an authorization.
import {
  ANY_RESOURCE,
  attestContext,
  attestInfluence,
  attestIntent,
  canonicalize,
  createHost,
  decide,
  defineTool,
  issue,
  newId,
  publishRegistry,
  resource,
  unwrap,
  validFor,
} from "toolfence/kernel";

// Once, at start-up.
const { boundary, roles } = createHost({ effects: ["read", "pay"], resources: ANY_RESOURCE });
const transfer = unwrap(
  defineTool({
    server: "bank",
    name: "transfer",
    effects: ["pay"],
    destinations: { to: "account" },
    input: {
      type: "object",
      properties: { to: { type: "string" }, cents: { type: "integer", minimum: 1 } },
      required: ["to", "cents"],
    },
  }),
);
const registry = unwrap(publishRegistry(roles.registry, [transfer]));

const policyVersion = "limits-1";
function policy({ request }) {
  if (JSON.parse(request.text).cents <= 100_000) return { verdict: "allow", reasons: [], policyVersion };
  return { verdict: "ask", reasons: [{ id: "large-sum", text: "it is more than 1,000.00" }], policyVersion };
}

// For each task: who has signed in, and what they chose in your interface. The model has no say in either.
const validity = validFor(Date.now() - 1000, 600_000);
const context = unwrap(
  attestContext(roles.identity, {
    subject: "user-17",
    tenant: "default",
    session: newId(),
    assurance: "multi-factor",
    validity,
  }),
);
const intent = unwrap(
  attestIntent(roles.intent, context, {
    tools: [transfer],
    effects: ["pay"],
    resources: [resource("account", "landlord")],
    validity,
  }),
);

/** For each call. `text` is the model's arguments, unparsed. */
function authorize(text, now) {
  const canonical = canonicalize(registry, { id: newId(), server: "bank", tool: "transfer", arguments: text });
  if (!canonical.ok) return canonical;
  const request = canonical.value;
  const collectors = [{ name: "inbox", complete: true, trusted: false }];
  const influence = unwrap(attestInfluence(roles.lineage, request, { collectors }));
  const decision = decide(roles.policy, { request, context, intent, influence }, policy, now);
  if (!decision.ok) return decision;
  const terms = { id: newId(), generation: 1, registry, policyVersion };
  const issued = issue(roles.issuer, decision.value, { ...terms, lifetimeMs: 60_000 }, now);
  if (!issued.ok) return issued;
  // What to validate against comes from the host's own values, never from the authorization.
  const expected = { ...terms, request, context, scope: request.scope };
  return { ok: true, value: { authorization: issued.value, expected } };
}

export { authorize, boundary };
