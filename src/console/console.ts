import type { IncomingMessage } from "node:http";
import type { Handler } from "../doors/gateway/router.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Failure, messageOf } from "../text/failure.ts";
import { inert } from "../text/terminal.ts";
import { apiRoutes, type ProjectChanges } from "./api.ts";
import type { SignInState } from "./api-types.ts";
import type { ConsoleLogin, ConsoleRequest } from "./http.ts";
import { type ConsoleReply, HttpError, json, readAsset, readOwnPost, send } from "./http.ts";

interface ConsoleParts {
  readonly ledger: Ledger;
  readonly login: ConsoleLogin;
  /** Where browsers reach it, each ending in a slash. A request for any other host is refused. */
  readonly addresses: readonly URL[];
  /** Only on the machine where the agent works. */
  readonly changes?: ProjectChanges;
  readonly log: (line: string) => void;
}

const ASSETS: ReadonlyMap<string, readonly [file: string, type: string]> = new Map([
  ["GET ", ["index.html", "text/html; charset=utf-8"]],
  ["GET app.js", ["app.js", "text/javascript; charset=utf-8"]],
  ["GET style.css", ["style.css", "text/css; charset=utf-8"]],
  ["GET icon.svg", ["icon.svg", "image/svg+xml"]],
  ["GET refusals.md", ["refusals.md", "text/plain; charset=utf-8"]],
]);

const serveAsset = async ([file, type]: readonly [string, string]): Promise<ConsoleReply> => ({
  headers: { "content-type": type },
  body: await readAsset(file),
});

/** Every check on who may see or do what is made here, before a route runs. The handler never rejects. */
export function consoleHandler({ ledger, login, addresses, changes, log }: ConsoleParts): Handler {
  const routes = apiRoutes(ledger, changes);
  let reported: string | undefined;

  async function answer(request: ConsoleRequest): Promise<ConsoleReply> {
    const asset = ASSETS.get(request.route);
    const open = asset ? await serveAsset(asset) : await login.serve(request);
    if (open) return open;
    const viewer = await login.viewer(request);
    if (request.route === "GET api/session")
      return json({
        login: login.kind,
        viewer: viewer && { subject: viewer.subject, tenant: viewer.tenant },
      } satisfies SignInState);
    const route = routes[request.route];
    if (!route) throw new HttpError(404, "There is no such page.");
    if (!viewer || (request.route.startsWith("POST") && !viewer.mayAct)) throw new HttpError(401, "Sign in first.");
    return json(await route(request.body ?? Object.fromEntries(request.url.searchParams), viewer));
  }

  async function reply(request: IncomingMessage): Promise<ConsoleReply> {
    const { method, headers, url: target = "" } = request;
    // This stops DNS rebinding, in which the Host header holds the attacker's own name.
    const address = addresses.find(({ host }) => host === headers.host?.toLowerCase());
    if (!address) throw new HttpError(403, `The console is at ${addresses[0]}`);
    if (!target.startsWith("/")) throw new HttpError(404, "There is no such page.");
    const url = new URL(address.origin + target);
    if (!url.pathname.startsWith(address.pathname)) return { status: 303, headers: { location: address.href } };
    const body = method === "POST" ? await readOwnPost(request, address.origin) : undefined;
    return answer({ route: `${method} ${url.pathname.slice(address.pathname.length)}`, url, headers, body });
  }

  function failed(error: unknown): ConsoleReply {
    if (error instanceof HttpError) return json({ error: error.message }, error.status);
    // The cause names files and databases, and the visitor may not have signed in.
    const line = `console: ${inert(messageOf(error), 500)}`;
    // The page asks every second, and would repeat a lasting fault as often.
    if (line !== reported) log(line);
    reported = line;
    const what = error instanceof Failure ? "The ledger cannot be read just now" : "The console failed";
    return json({ error: `${what}. The log of the process says why.` }, error instanceof Failure ? 503 : 500);
  }

  return async (request, response) => send(response, await reply(request).catch(failed));
}
