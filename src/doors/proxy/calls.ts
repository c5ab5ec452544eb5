import type { OpenQuestion } from "../../guard/approvals/question.ts";
import type { ProposedCall } from "../../guard/pipeline.ts";
import type { AuthorizedRun } from "../../guard/run.ts";
import type { GuardSession } from "../../guard/session.ts";
import { readCall } from "../../guard/tools/reads.ts";
import { type Refusal, refusalSentence } from "../../kernel/refusal.ts";
import { isModern, META } from "../../mcp/era.ts";
import { envelope, errorCode, errorResponse, RPC, type RpcRequest, type RpcResponse } from "../../mcp/message.ts";
import { refusalResult } from "../../mcp/refusal.ts";
import { RemoteError, type Requester } from "../../mcp/requester.ts";
import { isReadMethod } from "../../policy/facts.ts";
import { messageOf } from "../../text/failure.ts";
import { isArray, isObject, type Json, type JsonObject, member, withMember } from "../../text/json.ts";
import { Recent } from "../../text/recent.ts";
import type { Catalogue } from "./catalogue.ts";
import { choiceIn, formFor, QUESTION_KEY, showsForms } from "./elicitation.ts";
import type { Exchange } from "./exchange.ts";
import { isRetryKey, keepForRetry, RETRY_KEY, replayed } from "./retries.ts";
import { answerInstead } from "./screening.ts";

interface CallsOptions {
  readonly session: GuardSession;
  readonly catalogue: Catalogue;
  readonly client: Requester;
  readonly toServer: (message: JsonObject) => void;
  readonly answer: (exchange: Exchange, response: JsonObject) => void;
  readonly conceal?: ((text: string) => string) | undefined;
}

const COMMON_PARAMS = ["_meta", "inputResponses", "requestState"];
/** The methods that the guard judges, with their own params. A server might take any other member for one of these. */
export const JUDGED_METHODS: ReadonlyMap<string, readonly string[]> = new Map([
  ["tools/call", ["name", "arguments", "task"]],
  ["resources/read", ["uri"]],
  ["prompts/get", ["name", "arguments"]],
]);
const MAX_TASKS = 1000;
const NO_ARGUMENTS: JsonObject = new Map();
const CANCELLED: Refusal = { fence: "wire", code: "CALL_CANCELLED", hint: "it was given up before it was judged" };

function toolCallIn(params: JsonObject | undefined): ProposedCall | string {
  const [tool, args] = [params?.get("name"), params?.get("arguments") ?? NO_ARGUMENTS];
  if (typeof tool !== "string") return "it names no tool";
  return isObject(args) ? { tool, arguments: args } : "its arguments are not an object";
}

/** The call as the guard takes it, or what is wrong with its shape. */
function proposalIn({ method, params }: RpcRequest): ProposedCall | string {
  const call = isReadMethod(method) ? readCall(method, params) : toolCallIn(params);
  if (typeof call === "string") return call;
  for (const key of params?.keys() ?? [])
    if (!COMMON_PARAMS.includes(key) && !JUDGED_METHODS.get(method)?.includes(key))
      return "its params have a member that MCP does not define";
  const state = params?.get("requestState") ?? undefined;
  const idempotencyKey = member(params, "_meta", RETRY_KEY);
  if (idempotencyKey !== undefined && !isRetryKey(idempotencyKey))
    return `its ${RETRY_KEY} is not up to 200 visible ASCII characters`;
  const proposal = { tool: call.tool, arguments: call.arguments, idempotencyKey };
  if (state === undefined) return proposal;
  if (typeof state !== "string") return "its requestState is not a string";
  return { ...proposal, resume: { state, choice: choiceIn(member(params, "inputResponses", QUESTION_KEY)) } };
}

/** What the server gets of a resumed call: its own state back, and never the answer to a question of ours. */
function forwarded(request: JsonObject, params: JsonObject, { continues }: AuthorizedRun): JsonObject {
  if (!params.has("requestState")) return request;
  const next = new Map(params);
  next.delete("requestState");
  if (!continues) next.delete("inputResponses");
  else if (continues.state !== undefined) next.set("requestState", continues.state);
  return withMember(request, "params", next);
}

/** Takes each tool call, and each read of a resource or prompt, to the guard, and carries out its verdict in the client's era. */
export class Calls {
  /** From the handshake, if there was one. */
  clientCapabilities: Json | undefined;
  #options: CallsOptions;
  readonly #questions = new Set<AbortController>();
  readonly #tasks = new Recent<AuthorizedRun, Json>(MAX_TASKS);
  readonly #unfinished = new Set<Promise<void>>();
  /** Calls reach the server in the order in which they came, except those that wait for a person. */
  #admission: Promise<void> = Promise.resolve();

