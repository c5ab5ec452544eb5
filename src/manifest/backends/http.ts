import type { LookupAddress } from "node:dns";
import dns from "node:dns/promises";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { codeOf, Failure } from "../../text/failure.ts";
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
const REDIRECTS = [301, 302, 303, 307, 308];
/** A load balancer's statuses, which say nothing of what the server behind it did. */
const PROXY_GAVE_UP = [502, 504];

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
  const outgoing = (url.protocol === "https:" ? https : http).request(url, options).end(request.body);
  // A later error also ends the response, which reports it.
  outgoing.on("error", () => {});
  return (await once(outgoing, "response"))[0];
}

async function follow(
  first: FilledRequest,
  scope: TargetScope | undefined,
  signal: AbortSignal,
): Promise<http.IncomingMessage> {
  let request = first;
  let url = parseHttpUrl(first.url);
  let ownOrigin = first.hostChosenBy ? undefined : url.origin;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await send(url, request, await resolve(url, url.origin === ownOrigin, scope), signal);
    const { statusCode = 0, headers } = response;
    if (!REDIRECTS.includes(statusCode) || headers.location === undefined) return response;
    response.destroy();
    const next = parseHttpUrl(headers.location, url);
    if (statusCode <= 303 && request.method !== "HEAD") request = { ...request, method: "GET", body: undefined };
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
      try {
        const response = await follow(buildRequest(template, secrets.over(lookup)), scope, signal);
        const body = await readBody(response, maxBytes);
        const httpStatus = response.statusCode ?? 0;
        const failed = succeeded(httpStatus) ? undefined : `the server answered with status ${httpStatus}`;
        const error = body.length > maxBytes ? tooMuchOutput(maxBytes) : failed;
        return { output: body.subarray(0, maxBytes), httpStatus, error, cutOff: PROXY_GAVE_UP.includes(httpStatus) };
      } catch (error) {
        if (codeOf(error) === "ECONNRESET") return cutOffBy("the connection broke before the whole answer had come");
        throw error;
      }
    },
  };
}
