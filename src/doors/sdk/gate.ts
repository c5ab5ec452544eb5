import type { OpenQuestion } from "../../guard/approvals/question.ts";
import { type DryRun, viewOf } from "../../guard/approvals/views.ts";
import type { ModelCall } from "../../guard/judge.ts";
import type { ProposedCall } from "../../guard/pipeline.ts";
import type { AuthorizedRun } from "../../guard/run.ts";
import type { CallVerdict, GuardSession } from "../../guard/session.ts";
import { outcomeOfThrow } from "../../guard/spend.ts";
import type { Toolset } from "../../guard/tools/toolset.ts";
import { type Refusal, type Refused, type Result, refuse } from "../../kernel/refusal.ts";
import { parseArguments } from "../../kernel/request.ts";
import { isName, malformed } from "../../kernel/seal.ts";
import type { EarlierCall } from "../../ledger/api/spends.ts";
import { messageOf } from "../../text/failure.ts";
import { type Json, toPlain } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import type { CallOptions, GuardedTool, SessionOptions, ToolFacts, WrappedTool } from "./api.ts";
import { roundedNumber, textOf } from "./arguments.ts";
import type { SessionInternals } from "./internals.ts";
import { answerOf, checkedApprover, warnOfMisspelt } from "./options.ts";
import { type Outcome, recordOf, replayOf, shownAs } from "./store.ts";

/** How a result is stored for a retry under the same idempotency key. */
export interface ResultCodec {
  encode(text: string): string;
  decode(stored: string): string;
}

export interface RunOptions extends CallOptions {
  readonly approve?: SessionOptions["approve"];
  readonly codec?: ResultCodec;
}

const PLAIN_TEXT: ResultCodec = { encode: (text) => text, decode: (stored) => stored };

/** Output as a model would be shown it. Throws if it has no such form. */
function jsonOf(output: unknown): Json {
  const text = JSON.stringify(output, shownAs);
  const parsed = parseJson(text ?? "null", { lenient: true });
  if (!parsed.ok) throw new TypeError(parsed.fault.message);
  return parsed.value;
}

const checkPreconditions = ({ preconditions = [] }: CallOptions): Refused | undefined =>
  preconditions.every(({ name, value }) => isName(name) && isName(value))
    ? undefined
    : malformed("precondition: its name and value must be strings that are not empty");

const UNCHECKED = "the call ran, but its result could not be checked and is withheld; do not repeat it";
const withheld = (): Refused => refuse("content", "OUTPUT_WITHHELD", UNCHECKED);

/** Proposes a call. If the guard has a question and the host's `approve` answers it, proposes it again. */
export async function proposeAndAsk(
  { session, log }: SessionInternals,
  toolset: Toolset,
  proposal: ProposedCall,
  approve: SessionOptions["approve"],
): Promise<CallVerdict> {
  const verdict = await session.propose(toolset, proposal);
  if (verdict.kind !== "ask") return verdict;
  const { question } = verdict;
  const reply = await approve?.(viewOf(question.stored));
  if (reply === undefined) return verdict;
  const isNamed = typeof reply === "object" && reply !== null;
  const approver = isNamed ? checkedApprover(reply) : undefined;
  // If the ledger is down, the next proposal says so.
  const answered = await session.questions
    .answer(question.stored, answerOf(isNamed ? reply.answer : reply), approver)
    .catch(() => undefined);
  if (answered?.ok !== false) return session.propose(toolset, proposal);
  log(`the answer to question ${question.id} was not taken: ${answered.refusal.hint}`);
  // Someone else may have answered meanwhile.
  return answered.refusal.code === "QUESTION_CLOSED" ? session.propose(toolset, proposal) : verdict;
}

/** Guards one tool in one session. `wrap` and every adapter that runs tools call through it. */
export class ToolGate {
  readonly #internals: SessionInternals;
  readonly #session: GuardSession;
  readonly #toolset: Toolset;
  readonly #tool: string;
  readonly #facts: ToolFacts["facts"];

  constructor(internals: SessionInternals, toolset: Toolset, tool: string, facts: ToolFacts["facts"]) {
    this.#internals = internals;
    this.#session = internals.session;
    this.#toolset = toolset;
    this.#tool = tool;
    this.#facts = facts;
  }