  constructor(options: CallsOptions) {
    this.#options = options;
  }

  start(exchange: Exchange, mayAsk = true): void {
    this.#admission = this.#admission
      .then(() => this.#admit(exchange, mayAsk))
      .catch((error: unknown) => this.#fail(exchange, error));
  }

  /** Calls `forward` for a request that is neither a call nor a read, unless this caller may not send it. */
  screen(exchange: Exchange, forward: () => void): void {
    this.#admission = this.#admission
      .then(async () => {
        const { session, catalogue, answer } = this.#options;
        const own = await answerInstead(session, session.readsOf(catalogue.server), exchange.request);
        if (own) answer(exchange, own);
        else if (!exchange.abandoned) forward();
      })
      .catch((error: unknown) => this.#fail(exchange, error));
  }

  /** Replaces the session between two calls, so that each call is judged by one session throughout. */
  rebind(session: GuardSession, alongside: () => void): void {
    this.#admission = this.#admission.then(() => {
      this.#options = { ...this.#options, session };
      alongside();
    });
  }

  dropQuestions(): void {
    this.clientCapabilities = undefined;
    for (const question of this.#questions) question.abort();
  }

  async end(): Promise<void> {
    this.dropQuestions();
    // A gateway outlives this connection, and would hold them for running for as long.
    for (const run of this.#tasks.values()) this.#track(run.end("unknown"));
    await Promise.all([this.#admission, ...this.#unfinished]);
  }

  /** A page of `tasks/list`, less the tasks that no call of this connection started. */
  ownTasksIn(page: Json): Json {
    const tasks = member(page, "tasks");
    if (!isObject(page) || !isArray(tasks)) return page;
    const own = tasks.filter((task) => this.#tasks.get(member(task, "taskId") ?? null));
    return withMember(page, "tasks", own);
  }

  /** A task's result belongs to the call that started it. `undefined` if this is no such result. */
  async releaseTask(method: string, params: JsonObject | undefined, result: Json): Promise<Json | undefined> {
    const run = method.startsWith("tasks/") ? this.#tasks.get(params?.get("taskId") ?? null) : undefined;
    const status = member(result, "status");
    if (method === "tasks/result") return run?.finish(member(result, "isError") === true ? "error" : "ok", result);
    // Like any call that was cut off, it may have taken effect.
    if (status === "cancelled") await run?.end("unknown");
    if (status !== "completed" && status !== "failed") return run?.admit(result);
    // In the older era only `tasks/result` holds the result, but a task whose result is an error is `failed` there.
    const failed = status === "failed" || member(result, "result", "isError") === true;
    return run?.finish(failed ? "error" : "ok", result);
  }

  /** An error in place of a task's result, or a task that the server has forgotten, is the last word on its call. */
  async noteTaskError({ method, params }: RpcRequest, error: Json): Promise<void> {
    const isForgotten = method === "tasks/get" && errorCode(error) === RPC.invalidParams;
    if (isForgotten || method === "tasks/result") await this.#tasks.get(params?.get("taskId") ?? null)?.end("unknown");
  }

  async #admit(exchange: Exchange, mayAsk: boolean): Promise<void> {
    const { session, catalogue, toServer, answer } = this.#options;
    const { id, method, params, json } = exchange.request;
    const proposal = proposalIn(exchange.request);
    if (typeof proposal === "string") {
      const refusal: Refusal = { fence: "wire", code: "MESSAGE_UNREADABLE", hint: proposal };
      await session.refuseEarly(catalogue.server.name, "", refusal);
      return answer(exchange, errorResponse(id, RPC.invalidParams, `Toolfence refused a call: ${proposal}`));
    }
    const toolset = isReadMethod(method)
      ? session.readsOf(catalogue.server)
      : await catalogue.toolset(params, proposal.tool);
    if (exchange.abandoned) return session.refuseEarly(catalogue.server.name, proposal.tool, CANCELLED);
    const verdict = await session.propose(toolset, proposal);
    if (verdict.kind === "refuse") return this.#refuse(exchange, verdict.refusal);
    if (verdict.kind === "ask") return this.#ask(exchange, verdict.question, mayAsk && !proposal.resume);
    if (verdict.kind === "earlier") {
      const result = replayed(verdict.earlier);
      return result.ok
        ? answer(exchange, envelope({ id, result: result.value }))
        : this.#refuse(exchange, result.refusal);
    }
    const { run } = verdict;
    if (exchange.abandoned) return run.end("error");
    exchange.onAbandoned = (): void => this.#track(run.end("unknown"));
    exchange.release = (response): Promise<JsonObject> =>
      this.#release(run, response, proposal.idempotencyKey !== undefined);
    toServer(forwarded(json, params ?? NO_ARGUMENTS, run));
  }

  async #release(run: AuthorizedRun, { result, json }: RpcResponse, keeps: boolean): Promise<JsonObject> {
    if (result === undefined) return withMember(json, "error", await run.finish("error", json.get("error") ?? null));
    if (isObject(result) && result.get("resultType") === "input_required") {
      const state = await run.suspend(result.get("requestState"));
      const asking = (await run.admit(result)) as JsonObject;
      return withMember(json, "result", state === undefined ? asking : withMember(asking, "requestState", state));
    }
    const task = member(member(result, "resultType") === "task" ? result : member(result, "task"), "taskId");
    if (task === undefined) {
      const outcome = member(result, "isError") === true ? "error" : "ok";
      return withMember(json, "result", await run.finish(outcome, result, keeps ? keepForRetry : undefined));
    }
    const forgotten = this.#tasks.set(task, run);
    if (forgotten) this.#track(forgotten.end("unknown"));
    return withMember(json, "result", await run.admit(result));
  }

  async #ask(exchange: Exchange, question: OpenQuestion, mayAsk: boolean): Promise<void> {
    const { id, params } = exchange.request;
    const modern = isModern(params);
    const capabilities = modern ? member(params, "_meta", META.capabilities) : this.clientCapabilities;
    if (!mayAsk || question.choices.length === 0 || !showsForms(capabilities))
      return this.#refuse(exchange, question.refusal);
    if (!modern)
      return this.#track(this.#elicit(exchange, question).catch((error: unknown) => this.#fail(exchange, error)));
    const inputRequests = { [QUESTION_KEY]: { method: "elicitation/create", params: formFor(question) } };
    const result = { resultType: "input_required", inputRequests, requestState: await question.state() };
    this.#options.answer(exchange, envelope({ id, result }));
  }

  /** Holds the call open until the form or the terminal answers, then puts it through the guard again. */
  async #elicit(exchange: Exchange, question: OpenQuestion): Promise<void> {
    const [dropped, settled] = [new AbortController(), new AbortController()];
    this.#questions.add(dropped);
    exchange.onAbandoned = (): void => dropped.abort();
    if (exchange.abandoned) dropped.abort();
    const signal = AbortSignal.any([dropped.signal, settled.signal]);
    try {
      const form = this.#options.client.request("elicitation/create", formFor(question), {
        signal,
        relatedTo: exchange.request.id,
      });
      const choice = await Promise.race([form.then(choiceIn, () => undefined), question.closed(signal)]);
      if (choice && !dropped.signal.aborted) await question.answer(choice);
    } finally {
      settled.abort();
      this.#questions.delete(dropped);
    }
    if (!dropped.signal.aborted) return this.start(exchange, false);
    await question.withdraw();
    const hint = "it was given up while it waited for a person";
    this.#refuse(exchange, { fence: "approval", code: "APPROVAL_ABANDONED", hint });
  }

