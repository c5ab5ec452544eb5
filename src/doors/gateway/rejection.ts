import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { JSON_TYPE } from "../../mcp/http/body.ts";
import { RPC } from "../../mcp/message.ts";
import type { JsonLike } from "../../text/json.ts";

/** A request that is turned away before any server sees it. Its message is safe to show to the caller. */
export class Rejection extends Error {
  readonly status: number;
  readonly code: number;
  readonly headers: OutgoingHttpHeaders;
  readonly data: JsonLike | undefined;

  constructor(
    status: number,
    message: string,
    more: { code?: number; data?: JsonLike; headers?: OutgoingHttpHeaders } = {},
  ) {
    super(message);
    this.status = status;
    this.code = more.code ?? (status >= 500 ? RPC.internal : RPC.invalidRequest);
    this.data = more.data;
    this.headers = more.headers ?? {};
  }
}

export const retryAfter = (seconds: number): { headers: OutgoingHttpHeaders } => ({
  headers: { "retry-after": String(Math.ceil(seconds)) },
});

export function sendJson(response: ServerResponse, status: number, text: string, headers?: OutgoingHttpHeaders): void {
  const length = Buffer.byteLength(text);
  response.writeHead(status, { "content-type": JSON_TYPE, "content-length": length, ...headers }).end(text);
}
