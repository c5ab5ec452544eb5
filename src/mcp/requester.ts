import { randomUUID } from "node:crypto";
import { Failure } from "../text/failure.ts";
import { type Json, type JsonLike, type JsonObject, member } from "../text/json.ts";
import { CANCELLED, envelope, type Id, type RpcResponse } from "./message.ts";

/** The peer answered a request of ours with an error. */
export class RemoteError extends Failure {
  readonly error: Json;
  constructor(method: string, error: Json) {
    const message = member(error, "message");
    super(
      `${method} failed: ${typeof message === "string" ? JSON.stringify(message.slice(0, 200)) : "no reason given"}`,
    );
    this.error = error;
  }
}

export interface RequestOptions {
  readonly signal?: AbortSignal;
  /** The peer's own request on whose behalf this one is sent. */
  readonly relatedTo?: Id;
}

const PATIENCE_MS = 60_000;

/** Sends requests of our own on a connection that also carries other people's, under ids that nobody can guess. */
export class Requester {
  readonly #prefix = `toolfence-${randomUUID()}-`;
  readonly #waiting = new Map<string, (outcome: RpcResponse | Error) => void>();
  readonly #send: (message: JsonObject, relatedTo?: Id) => void;
  #count = 0;
  #closed: Error | undefined;

  constructor(send: (message: JsonObject, relatedTo?: Id) => void) {
    this.#send = send;
  }

  request(
    method: string,
    params: JsonLike,
    { signal = AbortSignal.timeout(PATIENCE_MS), relatedTo }: RequestOptions = {},
  ): Promise<Json> {
    if (this.#closed) return Promise.reject(this.#closed);
    const tooLate = (): Failure => new Failure(`${method} got no answer in time`);
    if (signal.aborted) return Promise.reject(tooLate());
    const id = `${this.#prefix}${this.#count++}`;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        this.#send(envelope({ method: CANCELLED, params: { requestId: id } }), relatedTo);
        this.fail(id, tooLate());
      };
      signal.addEventListener("abort", giveUp);
      this.#waiting.set(id, (outcome) => {
        this.#waiting.delete(id);
        signal.removeEventListener("abort", giveUp);
        if (outcome instanceof Error) reject(outcome);
        else if (outcome.result === undefined) reject(new RemoteError(method, outcome.json.get("error") ?? null));
        else resolve(outcome.result);
      });
      this.#send(envelope({ id, method, params }), relatedTo);
    });
  }

  /** True of late answers too, so that they are never passed on as somebody else's. */
  owns(id: Id): id is string {
    return typeof id === "string" && id.startsWith(this.#prefix);
  }

  settle(id: string, response: RpcResponse): void {
    this.#waiting.get(id)?.(response);
  }

  fail(id: string, error: Error): void {
    this.#waiting.get(id)?.(error);
  }

  close(error: Error): void {
    this.#closed = error;
    for (const settle of this.#waiting.values()) settle(error);
  }
}
