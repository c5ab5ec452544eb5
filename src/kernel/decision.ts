import { digest } from "../text/digest.ts";
import { checkRole, type Role } from "./boundary.ts";
import { checkCeiling, checkInput, type EvaluationInput } from "./evaluation.ts";
import { accept, type Refused, type Result, refuse } from "./refusal.ts";
import { type Ceiling, isCeiling } from "./scope.ts";
import { assertStageKey, isName, isNonNullObject } from "./seal.ts";

const KEY: unique symbol = Symbol();
const VERDICTS = ["allow", "ask", "deny"] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Reason {
  readonly id: string;
  readonly text: string;
}

/** Something that must still have this value just before the run, such as a record's version or etag. */
export interface Obligation {
  readonly name: string;
  readonly value: string;
}

export interface Evaluation {
  readonly verdict: Verdict;
  readonly reasons: readonly Reason[];
  readonly policyVersion: string;
  /** The most that the policy grants, where it says. */
  readonly ceiling?: Ceiling | undefined;
  readonly obligations?: readonly Obligation[] | undefined;
}

export type Evaluator = (input: EvaluationInput) => Evaluation;

/** What the policy said. `issue` needs one, but by itself it lets nothing run. */
export class Decision {
  readonly #sealed = true;
  readonly input: EvaluationInput;
  readonly verdict: Verdict;
  readonly reasons: readonly Reason[];
  readonly policyVersion: string;
  readonly obligations: readonly Obligation[];
  readonly decidedAt: number;

  constructor(key: typeof KEY, input: EvaluationInput, evaluation: Evaluation, now: number) {
    assertStageKey(key, KEY);
    this.input = input;
    this.verdict = evaluation.verdict;
    this.reasons = Object.freeze(evaluation.reasons.map(({ id, text }) => Object.freeze({ id, text })));
    this.policyVersion = evaluation.policyVersion;
    this.obligations = Object.freeze(
      (evaluation.obligations ?? []).map(({ name, value }) => Object.freeze({ name, value })),
    );
    this.decidedAt = now;
    Object.freeze(this);
  }

  static is(value: unknown): value is Decision {
    return isNonNullObject(value) && #sealed in value;
  }
}

/** What an approval answers. An identical retry has the same key, unless its targets or the reasons to ask changed. */
export const questionKey = (decision: Decision): string => questionKeyIn(decision.input.context.session, decision);

/** The key that the same decision would have in another session. */
export function questionKeyIn(
  session: string,
  { input: { context, request }, reasons, obligations }: Decision,
): string {
  const { tenant, subject, delegation } = context;
  const asked = [...new Set(reasons.map(({ id }) => id))].sort();
  return digest(
    JSON.stringify([tenant, subject, session, delegation, request.digest, request.scope, asked, obligations]),
  );
}

const policyFailed = (): Refused => refuse("policy", "POLICY_ERROR", "the policy could not be evaluated for this call");

const isWellFormed = ({ verdict, policyVersion, obligations }: Decision): boolean =>
  VERDICTS.includes(verdict) &&
  isName(policyVersion) &&
  obligations.every(({ name, value }) => isName(name) && isName(value));

/** Runs the evaluator on input that has passed every check. `deny` is a decision; a refusal means that none was made. */
export function decide(
  role: Role<"policy">,
  given: EvaluationInput,
  evaluate: Evaluator,
  now: number,
): Result<Decision> {
  const { request, context, intent, influence } = given;
  const input = Object.freeze({ request, context, intent, influence });
  const refused = checkRole(role, "policy") ?? checkInput(role.boundary, input, now);
  if (refused) return refused;
  try {
    const evaluation = evaluate(input);
    const decision = new Decision(KEY, input, evaluation, now);
    const { ceiling } = evaluation;
    if (!isWellFormed(decision) || (ceiling && !isCeiling(ceiling))) return policyFailed();
    return (ceiling && checkCeiling(request, ceiling, "the policy")) ?? accept(decision);
  } catch {
    return policyFailed();
  }
}