  /** `prepare` turns what the host passes into the JSON text that is checked and run. */
  wrap<T>(
    prepare: (given: unknown) => Result<string> | Promise<Result<string>>,
    execute: (args: unknown) => T | Promise<T>,
  ): WrappedTool<T> {
    const call: GuardedTool<T> = async (given, options = {}) => {
      warnOfMisspelt("call", options, this.#internals.log);
      const { idempotencyKey, preconditions } = options;
      const text = await prepare(given);
      if (!text.ok) return this.reject(given, text.refusal);
      return this.run(text.value, execute, { idempotencyKey, preconditions, approve: this.#internals.approve });
    };
    const dryRun = async (given: unknown): Promise<DryRun> => {
      const prepared = await prepare(given);
      const text = (prepared.ok && roundedNumber(prepared.value)) || prepared;
      if (text.ok) return this.#session.dryRun(this.#toolset, this.#callOf(text.value));
      return { verdict: "deny", reasons: [], refusal: await this.#bestRefusal(given, text.refusal) };
    };
    return Object.assign(call, { dryRun });
  }

  /** Opens the question that this call needs, if it needs one, and lets nothing run. */
  ask(text: string, hostCall: string): Promise<OpenQuestion | undefined> {
    return this.#session.questions.open(this.#toolset, this.#callOf(text), hostCall);
  }

  /** Whether some call could run. In doubt it is, since each call is judged all the same. */
  isUsable(): Promise<boolean> {
    return this.#session.usableTools(this.#toolset).then(
      (usable) => usable.has(this.#tool),
      () => true,
    );
  }

  /** Records a call that cannot be proposed. */
  async reject(given: unknown, reason: Refusal): Promise<Refused> {
    const refusal = await this.#bestRefusal(given, reason);
    await this.#session.refuseEarly(this.#toolset.server, this.#tool, refusal);
    return { ok: false, refusal };
  }

  /** `execute` gets a fresh parse of the very text that was checked. */
  async run<T>(text: string, execute: (args: unknown) => T | Promise<T>, options: RunOptions): Promise<Outcome<T>> {
    const refused = roundedNumber(text) ?? checkPreconditions(options);
    if (refused) return this.reject(text, refused.refusal);
    const { idempotencyKey, preconditions, approve, codec = PLAIN_TEXT } = options;
    const proposal = { ...this.#callOf(text), idempotencyKey, preconditions };
    const verdict = await proposeAndAsk(this.#internals, this.#toolset, proposal, approve);
    if (verdict.kind === "refuse") return { ok: false, refusal: verdict.refusal };
    if (verdict.kind === "ask") return { ok: false, refusal: verdict.question.refusal };
    if (verdict.kind === "earlier") return this.#replay(text, verdict.earlier, codec);
    const { run } = verdict;
    let output: T;
    try {
      output = await execute(JSON.parse(text));
    } catch (error) {
      const outcome = outcomeOfThrow(error, run.binding?.scope.effects ?? []);
      const message = await run.finish(outcome, messageOf(error)).catch(() => undefined);
      if (message === undefined) return withheld();
      throw message === messageOf(error) ? error : new Error(message as string);
    }
    return this.#release(run, output, idempotencyKey === undefined ? undefined : codec);
  }

  #callOf(text: string): ModelCall {
    const lookUp = this.#facts;
    const facts = lookUp && ((): ReturnType<typeof lookUp> => lookUp(JSON.parse(text) as never));
    return { tool: this.#tool, arguments: text, facts };
  }

  /** Where the guard finds fault with the arguments too, its hint is the better one. */
  async #bestRefusal(given: unknown, reason: Refusal): Promise<Refusal> {
    const text = textOf(given);
    if (!text.ok) return reason;
    const judged = await this.#session
      .preview(this.#toolset, { tool: this.#tool, arguments: text.value })
      .catch(() => undefined);
    return judged?.ok === false && judged.refusal.fence === "argument" ? judged.refusal : reason;
  }

  /** Output that needs no cleaning is handed back as the very value that it was. */
  async #release<T>(run: AuthorizedRun, output: T, codec: ResultCodec | undefined): Promise<Outcome<T>> {
    try {
      const json = jsonOf(output);
      const released = (admitted: Json): T => (admitted === json ? output : (toPlain(admitted) as T));
      const keep = (admitted: Json): string | undefined => {
        const text = codec && recordOf(released(admitted));
        return text && codec?.encode(text);
      };
      const admitted = await run.finish("ok", json, keep);
      return { ok: true, value: released(admitted), replayed: false };
    } catch {
      await run.end("ok");
      return withheld();
    }
  }

  /** A recorded result may come from another session, and taints this one just the same. */
  async #replay<T>(text: string, earlier: EarlierCall, codec: ResultCodec): Promise<Outcome<T>> {
    const outcome = replayOf<T>({ ...earlier, result: earlier.result && codec.decode(earlier.result) });
    const args = parseArguments(text);
    if (!outcome.ok || !args.ok) return outcome;
    return this.#session
      .admitResult(this.#toolset, this.#tool, args.value, jsonOf(outcome.value), false)
      .then(() => outcome, withheld);
  }
}
