import { localEffectsOf } from "../effects/commands/operations.ts";
import type { Fact } from "../effects/facts.ts";
import { type Decision, decide, type Evaluation, type Evaluator, type Reason } from "../kernel/decision.ts";
import type { EvaluationInput } from "../kernel/evaluation.ts";
import { attestInfluence } from "../kernel/influence.ts";
import { accept, type Refused, type Result, refuse } from "../kernel/refusal.ts";
import { type CanonicalRequest, canonicalize, withOperations } from "../kernel/request.ts";
import { newId } from "../ledger/ids.ts";
import type { AssessedOperation, Assessment, CallContext, SessionAnswer } from "../lineage/assessment.ts";
import { actionOf, type Flag, type HostFacts, type PolicyAnswer, policyRequests } from "../policy/facts.ts";
import type { JsonObject } from "../text/json.ts";
import { sessionAnswers } from "./approvals/session-answers.ts";
import { type InspectedCall, readsCredentials, sendsSecretByFormat } from "./content/leaks.ts";
import { hostFactsFor } from "./host-facts.ts";
import { inspect } from "./inspect.ts";
import { mayOpen } from "./paths/folders.ts";
import type { Workspace } from "./paths/workspace.ts";
import type { Services } from "./services.ts";
import type { Precondition } from "./spend.ts";
import { configWarnings } from "./tools/config-warnings.ts";
import type { RegisteredTool } from "./tools/tool.ts";
import type { Toolset } from "./tools/toolset.ts";
import type { SavedFolder } from "./work/project-work.ts";

/** What a decision depends on. The model chooses the tool and the arguments; all else is the host's. */
export interface ModelCall {
  readonly tool: string;
  /** JSON text, or its strict parse. */
  readonly arguments: JsonObject | string;
  /** Looks up the host's facts about this call. It is called only once the arguments have proved valid. */
  readonly facts?: (() => HostFacts | Promise<HostFacts>) | undefined;
  readonly preconditions?: readonly Precondition[] | undefined;
}

export interface ObjectedOperation extends AssessedOperation {
  readonly reasons: readonly Reason[];
}

/** A well-formed call, and what the policy makes of it. Nothing has been spent or recorded. */
export interface JudgedCall {
  readonly tool: RegisteredTool;
  readonly request: CanonicalRequest;
  readonly behaviour: readonly Fact[];
  readonly saved: readonly SavedFolder[];
  readonly workspace: Workspace;
  readonly context: CallContext;
  readonly hostFacts: HostFacts;
  readonly assessment: Assessment;
  readonly decision: Decision;
  /** The operations that the policy objects to. */
  readonly objected: readonly ObjectedOperation[];
  /** It reads credentials, or a file that holds a secret, for the model to see. */
  readonly showsSecret: boolean;
}

/** The flags that hold for every operation of a call. */
function callFlags(call: InspectedCall): Flag[] {
  const flags: Flag[] = call.tool.settings.ask ? ["marked_for_approval"] : [];
  if (sendsSecretByFormat(call)) flags.push("secret");
  return flags;
}

/** The strictest answer for any operation is the call's. */
function strictest(answers: readonly PolicyAnswer[]): Pick<Evaluation, "verdict" | "reasons"> {
  const gave = (verdict: PolicyAnswer["verdict"]): boolean => answers.some((answer) => answer.verdict === verdict);
  const verdict = gave("error") || gave("deny") ? "deny" : gave("ask") ? "ask" : "allow";
  if (verdict === "allow") return { verdict, reasons: [] };
  const reasons = answers.flatMap((answer) => (answer.verdict === verdict ? answer.reasons : []));
  return { verdict, reasons: [...new Map(reasons.map((reason) => [reason.id, reason])).values()] };
}

/**
 * What a command does to the project without any operation of its own, as `npm test` runs code. The presets let that
 * pass, but a user's policy on the effect must hold. The scope vouches for it.
 */
function routineWork({ scope }: CanonicalRequest, behaviour: readonly Fact[]): AssessedOperation[] {
  const effects = [...new Set(localEffectsOf(behaviour))].filter((effect) => !scope.effects.includes(effect));
  const operation = { effects, destinations: [] };
  return effects.length > 0 ? [{ operation, vouched: true, approvedBy: [], destinations: [] }] : [];
}

function callContextOf(
  services: Services,
  { server, workspace }: Toolset,
  { source, profile }: RegisteredTool,
  request: CanonicalRequest,
): CallContext {
  return {
    server,
    tool: request.tool.name,
    scope: services.config.scope,
    mayOpen: (path: string): boolean => mayOpen(path, workspace.home),
    // A yes for a host's own shell would be one for every command.
    mayGrantTool: !source.derive && !profile.publishes,
    answers: (): Promise<SessionAnswer[]> => sessionAnswers(services, request),
  };
}