  #refuse(exchange: Exchange, full: Refusal): void {
    const refusal = { ...full, hint: this.#options.conceal?.(full.hint) ?? full.hint };
    const { id, method, params } = exchange.request;
    // The protocol makes these two errors of the request, not of the tool. Only a tool's result can say that it failed.
    const malformed = refusal.code === "TOOL_UNKNOWN" || refusal.code === "CONTINUATION_INVALID";
    const message = malformed ? `Toolfence refused this call: ${refusal.hint}` : refusalSentence(refusal);
    const response =
      malformed || method !== "tools/call"
        ? errorResponse(id, RPC.invalidParams, message, { ...refusal })
        : envelope({ id, result: refusalResult(refusal, isModern(params)) });
    this.#options.answer(exchange, response);
  }

  #fail(exchange: Exchange, cause: unknown): void {
    const { session, catalogue, answer } = this.#options;
    const { id, method, params } = exchange.request;
    const tool = method === "tools/call" ? String(params?.get("name")) : method;
    const hint = `it could not be judged: ${messageOf(cause)}`;
    const refusal: Refusal = { fence: "registry", code: "REGISTRY_UNAVAILABLE", hint };
    this.#track(session.refuseEarly(catalogue.server.name, tool, refusal));
    // The server's own complaint, as about a protocol version, is what the client would have heard from it.
    if (cause instanceof RemoteError) answer(exchange, envelope({ id, error: session.clean(cause.error) }));
    else this.#refuse(exchange, refusal);
  }

  #track(work: Promise<void>): void {
    this.#unfinished.add(work);
    void work.finally(() => this.#unfinished.delete(work));
  }
}
