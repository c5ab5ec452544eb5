import path from "node:path";
import { type Config, resolveFrom } from "../../config/config.ts";
import type { UpstreamTable } from "../../config/gateway.ts";
import { signInFolder } from "../../config/locations.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import type { GuardedServer } from "../../guard/tools/server-tools.ts";
import type { Variable } from "../../knowledge/env-file.ts";
import { connectRemote } from "../../mcp/http/upstream.ts";
import type { Upstream, UpstreamEvents } from "../../mcp/upstream.ts";
import { fromEnvironment, variablesIn } from "../../process/environment.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { setOf } from "../../text/words.ts";
import { type Backend, liveServer, prepare } from "../proxy/backend.ts";
import { valuesGivenTo } from "../proxy/given-values.ts";
import type { GatewayCaller } from "./caller.ts";
import { type Credentials, credentialsFor, type IdentitySigner } from "./credentials.ts";

/** An upstream at its path. */
export interface Route {
  readonly path: string;
  readonly server: GuardedServer;
  /** `caller` is read for each request, since a session's token may be replaced. */
  readonly open: (events: UpstreamEvents, caller: () => GatewayCaller) => Promise<Upstream>;
  readonly groups?: readonly string[] | undefined;
  readonly isRemote: boolean;
  readonly serverValues: readonly Variable[];
  /** Those that are open, for the metrics. */
  readonly connections: Set<{ readonly withheld: readonly string[] }>;
}

/** A path at which MCP is served: one upstream's, or that of all together. */
export interface UpstreamMount {
  readonly path: string;
  readonly routes: readonly [Route, ...Route[]];
  readonly isCombined: boolean;
}

const MCP_PATH = "/mcp";

export const mayUse = ({ groups }: Route, { person }: GatewayCaller): boolean =>
  groups?.some((group) => person?.groups.includes(group)) ?? true;

/** The gateway's environment holds the ledger's password and other upstreams' tokens. */
const INHERITED = setOf(`PATH HOME USER LOGNAME SHELL LANG TZ TMPDIR
  PATHEXT TEMP TMP SYSTEMROOT COMSPEC USERPROFILE APPDATA LOCALAPPDATA`);
const isInherited = (name: string): boolean => INHERITED.has(name.toUpperCase()) || name.startsWith("LC_");

function backendOf(name: string, table: UpstreamTable, folder: string): Backend {
  const { url, headers = {}, env = {}, sandbox, command: [command = "", ...args] = [] } = table;
  if (url !== undefined)
    return { name, remote: { url, headers: fromEnvironment(headers), tokenFolder: signInFolder() } };
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([key]) => isInherited(key)));
  const absolute = (paths: readonly string[] = []): string[] => paths.map((written) => resolveFrom(folder, written));
  return {
    name,
    launch: { command, args, cwd: folder, env: { ...inherited, ...fromEnvironment(env) } },
    sandbox: sandbox && { network: false, ...sandbox, read: absolute(sandbox.read), write: absolute(sandbox.write) },
  };
}

/** The command line's server keeps the environment, less the gateway's own secrets: its tools may show it to any caller. */
function withoutOwnSecrets(backend: Backend, { settings: { gateway, audit }, approvals, ledger }: Config): Backend {
  // A gateway runs unattended, and a caller must not be able to open its operator's browser.
  if ("remote" in backend) return { ...backend, remote: { ...backend.remote, signIn: undefined } };
  const secrets = [
    gateway?.metrics_token_env,
    gateway?.console?.client_secret_env,
    "url" in ledger && "PGPASSWORD",
    ...variablesIn(JSON.stringify([approvals.webhook, audit?.forward?.headers])),
  ];
  const kept = Object.entries(backend.launch.env ?? process.env).filter(([name]) => !secrets.includes(name));
  return { ...backend, launch: { ...backend.launch, env: Object.fromEntries(kept) } };
}

async function routeTo(at: string, backend: Backend, folder: string, credentials?: Credentials): Promise<Route> {
  const isRemote = "remote" in backend;
  const connect = await prepare(backend);
  const open: Route["open"] = (events, caller) =>
    isRemote && credentials
      ? connectRemote({ ...backend.remote, credentials: (rejected) => credentials(caller(), rejected) })(events)
      : connect(events);
  const server = { ...liveServer(backend, folder), isPerPerson: credentials !== undefined };
  return { path: at, server, open, isRemote, serverValues: valuesGivenTo(backend), connections: new Set() };
}

/** The command line's server at `/mcp`, or else each of the config's at `/mcp/<name>`. */
export async function routesOf(
  config: Config,
  given: Backend | undefined,
  signer: () => Promise<IdentitySigner>,
): Promise<Route[]> {
  if (given) return [await routeTo(MCP_PATH, withoutOwnSecrets(given, config), realPath(process.cwd()))];
  const { upstreams = {}, auth } = config.settings.gateway ?? {};
  const writtenIn = config.managed?.base.settings.gateway ? config.managed.base.file : config.file;
  if (Object.keys(upstreams).length === 0 || writtenIn === undefined)
    throw new Failure("give the server's command after --, its --url, or [gateway.upstreams.NAME] in the config");
  const folder = realPath(path.dirname(writtenIn));
  return Promise.all(
    Object.entries(upstreams).map(async ([name, table]) => {
      try {
        const credentials = credentialsFor(table, auth?.issuer, signer);
        const route = await routeTo(`${MCP_PATH}/${name}`, backendOf(name, table, folder), folder, credentials);
        return { ...route, groups: table.groups };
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
  if (!first || first.path === MCP_PATH) return own;
  return [...own, { path: MCP_PATH, routes: [first, ...rest], isCombined: true }];
}
