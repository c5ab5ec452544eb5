import type { AuthorizedRun } from "../../guard/run.ts";
import type { CallVerdict, GuardSession } from "../../guard/session.ts";
import { outcomeOfThrow } from "../../guard/spend.ts";
import type { Toolset } from "../../guard/toolset.ts";
import { argumentLines, explanation } from "../../guard/wording.ts";
import { type Refusal, type Refused, refuse } from "../../kernel/refusal.ts";
import { parseArguments } from "../../kernel/request.ts";
import { isName, malformed } from "../../kernel/seal.ts";
import { ANSWERS, type Answer } from "../../ledger/api/records.ts";
import type { EarlierCall } from "../../ledger/api/spends.ts";
import { COVERAGE } from "../../lineage/session.ts";
import { messageOf } from "../../text/failure.ts";
import { type Json, toPlain } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import type { CallOptions, SessionOptions } from "./api.ts";
import { roundedNumber, textOf } from "./arguments.ts";
import { type Outcome, recordOf, replayOf } from "./store.ts";

export interface PassOptions extends CallOptions {
  readonly approve?: SessionOptions["approve"];
  /** The idempotency key only stops a second run, so the result is not stored. */
  readonly forgetResult?: boolean;
}

/** Output as a model would be shown it. Throws if it has no such form. */
function jsonOf(output: unknown): Json {
  const text = JSON.stringify(output, (_, value) => (typeof value === "bigint" ? String(value) : value));
  const parsed = parseJson(text ?? "null", { lenient: true });
  if (!parsed.ok) throw new TypeError(parsed.fault.message);
  return parsed.value;
}

const choiceOf = (answer: Answer | boolean): Answer =>
  answer === true ? "once" : (ANSWERS.find((known) => known === answer) ?? "no");

const checkPreconditions = ({ preconditions = [] }: CallOptions): Refused | undefined =>
  preconditions.every(({ name, value }) => isName(name) && isName(value))
    ? undefined
    : malformed("precondition: its name and value must be strings that are not empty");

const withheld = (): Refused =>
  refuse(
    "content",
    "OUTPUT_WITHHELD",
    "the call ran, but its result could not be checked and is withheld; do not repeat it",
  );

/** Guards one tool in one session. `wrap` and every adapter call through it. */
export class ToolGate {
  readonly #session: GuardSession;
  readonly #toolset: Toolset;
  readonly #tool: string;

  constructor(session: GuardSession, toolset: Toolset, tool: string) {
    this.#session = session;
    this.#toolset = toolset;
    this.#tool = tool;
  }

  /** What a person would be asked about this call, if anything. It records nothing. */
  async question(text: string): Promise<string | undefined> {
    const judged = await this.#session.preview(this.#toolset, { tool: this.#tool, arguments: text });
    if (!judged.ok || judged.value.decision.verdict !== "ask") return undefined;
    return [...explanation(judged.value, COVERAGE.sdk), ...argumentLines(judged.value.request.arguments)].join("\n");
  }

  /** Records a call that cannot be proposed. Where the guard finds fault with the arguments too, its hint is the better one. */
  async reject(given: unknown, reason: Refusal): Promise<Refused> {
    const text = textOf(given);
    const judged = text.ok
      ? await this.#session.preview(this.#toolset, { tool: this.#tool, arguments: text.value }).catch(() => undefined)
      : undefined;
    const refusal = judged?.ok === false && judged.refusal.fence === "argument" ? judged.refusal : reason;
    await this.#session.refuseEarly(this.#toolset.server, this.#tool, refusal);
    return { ok: false, refusal };
  }

  /** `execute` gets a fresh parse of the very text that was checked. */
  async pass<T>(text: string, execute: (args: unknown) => T | Promise<T>, options: PassOptions): Promise<Outcome<T>> {
    const refused = roundedNumber(text) ?? checkPreconditions(options);
    if (refused) return this.reject(text, refused.refusal);
    const verdict = await this.#propose(text, options);
    if (verdict.kind === "refuse") return { ok: false, refusal: verdict.refusal };
    if (verdict.kind === "ask") return { ok: false, refusal: verdict.question.refusal };
    if (verdict.kind === "earlier") return this.#replay(text, verdict.earlier);
    const { run } = verdict;
    let output: T;
    try {
      output = await execute(JSON.parse(text));
    } catch (error) {
      const message = await run.finish(outcomeOfThrow(error, "throws"), messageOf(error)).catch(() => undefined);
      if (message === undefined) return withheld();
      throw message === messageOf(error) ? error : new Error(message as string);
    }
    return this.#release(run, output, options.idempotencyKey !== undefined && !options.forgetResult);
  }

  async #propose(text: string, { idempotencyKey, preconditions, approve }: PassOptions): Promise<CallVerdict> {
    const proposal = { tool: this.#tool, arguments: text, idempotencyKey, preconditions };
    const verdict = await this.#session.propose(this.#toolset, proposal);
    if (verdict.kind !== "ask" || !approve) return verdict;
    const { question } = verdict;
    const answer = await approve({ id: question.id, text: question.text, choices: question.choices });
    if (answer === undefined) return verdict;
    // If the ledger is down, the next proposal says so.
    await question.answer(choiceOf(answer)).catch(() => {});
    return this.#session.propose(this.#toolset, proposal);
  }

  /** Output that needs no cleaning is handed back as the very value that it was. */
  async #release<T>(run: AuthorizedRun, output: T, keeps: boolean): Promise<Outcome<T>> {
    try {
      const json = jsonOf(output);
      const released = (admitted: Json): T => (admitted === json ? output : (toPlain(admitted) as T));
      const admitted = await run.finish(
        "ok",
        json,
        keeps ? (kept): string | undefined => recordOf(released(kept)) : undefined,
      );
      return { ok: true, value: released(admitted), replayed: false };
    } catch {
      await run.end("ok");
      return withheld();
    }
  }

  /** A recorded result may come from another session, and taints this one just the same. */
  async #replay<T>(text: string, earlier: EarlierCall): Promise<Outcome<T>> {
    const [outcome, args] = [replayOf<T>(earlier), parseArguments(text)];
    if (!outcome.ok || !args.ok) return outcome;
    return this.#session
      .admitResult(this.#toolset, this.#tool, args.value, jsonOf(outcome.value), false)
      .then(() => outcome, withheld);
  }
}
