import { type Id, keyOf, type Message } from "../../mcp/message.ts";
import type { Json, JsonObject } from "../../text/json.ts";

interface Batch {
  awaited: number;
  readonly responses: JsonObject[];
}

/** A batch is judged and forwarded message by message; its responses go back together, as the client expects. */
export class Batches {
  readonly #byId = new Map<string | number, Batch>();
  readonly #send: (message: Json, relatedTo?: Id) => void;

  constructor(send: (message: Json, relatedTo?: Id) => void) {
    this.#send = send;
  }

  expect(messages: readonly Message[]): void {
    const batch: Batch = { awaited: 0, responses: [] };
    for (const message of messages) {
      const asks = message.kind === "request" || (message.kind === "unreadable" && message.hasMethod);
      if (!asks || message.id === undefined || this.#byId.has(keyOf(message.id))) continue;
      this.#byId.set(keyOf(message.id), batch);
      batch.awaited++;
    }
  }

  /** Without a response, the request was cancelled and none will come. */
  answer(id: Id, response?: JsonObject): void {
    const batch = this.#byId.get(keyOf(id));
    if (!batch) return void (response && this.#send(response, id));
    this.#byId.delete(keyOf(id));
    if (response) batch.responses.push(response);
    if (--batch.awaited === 0 && batch.responses.length > 0) this.#send(batch.responses, id);
  }
}
