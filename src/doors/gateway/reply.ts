import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { JSON_TYPE, STREAM_TYPE } from "../../mcp/http/body.ts";
import { RPC } from "../../mcp/message.ts";
import { canonical, type Json, type JsonLike } from "../../text/json.ts";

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

/** Well inside the minute after which clients and load balancers give up. */
const KEEP_ALIVE_MS = 15_000;
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;
const STREAM_HEADERS = { "content-type": STREAM_TYPE, "cache-control": "no-store", "x-accel-buffering": "no" };

const eventOf = (message: Json): string => `event: message\ndata: ${canonical(message)}\n\n`;

/** One HTTP response: plain JSON if the answer is all there is, else an event stream. It never makes a writer wait. */
export class HttpReply {
  readonly streams: boolean;
  /** What it ended with. */
  answer: Json | undefined;
  /** Called if the client goes, or is cut off, before the end. */
  onDropped: (() => void) | undefined;
  readonly #namesStreams: boolean;
  readonly #response: ServerResponse;
  readonly #timers: NodeJS.Timeout[] = [];

  constructor({ headers }: IncomingMessage, response: ServerResponse) {
    this.streams = /text\/(event-stream|\*)|\*\/\*/i.test(headers.accept ?? "*/*");
    this.#namesStreams = headers.accept?.includes(STREAM_TYPE) === true;
    this.#response = response;
    if (this.streams && this.open) this.#timers.push(setInterval(() => this.#keepAlive(), KEEP_ALIVE_MS));
    response.once("close", () => {
      for (const timer of this.#timers) clearTimeout(timer);
      if (!response.writableEnded) this.onDropped?.();
    });
  }

  get open(): boolean {
    return !this.#response.writableEnded && !this.#response.destroyed;
  }

  setHeader(name: string, value: string): void {
    if (!this.#response.headersSent) this.#response.setHeader(name, value);
  }

  /** For a stream with no end of its own, which must not outlast the token that opened it. */
  dropAt(time: number): void {
    const wait = time - Date.now();
    if (wait >= 2 ** 31 || !this.open) return;
    const drop = (): void => {
      this.onDropped?.();
      this.finish();
    };
    this.#timers.push(setTimeout(drop, wait));
  }

  startStream(): void {
    if (!this.#response.headersSent) this.#response.writeHead(200, STREAM_HEADERS).flushHeaders();
  }

  /** Whether the message is on its way. A client that has fallen far behind is cut off. */
  note(message: Json): boolean {
    if (this.#response.writableLength > MAX_UNREAD_BYTES) this.#response.destroy();
    if (!this.streams || !this.open) return false;
    this.startStream();
    this.#response.write(eventOf(message));
    return true;
  }

  /** The handshake era's usual form, for a client that names it: a stream even for one message. */
  finishAsStream(answer: Json): void {
    if (this.open && this.#namesStreams && !this.#response.headersSent) this.#response.writeHead(200, STREAM_HEADERS);
    this.finish(answer);
  }

  finish(answer?: Json, status = 200): void {
    if (!this.open) return;
    this.answer = answer;
    if (this.#response.headersSent) this.#response.end(answer === undefined ? undefined : eventOf(answer));
    else if (answer === undefined) this.#response.writeHead(202, { "content-length": 0 }).end();
    else sendJson(this.#response, status, canonical(answer));
  }

  #keepAlive(): void {
    // Silence lets the socket's own time limit end a client that reads nothing.
    if (!this.open || this.#response.writableNeedDrain) return;
    this.startStream();
    this.#response.write(":\n\n");
  }
}
