import path from "node:path";
import { type Config, resolveFrom } from "../../config/config.ts";
import type { UpstreamTable } from "../../config/gateway.ts";
import { signInFolder } from "../../config/locations.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import type { GuardedServer } from "../../guard/server-tools.ts";
import { fromEnvironment } from "../../process/environment.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { type Backend, liveServer, type OpenUpstream, prepare } from "../proxy/backend.ts";

/** An upstream at its path. */
export interface Route {
  readonly path: string;
  readonly server: GuardedServer;
  readonly open: OpenUpstream;
  readonly groups: readonly string[] | undefined;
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

/** The command line's server at `/mcp`, or else each of the config's at `/mcp/<name>`. */
export async function routesOf(config: Config, given: Backend | undefined): Promise<Route[]> {
  const { settings, file, managed } = config;
  if (given) {
    const backend = unattended(given, config);
    const server = liveServer(backend, realPath(process.cwd()));
    return [{ path: "/mcp", server, open: await prepare(backend), groups: undefined }];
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
        const { groups } = table;
        return { path: `/mcp/${name}`, server: liveServer(backend, folder), open: await prepare(backend), groups };
      } catch (error) {
        throw new Failure(`the upstream ${name}: ${messageOf(error)}`);
      }
    }),
  );
}
