import type { RpcRequest, RpcResponse } from "../../mcp/message.ts";
import type { JsonObject } from "../../text/json.ts";

/** One request of the client's, from its arrival until it is answered or given up. */
export class Exchange {
  readonly request: RpcRequest;
  /** Set once the server has the request: turns its response into what the client may see. */
  release: ((response: RpcResponse) => Promise<JsonObject>) | undefined;
  /** Called if it ends with no response from the server. */
  onAbandoned: (() => void) | undefined;
  #abandoned = false;

  constructor(request: RpcRequest) {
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
