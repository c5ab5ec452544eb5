import type { Refusal } from "../../kernel/refusal.ts";
import { parseArguments } from "../../kernel/request.ts";
import { normalDigest } from "../../registry/normal.ts";
import { digest } from "../../text/digest.ts";
import { Failure } from "../../text/failure.ts";
import type { AdapterOptions } from "./api.ts";
import { ToolGate } from "./gate.ts";
import type { SessionParts } from "./internals.ts";
import { warnOfMisspelt } from "./options.ts";
import type { Outcome } from "./store.ts";
import type { DescribedTool } from "./toolset-cache.ts";

const ASK_AGAIN = "it needs the user's approval; repeat exactly this call, and they will be asked";
const HELD = "The guard held this call when it was last tried. It may repeat one that was cut off.";

export function checkNames(names: readonly string[], { tools = {} }: AdapterOptions): void {
  const unknown = Object.keys(tools).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new Failure(`the options describe ${unknown}, which is not one of the tools that can be guarded`);
}

export const refusalError = (refusal: Refusal): Error =>
  new Error(`Toolfence${refusal.field ? ` (argument ${refusal.field})` : ""}: ${refusal.hint}`, { cause: refusal });

/** One step may get the model's own text and the other a parse of it, so layout must not count. */
function heldKey(text: string): string {
  const args = parseArguments(text);
  return args.ok ? normalDigest(args.value) : digest(text);
}

/** A gate for frameworks that first ask whether a call needs approval, and run it later, perhaps in another process. */
export class FrameworkGate {
  readonly #gate: ToolGate;
  readonly #parts: SessionParts;
  readonly #name: string;
  readonly #onQuestion: AdapterOptions["onQuestion"];
  /** Calls that came to need a question between the two steps. Their retry must be put to the person. */
  readonly #held = new Set<string>();

  constructor(parts: SessionParts, tool: DescribedTool, { server, tools, onQuestion }: AdapterOptions) {
    warnOfMisspelt("tool's entry", tools?.[tool.name] ?? {}, parts.log);
    this.#gate = new ToolGate(parts.session, parts.toolsets.of({ ...tools?.[tool.name], ...tool, server }), tool.name);
    this.#parts = parts;
    this.#name = tool.name;
    this.#onQuestion = onQuestion;
  }

  /** This only routes the call to a person. `run` decides again, so an error here lets nothing through. */
  async needsApproval(text: string, callId: string): Promise<boolean> {
    if (this.#parts.observes) return false;
    const asked = await this.#gate.question(text).catch(() => undefined);
    const question = asked ?? (this.#held.has(heldKey(text)) ? HELD : undefined);
    if (question !== undefined) this.#onQuestion?.({ callId, tool: this.#name, text: question });
    return question !== undefined;
  }

  /** `approval` names the yes that the framework holds for this call. However often it is presented, it is one run. */
  async run<T>(
    text: string,
    approval: string | undefined,
    execute: (args: unknown) => T | Promise<T>,
  ): Promise<Outcome<T>> {
    const approved = {
      idempotencyKey: `approval ${digest(approval ?? "")}`,
      forgetResult: true,
      approve: (): boolean => true,
    };
    const outcome = await this.#gate.pass(text, execute, approval === undefined ? {} : approved);
    this.#held.delete(heldKey(text));
    if (outcome.ok || outcome.refusal.code !== "APPROVAL_REQUIRED") return outcome;
    this.#held.add(heldKey(text));
    return { ok: false, refusal: { ...outcome.refusal, hint: ASK_AGAIN } };
  }
}
