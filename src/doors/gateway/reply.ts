import type { IncomingMessage, ServerResponse } from "node:http";
import { STREAM_TYPE } from "../../mcp/http/body.ts";
import { canonical, type Json } from "../../text/json.ts";
import { sendJson } from "./rejection.ts";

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
