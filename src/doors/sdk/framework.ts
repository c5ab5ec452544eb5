import { createCipheriv, createDecipheriv, hash, randomBytes } from "node:crypto";
import { type Question, viewOf } from "../../guard/approvals/views.ts";
import { type Refusal, refusalSentence } from "../../kernel/refusal.ts";
import type { StoredQuestion } from "../../ledger/api/approvals.ts";
import { digest } from "../../text/digest.ts";
import { Failure } from "../../text/failure.ts";
import type { AdapterOptions, ApprovalOptions, Reply } from "./api.ts";
import { type ResultCodec, ToolGate } from "./gate.ts";
import type { SessionInternals } from "./internals.ts";
import { checkedApprover, warnOfMisspelt } from "./options.ts";
import type { Outcome } from "./store.ts";
import type { DescribedTool } from "./toolset-cache.ts";

const ASK_AGAIN =
  "it needs an approval that it does not have, or that has expired; repeat exactly this call to ask for one";
const CIPHER = "aes-256-gcm";
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** `names` are those of the tools that can be guarded. */
export function checkOptions(names: readonly string[], options: ApprovalOptions, { log }: SessionInternals): void {
  warnOfMisspelt("guardTools call", options, log);
  if (options.approver) checkedApprover(options.approver);
  const unknown = Object.keys(options.tools ?? {}).find((key) => !names.includes(key));
  if (unknown !== undefined)
    throw new Failure(`the options describe ${unknown}, which is not one of the tools that can be guarded`);
}

/** The gate for a framework's tool, with what the adapter's options say of it. */
export function adapterGate(internals: SessionInternals, tool: DescribedTool, options: AdapterOptions): ToolGate {
  const { server, tools } = options;
  const entry = tools?.[tool.name] ?? {};
  warnOfMisspelt("tool's entry", entry, internals.log);
  return new ToolGate(internals, internals.toolsets.of({ ...entry, ...tool, server }), tool.name, entry.facts);
}

export const refusalError = (refusal: Refusal): Error => new Error(refusalSentence(refusal), { cause: refusal });

/**
 * A resent approval must get the first run's result, but the host never asked for results to be stored. So they are
 * encrypted under the approval's id, which stands in the host's messages and not in the ledger.
 */
function encryptedUnder(approvalId: string): ResultCodec {
  const key = hash("sha256", `result ${approvalId}`, "buffer");
  return {
    encode(text): string {
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv(CIPHER, key, iv);
      return Buffer.concat([iv, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64");
    },
    decode(stored): string {
      const bytes = Buffer.from(stored, "base64");
      const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES));
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    },
  };
}

/** A yes that the framework holds for one call. */
export interface FrameworkApproval {
  readonly callId: string;
  /** However often this is presented, it is one run. */
  readonly id: string;
  /** Set if the person said yes to every call of this tool, so that the framework put no question about this one. */
  readonly standing?: boolean;
}

/** A gate for frameworks that first ask whether a call needs approval, and run it later, perhaps in another process. */
export class FrameworkGate {
  readonly tool: ToolGate;
  readonly #internals: SessionInternals;
  readonly #name: string;
  readonly #options: ApprovalOptions;

  constructor(internals: SessionInternals, tool: DescribedTool, options: ApprovalOptions) {
    this.tool = adapterGate(internals, tool, options);
    this.#internals = internals;
    this.#name = tool.name;
    this.#options = options;
  }

  /** Opens the call's question in the ledger, if it has one. `run` decides again, so an error here lets nothing through. */
  async needsApproval(text: string, callId: string): Promise<boolean> {
    const question = await this.tool.ask(text, this.#hostCall(callId)).catch(() => undefined);
    if (question) this.#options.onQuestion?.({ ...viewOf(question.stored), callId });
    return question !== undefined;
  }

  /** A yes counts only while the question that it was given to is open. A later question needs its own. */
  async run<T>(
    text: string,
    approval: FrameworkApproval | undefined,
    execute: (args: unknown) => T | Promise<T>,
  ): Promise<Outcome<T>> {
    const { approver } = this.#options;
    const asked = approval && (await this.#pendingFor(approval.callId).catch(() => undefined));
    let current: Question | undefined;
    const approve = (question: Question): Reply | undefined => {
      current = question;
      // The framework's messages may have come back from a browser, with other arguments under the same call id.
      const wasShown = asked !== undefined && asked.display === question.arguments;
      if (!wasShown && !approval?.standing) return undefined;
      return approver ? { ...approver, answer: "once" } : "once";
    };
    const once = approval && { idempotencyKey: `approval ${digest(approval.id)}`, codec: encryptedUnder(approval.id) };
    try {
      const outcome = await this.tool.run(text, execute, { ...once, approve });
      const canAskAgain =
        !outcome.ok && outcome.refusal.code === "APPROVAL_REQUIRED" && !Array.isArray(current?.approvers);
      return canAskAgain ? { ok: false, refusal: { ...outcome.refusal, hint: ASK_AGAIN } } : outcome;
    } finally {
      // If the session has read more since it asked, this call's question is another one, and the first is left over.
      if (asked && asked.id !== current?.id) await this.#internals.session.questions.withdraw(asked).catch(() => {});
    }
  }

  /** Puts the framework's no on record. */
  async decline(callId: string): Promise<void> {
    const question = await this.#pendingFor(callId);
    if (question) await this.#internals.session.questions.decline(question, this.#options.approver);
  }

  /** A host that gives no session id begins a new session with each request, the one that resumes included. */
  async #pendingFor(callId: string): Promise<StoredQuestion | undefined> {
    const { session, id, resumable } = this.#internals;
    const candidates = await session.questions.pendingFor(this.#hostCall(callId));
    return candidates.find(({ call }) => call.session === id || !resumable);
  }

  #hostCall(callId: string): string {
    return digest(JSON.stringify([this.#options.server, this.#name, callId]));
  }
}
