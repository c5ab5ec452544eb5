import { type Decision, decide, type Evaluation, type Obligation, type Reason } from "../kernel/decision.ts";
import { attestInfluence } from "../kernel/influence.ts";
import type { Hazard } from "../kernel/operation.ts";
import { accept, type Result, refuse } from "../kernel/refusal.ts";
import { type CanonicalRequest, canonicalize } from "../kernel/request.ts";
import type { Resource } from "../kernel/scope.ts";
import { findSecrets } from "../knowledge/secrets.ts";
import { newId } from "../ledger/ids.ts";
import type { AssessedOperation, Assessment } from "../lineage/assessment.ts";
import type { Flag, PolicyAnswer } from "../policy/facts.ts";
import { isArray, isObject, type Json, type JsonObject } from "../text/json.ts";
import type { ResolvedOperation } from "./paths/workspace.ts";
import type { Services } from "./services.ts";
import type { ToolSnapshot } from "./snapshot.ts";
import type { RegisteredTool } from "./tool.ts";

/** What the model asks for. */
export interface ModelCall {
  readonly tool: string;
  /** JSON text, or its strict parse. */
  readonly arguments: JsonObject | string;
}

/** A well-formed call, and what the policy makes of it. Nothing has been spent or recorded. */
export interface JudgedCall {
  readonly tool: RegisteredTool;
  readonly request: CanonicalRequest;
  readonly assessment: Assessment;
  readonly decision: Decision;
  /** The operations that the policy objects to. */
  readonly objected: readonly AssessedOperation[];
}

const FLAG_OF: Readonly<Record<Hazard, Flag>> = {
  "hidden-code": "hidden_code",
  credentials: "credentials",
  "runs-later": "runs_later",
  destructive: "destructive",
  "unknown-target": "unknown_target",
  "controls-guard": "guard_control",
};

function holdsSecret(json: Json): boolean {
  if (typeof json === "string") return findSecrets(json).length > 0;
  if (isArray(json)) return json.some(holdsSecret);
  return isObject(json) && [...json].some(holdsSecret);
}

function answersFor(
  { policies, authority }: Services,
  tool: RegisteredTool,
  request: CanonicalRequest,
  { tainted, operations }: Assessment,
): PolicyAnswer[] {
  const { subject, tenant, groups = [] } = authority.claims;
  const secret = request.scope.effects.includes("send") && holdsSecret(request.arguments);
  return operations.map(({ operation, vouched }) => {
    const flags = new Set<Flag>((operation as ResolvedOperation).flags);
    for (const hazard of operation.hazards ?? []) flags.add(FLAG_OF[hazard]);
    if (tainted) flags.add("tainted");
    if (vouched) flags.add("vouched");
    if (secret) flags.add("secret");
    if (tool.settings.ask) flags.add("marked_for_approval");
    const destinations = operation.destinations.map(({ value }) => value);
    return policies.decide({
      principal: { subject, tenant, groups },
      tool: tool.policy,
      input: request.arguments,
      effects: operation.effects,
      destinations,
      flags,
    });
  });
}

const distinct = (reasons: readonly Reason[]): Reason[] => [
  ...new Map(reasons.map((reason) => [reason.id, reason])).values(),
];

/** A resource is vouched only if it is so for every operation on it. */
function vouchedResources({ operations }: Assessment): Resource[] {
  const destinations = operations.flatMap((operation) => operation.destinations);
  const doubted = new Set(destinations.filter(({ vouched }) => !vouched).map(({ value }) => value));
  return destinations.filter(({ value }) => !doubted.has(value));
}

/** The stages from the registry to the policy. The strictest answer for any operation is the call's. */
export async function judge(
  services: Services,
  snapshot: ToolSnapshot,
  call: ModelCall,
  obligations?: readonly Obligation[],
): Promise<Result<JudgedCall>> {
  const { config, authority, tracker, lineage, policies } = services;
  const tool = snapshot.find(call.tool);
  if (!tool.ok) return tool;
  if (tool.value.prepare) await tool.value.prepare();
  const request = canonicalize(snapshot.kernel, {
    id: newId(),
    server: snapshot.server,
    tool: call.tool,
    arguments: call.arguments,
  });
  if (!request.ok) return request;

  const { workspace } = snapshot;
  const bounds = {
    scope: { ...config.scope, paths: workspace.roots },
    hasPath: (path: string): boolean => workspace.inScope(path),
  };
  const assessment = await tracker.assess(lineage, snapshot.server, request.value.operations, bounds);
  const collectors = [
    { name: "prompts", complete: lineage.coverage.prompts, trusted: true },
    { name: "output", complete: lineage.coverage.allOutput, trusted: !assessment.tainted },
  ];
  const influence = attestInfluence(authority.host.roles.lineage, request.value, {
    collectors,
    vouched: vouchedResources(assessment),
  });
  if (!influence.ok) return influence;

  const answers = answersFor(services, tool.value, request.value, assessment);
  const broken = answers.find(({ verdict }) => verdict === "error");
  if (broken) return refuse("policy", "POLICY_ERROR", broken.reasons[0]?.text ?? "the policy could not be evaluated");
  const verdict =
    (["deny", "ask"] as const).find((strict) => answers.some((answer) => answer.verdict === strict)) ?? "allow";
  const reasons = distinct(answers.flatMap((answer) => (answer.verdict === verdict ? answer.reasons : [])));
  const evaluation: Evaluation = { verdict, reasons, policyVersion: policies.version, obligations };

  const now = services.now();
  const intent = authority.intent(snapshot.kernel, now);
  if (!intent.ok) return intent;
  const input = {
    request: request.value,
    context: intent.value.context,
    intent: intent.value,
    influence: influence.value,
  };
  const decision = decide(authority.host.roles.policy, input, () => evaluation, now);
  if (!decision.ok) return decision;
  const objected = assessment.operations.filter((_, index) => answers[index]?.verdict !== "allow");
  return accept({ tool: tool.value, request: request.value, assessment, decision: decision.value, objected });
}

/** The same call, allowed for a reason that stands in for the policy's. */
export function allowedBecause({ authority, now }: Services, judged: JudgedCall, reason: Reason): Result<JudgedCall> {
  const { input, policyVersion, obligations } = judged.decision;
  const evaluation: Evaluation = {
    verdict: "allow",
    reasons: [...judged.decision.reasons, reason],
    policyVersion,
    obligations,
  };
  const decision = decide(authority.host.roles.policy, input, () => evaluation, now());
  return decision.ok ? accept({ ...judged, decision: decision.value }) : decision;
}