/** Attests to the kernel who is calling, what for, and what lineage found. The policy reads only this. */
function attest(
  { authority, lineage: { coverage } }: Services,
  request: CanonicalRequest,
  assessment: Assessment,
  now: number,
): Result<EvaluationInput> {
  const influence = attestInfluence(authority.host.roles.lineage, request, {
    collectors: [
      { name: "prompts", complete: coverage.prompts, trusted: true },
      { name: "output", complete: coverage.allOutput, trusted: !assessment.tainted },
    ],
    vouchedOperations: assessment.operations.filter(({ vouched }) => vouched).map(({ operation }) => operation),
    approvedOperations: assessment.operations
      .filter(({ approvedBy }) => approvedBy.length > 0)
      .map(({ operation }) => operation),
  });
  if (!influence.ok) return influence;
  const intent = authority.intent(request.registry, now);
  if (!intent.ok) return intent;
  return accept({ request, context: intent.value.context, intent: intent.value, influence: influence.value });
}

/** Refuses a tool that a misspelt rule was meant for. */
function checkRules({ config, policies }: Services, toolset: Toolset, tool: RegisteredTool): Refused | undefined {
  const address = actionOf(tool.policy);
  const warning = configWarnings(config, policies.own, toolset.known()).find(({ blocks }) => blocks.includes(address));
  return (
    warning && refuse("policy", "RULE_MISSPELT", `this tool is refused until a rule is corrected: ${warning.text}`)
  );
}

/** The stages from the registry to the policy. */
export async function judge(services: Services, toolset: Toolset, call: ModelCall): Promise<Result<JudgedCall>> {
  const { authority, policies } = services;
  const found = toolset.find(call.tool);
  if (!found.ok) return found;
  const tool = found.value;
  const misspelt = checkRules(services, toolset, tool);
  if (misspelt) return misspelt;
  if (tool.prepare) await tool.prepare();

  const proposal = { id: newId(), server: toolset.server, tool: call.tool, arguments: call.arguments };
  const canonical = canonicalize(toolset.kernel, proposal);
  if (!canonical.ok) return canonical;
  const behaviour = tool.behaviourOf(canonical.value.arguments);
  const context = callContextOf(services, toolset, tool, canonical.value);
  const assess = ({ operations }: CanonicalRequest): Promise<Assessment> =>
    services.tracker.assess(services.lineage, operations, context);
  const inspected = { tool, request: canonical.value, facts: behaviour, assess };
  const inspection = await inspect(services, inspected, toolset.workspace.cwd);
  if (!inspection.ok) return inspection;
  const request = withOperations(canonical.value, inspection.value.operations);

  const hostFacts = await hostFactsFor(services, call.facts);
  if (!hostFacts.ok) return hostFacts;
  const assessment = await assess(request);
  const now = services.now();
  const input = attest(services, request, assessment, now);
  if (!input.ok) return input;

  const routine = policies.own.length > 0 ? routineWork(request, behaviour) : [];
  let answers: PolicyAnswer[] = [];
  const evaluate: Evaluator = (attested) => {
    const more = routine.map(({ operation }) => operation);
    answers = policyRequests(attested, tool.policy, callFlags(inspected), hostFacts.value, more).map((one) =>
      policies.decide(one),
    );
    return { policyVersion: policies.version, obligations: call.preconditions, ...strictest(answers) };
  };
  const decision = decide(authority.host.roles.policy, input.value, evaluate, now);
  if (!decision.ok) return decision;
  const [fault] = answers.find(({ verdict }) => verdict === "error")?.reasons ?? [];
  if (fault) return refuse("policy", "POLICY_ERROR", fault.text);

  const objected = [...assessment.operations, ...routine].flatMap((operation, index) =>
    answers[index]?.verdict === "allow" ? [] : [{ ...operation, reasons: answers[index]?.reasons ?? [] }],
  );
  return accept({
    tool,
    request,
    behaviour,
    saved: inspection.value.saved,
    workspace: toolset.workspace,
    context,
    hostFacts: hostFacts.value,
    assessment,
    decision: decision.value,
    objected,
    showsSecret: inspection.value.showsSecret || readsCredentials(inspected),
  });
}

/** The same call, allowed although the policy objects: by a remembered answer, or in observe mode. */
export function allowedBecause({ authority, now }: Services, judged: JudgedCall, reason: Reason): Result<JudgedCall> {
  const { input, policyVersion, obligations, reasons } = judged.decision;
  const evaluation: Evaluation = { verdict: "allow", reasons: [...reasons, reason], policyVersion, obligations };
  const decision = decide(authority.host.roles.policy, input, () => evaluation, now());
  return decision.ok ? accept({ ...judged, decision: decision.value }) : decision;
}

/** Whether a call's result is left unmasked, since the policy asked about that. */
export const revealsSecrets = ({ decision, showsSecret }: JudgedCall): boolean =>
  showsSecret && decision.reasons.some(({ id }) => id === "credentials");
