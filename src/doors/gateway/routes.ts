import path from "node:path";
import { type Config, resolveFrom } from "../../config/config.ts";
import type { UpstreamTable } from "../../config/gateway.ts";
import { signInFolder } from "../../config/locations.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import type { GuardedServer } from "../../guard/server-tools.ts";
import { placeOf } from "../../mcp/http/remote.ts";
import { connectRemote } from "../../mcp/http/upstream.ts";
import type { Upstream, UpstreamEvents } from "../../mcp/upstream.ts";
import { fromEnvironment } from "../../process/environment.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { type Backend, liveServer, prepare } from "../proxy/backend.ts";
import type { GatewayCaller } from "./caller.ts";
import type { IdentitySigner } from "./identity-header.ts";
import { TokenExchange } from "./token-exchange.ts";

/** An upstream at its path. */
export interface Route {
  readonly path: string;
  readonly server: GuardedServer;
  /** `caller` gives the latest token's, whenever the upstream is to be told who is calling. */
  readonly open: (events: UpstreamEvents, caller: () => GatewayCaller) => Promise<Upstream>;
  readonly groups: readonly string[] | undefined;
  readonly isRemote: boolean;
}

/** A path at which MCP is served: one upstream's, or that of all together. */
export interface UpstreamMount {
  readonly path: string;
  readonly routes: readonly [Route, ...Route[]];
  readonly isCombined: boolean;
}

type Credentials = (caller: GatewayCaller, rejected: boolean) => Promise<Record<string, string>>;

const MCP_PATH = "/mcp";

export const mayUse = ({ groups }: Route, { person }: GatewayCaller): boolean =>
  groups?.some((group) => person?.groups.includes(group)) ?? true;

export function secretIn(variable: string | undefined): string | undefined {
  if (variable !== undefined && !process.env[variable])
    throw new Failure(`the config needs the environment variable ${variable}, which is not set`);
  return variable && process.env[variable];
}

/** The gateway's environment holds the ledger's password and other upstreams' tokens. */
const INHERITED =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP|SYSTEMROOT|COMSPEC|USERPROFILE|(LOCAL)?APPDATA)$/i;

function backendOf(name: string, table: UpstreamTable, folder: string): Backend {
  const { url, headers = {}, env = {}, sandbox, command: [command = "", ...args] = [] } = table;
  if (url !== undefined)
    return { name, remote: { url, headers: fromEnvironment(headers), tokenFolder: signInFolder() } };
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([key]) => INHERITED.test(key)));
  const absolute = (paths: readonly string[] = []): string[] => paths.map((written) => resolveFrom(folder, written));
  return {
    name,
    launch: { command, args, cwd: folder, env: { ...inherited, ...fromEnvironment(env) } },
    sandbox: sandbox && { network: false, ...sandbox, read: absolute(sandbox.read), write: absolute(sandbox.write) },
  };
}

/** The command line's server keeps the environment, less the gateway's own secrets: its tools may show it to any caller. */
function unattended(backend: Backend, { settings: { gateway }, ledger }: Config): Backend {
  // A gateway runs unattended, and a caller must not be able to open its operator's browser.
  if ("remote" in backend) return { ...backend, remote: { ...backend.remote, signIn: undefined } };
  const secrets = [gateway?.metrics_token_env, gateway?.console?.client_secret_env, "url" in ledger && "PGPASSWORD"];
  const kept = Object.entries(backend.launch.env ?? process.env).filter(([name]) => !secrets.includes(name));
  return { ...backend, launch: { ...backend.launch, env: Object.fromEntries(kept) } };
}

function credentialsFor(
  { url, token_exchange: exchangeTable, identity_header: header }: UpstreamTable,
  issuer: string | undefined,
  signer: () => Promise<IdentitySigner>,
): Credentials | undefined {
  if (url === undefined || issuer === undefined || !(exchangeTable ?? header)) return undefined;
  const resource = placeOf(new URL(url));
  const exchange =
    exchangeTable &&
    new TokenExchange({ ...exchangeTable, issuer, resource, secret: secretIn(exchangeTable.client_secret_env) ?? "" });
  const name = header?.toLowerCase();
  return async ({ person, token }, rejected) => {
    if (!person || token === undefined) throw new Failure("the caller is not signed in");
    const identity = name && (await (await signer()).sign(person, resource));
    return {
      ...(exchange && { authorization: `Bearer ${await exchange.tokenFor(token, rejected)}` }),
      ...(name && { [name]: name === "authorization" ? `Bearer ${identity}` : String(identity) }),
    };
  };
}

async function openerFor(backend: Backend, credentials?: Credentials): Promise<Route["open"]> {
  const open = await prepare(backend);
  if (!credentials || !("remote" in backend)) return (events) => open(events);
  return (events, caller) =>
    connectRemote({ ...backend.remote, credentials: (rejected) => credentials(caller(), rejected) })(events);
}

/** The command line's server at `/mcp`, or else each of the config's at `/mcp/<name>`. */
export async function routesOf(
  config: Config,
  given: Backend | undefined,
  signer: () => Promise<IdentitySigner>,
): Promise<Route[]> {
  const { settings, file, managed } = config;
  if (given) {
    const backend = unattended(given, config);
    const server = liveServer(backend, realPath(process.cwd()));
    return [
      { path: MCP_PATH, server, open: await openerFor(backend), groups: undefined, isRemote: "remote" in backend },
    ];
  }
  const tables = Object.entries(settings.gateway?.upstreams ?? {});
  const writtenIn = managed?.base.settings.gateway ? managed.base.file : file;
  if (tables.length === 0 || writtenIn === undefined)
    throw new Failure("give the server's command after --, its --url, or [gateway.upstreams.NAME] in the config");
  const folder = realPath(path.dirname(writtenIn));
  return Promise.all(
    tables.map(async ([name, table]) => {
      try {
        const backend = backendOf(name, table, folder);
        return {
          path: `${MCP_PATH}/${name}`,
          server: liveServer(backend, folder),
          open: await openerFor(backend, credentialsFor(table, settings.gateway?.auth?.issuer, signer)),
          groups: table.groups,
          isRemote: "remote" in backend,
        };
      } catch (error) {
        throw new Failure(`the upstream ${name}: ${messageOf(error)}`);
      }
    }),
  );
}

/** Each upstream at its own path, and all together at `/mcp` unless the command line's server is there. */
export function mountsOf(routes: readonly Route[]): UpstreamMount[] {
  const own = routes.map((route): UpstreamMount => ({ path: route.path, routes: [route], isCombined: false }));
  const [first, ...rest] = routes;
  return !first || first.path === MCP_PATH
    ? own
    : [...own, { path: MCP_PATH, routes: [first, ...rest], isCombined: true }];
}
