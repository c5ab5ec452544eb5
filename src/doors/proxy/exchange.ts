import type { Request, Response } from "../../mcp/message.ts";
import type { JsonObject } from "../../text/json.ts";

/** One request of the client's, from its arrival until it is answered or given up. */
export class Exchange {
  readonly request: Request;
  /** Set once the server has the request: turns its response into what the client may see. */
  release: ((response: Response) => Promise<JsonObject>) | undefined;
  /** Called if it ends with no response from the server. */
  onAbandoned: (() => void) | undefined;
  #abandoned = false;

  constructor(request: Request) {
    this.request = request;
  }

  get abandoned(): boolean {
    return this.#abandoned;
  }

  abandon(): void {
    if (this.#abandoned) return;
    this.#abandoned = true;
    this.onAbandoned?.();
  }
}
