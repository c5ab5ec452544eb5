import { generateKeyPairSync } from "node:crypto";
import * as kernel from "../../src/doors/sdk/kernel.ts";
import { portableValidator } from "../../src/kernel/validation.ts";
import { type Limits, times } from "./limit.ts";

const { unwrap } = kernel;
const OK = /^ok$/;
const NOW = 1_800_000_000_000;
const { privateKey } = generateKeyPairSync("ed25519");
const verify = portableValidator({ keys: [kernel.publicJwk(privateKey)] }, "executor");

interface Shape {
  readonly subject?: string;
  readonly delegations?: number;
  readonly lifetimeMs?: number;
  readonly accounts?: number;
  /** How far the issuer's clock is ahead of the executor's. */
  readonly aheadMs?: number;
  /** Characters added to the token on its way. */
  readonly padding?: number;
}

/** One call through every stage, and on to an executor as a token. Throws at the first refusal. */
async function authorize({
  subject = "ann",
  delegations = 0,
  lifetimeMs = 1000,
  accounts = 1,
  aheadMs = 0,
  padding = 0,
}: Shape): Promise<string> {
  const ceiling = { effects: ["pay"], resources: kernel.ANY_RESOURCE } as const;
  const { roles } = kernel.createHost(ceiling);
  const input = { type: "object", properties: { to: { type: "array" } } } as const;
  const tool = unwrap(
    kernel.defineTool({ server: "bank", name: "pay", input, effects: ["pay"], destinations: { to: "account" } }),
  );
  const registry = unwrap(kernel.publishRegistry(roles.registry, [tool]));
  const validity = kernel.validFor(NOW, 3_600_000);
  const claims = { ...ceiling, tools: [tool], validity };
  const root = unwrap(
    kernel.attestContext(roles.identity, { subject, tenant: "t", session: "s", assurance: "asserted", validity }),
  );
  let intent = unwrap(kernel.attestIntent(roles.intent, root, claims));
  for (let depth = 0; depth < delegations; depth++) intent = unwrap(kernel.delegate(intent, "agent", claims));

  const call = {
    server: "bank",
    tool: "pay",
    arguments: JSON.stringify({ to: times(accounts, (at) => `a${1e6 + at}`) }),
  };
  const request = unwrap(kernel.canonicalize(registry, { ...call, id: "p" }));
  const influence = unwrap(kernel.attestInfluence(roles.lineage, request, { collectors: [] }));
  const allow = (): kernel.Evaluation => ({ verdict: "allow", reasons: [], policyVersion: "1" });
  const decision = unwrap(
    kernel.decide(roles.policy, { request, context: intent.context, intent, influence }, allow, NOW),
  );
  const terms = { id: "a", generation: 1, registry, policyVersion: "1", lifetimeMs };
  const token = unwrap(
    kernel.toPortable(unwrap(kernel.issue(roles.issuer, decision, terms, NOW)), "executor", privateKey),
  );
  unwrap(verify(token + "A".repeat(padding), call, NOW - aheadMs));
  return "ok";
}

export const KERNEL: Limits<string> = {
  "kernel name characters": [
    [1024, OK],
    [100_000_000, /^CLAIM_INVALID/],
    (_, size) => authorize({ subject: "a".repeat(size) }),
  ],
  "kernel delegations": [[16, OK], [1_000_000, /^CLAIM_INVALID/], (_, delegations) => authorize({ delegations })],
  "kernel lifetime milliseconds": [
    [300_000, OK],
    [1e12, /^CLAIM_INVALID/],
    (_, lifetimeMs) => authorize({ lifetimeMs }),
  ],
  "token issued, in resources": [[5100, OK], [1_000_000, /^TOKEN_TOO_LARGE/], (_, accounts) => authorize({ accounts })],
  "token presented, in added characters": [
    [261_000, /^SIGNATURE_INVALID/],
    [400_000_000, /^TOKEN_MALFORMED/],
    (_, padding) => authorize({ padding }),
  ],
  "token clock skew milliseconds": [[5000, OK], [1e9, /^NOT_YET_VALID/], (_, aheadMs) => authorize({ aheadMs })],
};
