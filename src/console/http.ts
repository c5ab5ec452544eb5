import fs from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createRequire } from "node:module";
import { json as readJson } from "node:stream/consumers";
import type { LoginKind } from "./api-types.ts";

const LARGEST_BODY = 65_536;

const SECURITY_HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script-src", "style-src", "img-src", "connect-src"].map((kind) => `${kind} 'self'`),
    ...["base-uri", "form-action", "frame-ancestors"].map((kind) => `${kind} 'none'`),
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

export interface ConsoleReply {
  readonly status?: number;
  readonly headers?: Readonly<Record<string, string | string[]>>;
  readonly body?: string | Buffer;
}

export interface Viewer {
  readonly subject: string;
  readonly tenant: string;
  /** From the sign-in, where an identity provider makes it. */
  readonly groups?: readonly string[] | undefined;
  /** Whether this request may approve or change anything. */
  readonly mayAct: boolean;
}

/** A request that has passed the host check and, if it is a POST, the origin check. */
export interface ConsoleRequest {
  /** The method and the path below the console's address, as in `GET api/waiting`. */
  readonly route: string;
  readonly url: URL;
  readonly headers: IncomingMessage["headers"];
  readonly body: unknown;
}

export interface ConsoleLogin {
  readonly kind: LoginKind;
  /** Answers the routes that sign in and out, and no others. */
  serve(request: ConsoleRequest): Promise<ConsoleReply | undefined>;
  viewer(request: ConsoleRequest): Promise<Viewer | undefined>;
}

/** Ends a request with a sentence for the person. */
export class HttpError extends Error {
  readonly status: number;
  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const json = (value: unknown, status = 200): ConsoleReply => ({
  status,
  headers: { "content-type": "application/json" },
  body: JSON.stringify(value ?? null),
});

export const redirect = (location: string, ...cookies: string[]): ConsoleReply => ({
  status: 303,
  headers: { location, "set-cookie": cookies },
});

export const readAsset = (file: string): Promise<Buffer> =>
  fs.readFile(createRequire(import.meta.url).resolve(`#page/${file}`));

export function send(response: ServerResponse, { status = 200, headers, body }: ConsoleReply): void {
  response.writeHead(status, { ...SECURITY_HEADERS, ...headers }).end(body);
}

/** Another site can send neither our origin nor, without a preflight that we never grant, this content type. */
export async function readOwnPost(request: IncomingMessage, origin: string): Promise<unknown> {
  const { headers } = request;
  if (headers.origin !== origin || headers["content-type"] !== "application/json")
    throw new HttpError(403, "Only the console's own page may do this.");
  if (!(Number(headers["content-length"]) <= LARGEST_BODY)) throw new HttpError(413, "The request is too large.");
  return readJson(request).catch(() => Promise.reject(new HttpError(400, "The request is not JSON.")));
}
