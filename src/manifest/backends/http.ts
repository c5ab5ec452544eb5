import { isUtf8 } from "node:buffer";
import type { LookupAddress } from "node:dns";
import dns from "node:dns/promises";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { codeOf, Failure, messageOf, orAbsent } from "../../text/failure.ts";
import { VERSION } from "../../text/version.ts";
import { isPublicAddress, OUT_OF_SCOPE, type TargetScope } from "../scope.ts";
import { MisplacedValue } from "../template.ts";
import {
  type BackendCall,
  type BackendOutcome,
  cutOffBy,
  type ManifestBackend,
  type Plan,
  tooMuchOutput,
} from "./backend.ts";
import { buildRequest, type FilledRequest, type HttpTemplate, parseHttpUrl } from "./http-request.ts";

const MOST_REDIRECTS = 5;
const BROKEN_CONNECTION = /^(?:ECONNRESET|EPIPE|HPE_)/;
/** A load balancer's statuses, which say nothing of what the server behind it did. */
const PROXY_GAVE_UP = [502, 504];

const isRetrieval = ({ method }: FilledRequest): boolean => method === "GET" || method === "HEAD";

/** A write is not followed where it is unclear whether it was done: a GET would pass for it, and a repeat may do it twice. */
function redirected(request: FilledRequest, status: number): FilledRequest | undefined {
  if (status === 307 || status === 308) return request;
  if (status < 301 || status > 303) return undefined;
  if (isRetrieval(request)) return { ...request, body: undefined };
  const wasDone = status === 303 || (status === 302 && request.method === "POST");
  return wasDone ? { ...request, method: "GET", body: undefined } : undefined;
}

/** A host that the manifest's author wrote may be internal. One that a caller or a redirect chose must be in the scope. */
async function resolve({ hostname }: URL, isOwn: boolean, scope: TargetScope | undefined): Promise<LookupAddress[]> {
  if (scope?.excludes(hostname)) throw new Failure("the scope file excludes the host");
  const addresses = await dns.lookup(hostname.replace(/^\[|\]$/g, ""), { all: true });
  for (const { address } of addresses) {
    if (scope?.excludes(address)) throw new Failure("the host resolves to an address that the scope file excludes");
    if (!isOwn && !isPublicAddress(address) && !scope?.allows(address)) {
      throw new Failure("the host resolves to a private or local address that the scope file does not list");
    }
  }
  return addresses;
}

async function send(
  url: URL,
  request: FilledRequest,
  addresses: LookupAddress[],
  signal: AbortSignal,
): Promise<http.IncomingMessage> {
  // The connection goes to the addresses that were judged, whatever the name resolves to by now.
  const lookup: LookupFunction = (_name, { all }, done) =>
    process.nextTick(() =>
      all ? done(null, addresses) : done(null, addresses[0]?.address ?? "", addresses[0]?.family),
    );
  const headers = { "user-agent": `toolfence/${VERSION}`, ...request.headers };
  const options = { method: request.method, headers, lookup, signal, agent: false };
  const outgoing = (url.protocol === "https:" ? https : http).request(url, options);
  // Node sends the body of a GET or DELETE with no length, so that a server reads it as the next request.
  if (request.body !== undefined) outgoing.setHeader("content-length", Buffer.byteLength(request.body));
  // A later error also ends the response, which reports it.
  outgoing.on("error", () => {}).end(request.body);
  return (await once(outgoing, "response"))[0];
}

async function follow(
  first: FilledRequest,
  scope: TargetScope | undefined,
  signal: AbortSignal,
  onAnswer: () => void,
): Promise<http.IncomingMessage> {
  let request = first;
  let url = parseHttpUrl(first.url);
  let ownOrigin = first.hostChosenBy ? undefined : url.origin;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await send(url, request, await resolve(url, url.origin === ownOrigin, scope), signal);
    const { statusCode = 0, headers } = response;
    onAnswer();
    const again = redirected(request, statusCode);
    if (!again || headers.location === undefined) return response;
    response.destroy();
    const next = parseHttpUrl(headers.location, url);
    request = again;
    if (next.origin !== url.origin) {
      const upgrade = next.host === url.host && next.protocol === "https:";
      if (!upgrade && !scope?.allows(next.hostname))
        throw new Failure("it redirects to a host that the scope file does not list");
      if (next.protocol === "http:" && url.protocol === "https:") throw new Failure("it redirects from https to http");
      // Headers and a body may hold secrets, which are for the first origin alone.
      if (!upgrade && request.body !== undefined)
        throw new Failure("it redirects the request's body to another origin");
      if (!upgrade) request = { ...request, headers: {} };
      else if (url.origin === ownOrigin) ownOrigin = next.origin;
    }
    url = next;
  }
  throw new Failure(`it redirects more than ${MOST_REDIRECTS} times`);
}

async function readBody(response: http.IncomingMessage, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return Buffer.concat(chunks);
}

/** Servers often name an older character set for what is UTF-8, so the name counts only if the bytes are not. */
function asUtf8(body: Buffer, contentType = ""): Buffer {
  const charset = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  if (!charset || isUtf8(body)) return body;
  return orAbsent(() => Buffer.from(new TextDecoder(charset).decode(body))) ?? body;
}

export function httpBackend(template: HttpTemplate, scope: TargetScope | undefined): ManifestBackend {
  const { success_status: successes, error_status: errors } = template;
  const succeeded = (status: number): boolean =>
    successes.length > 0 ? successes.includes(status) : !errors.includes(status) && status >= 200 && status < 300;
  return {
    plan(_args, lookup): Plan {
      const { method, url, headers, body, hostChosenBy } = buildRequest(template, lookup);
      if (hostChosenBy && scope && !scope.allows(new URL(url).hostname)) {
        throw new MisplacedValue(hostChosenBy, "ARG_OUT_OF_SCOPE", OUT_OF_SCOPE);
      }
      return { command: `${method} ${url}`, details: { method, url, headers, body } };
    },
    async run({ lookup, secrets, signal, maxBytes }: BackendCall): Promise<BackendOutcome> {
      const request = buildRequest(template, secrets.over(lookup));
      let mayHaveWritten = false;
      try {
        const response = await follow(request, scope, signal, () => {
          mayHaveWritten = !isRetrieval(request);
        });
        const body = await readBody(response, maxBytes);
        const httpStatus = response.statusCode ?? 0;
        const failed = succeeded(httpStatus) ? undefined : `the server answered with status ${httpStatus}`;
        const cutOff = PROXY_GAVE_UP.includes(httpStatus);
        if (body.length > maxBytes)
          return { output: body.subarray(0, maxBytes), httpStatus, error: tooMuchOutput(maxBytes), cutOff };
        return { output: asUtf8(body, response.headers["content-type"]), httpStatus, error: failed, cutOff };
      } catch (error) {
        if (BROKEN_CONNECTION.test(codeOf(error) ?? ""))
          return cutOffBy("the connection broke before the whole answer had come");
        if (mayHaveWritten) return cutOffBy(messageOf(error));
        throw error;
      }
    },
  };
}
