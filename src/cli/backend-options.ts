import path from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { signInFolder } from "../config/locations.ts";
import type { Backend } from "../doors/proxy/backend.ts";
import { headersInFlags, type Remote } from "../mcp/http/remote.ts";
import { openInBrowser } from "../process/detached.ts";
import { fromEnvironment } from "../process/environment.ts";
import type { Confinement } from "../sandbox/confine.ts";
import { Failure } from "../text/failure.ts";
import { repeated, wholeNumber } from "./command.ts";
import { log } from "./terminal.ts";

export interface BackendFlags {
  readonly name?: string;
  readonly url?: string;
  readonly header?: readonly string[];
  readonly headerEnv?: readonly string[];
  readonly clientId?: string;
  readonly clientMetadata?: string;
  readonly callbackPort?: number;
  readonly sandbox?: boolean;
  readonly sandboxRead?: readonly string[];
  readonly sandboxWrite?: readonly string[];
  readonly sandboxHost?: readonly string[];
  readonly sandboxNetwork?: boolean;
}

function documentUrl(written: string): string {
  if (URL.canParse(written) && /^https:\/\/[^/]+\/./.test(written)) return written;
  throw new InvalidArgumentError("Give an https URL with a path.");
}

export const withBackendOptions = (command: Command): Command =>
  command
    .option("--name <name>", "the server's name in the config and the log (default: made from its command or URL)")
    .option("--url <url>", "a remote server, in place of a command")
    .option(
      "--header <'Name: value'>",
      "send this header; ${NAME} is read from the environment (may be repeated)",
      repeated,
    )
    .option("--header-env <Name=VARIABLE>", "send an environment variable as a header (may be repeated)", repeated)
    .option("--client-id <id>", "sign in as this OAuth client, with any secret in $TOOLFENCE_CLIENT_SECRET")
    .option("--client-metadata <url>", "sign in with the Client ID Metadata Document at this https URL", documentUrl)
    .option(
      "--callback-port <port>",
      "where the browser returns to after a sign-in (default: a free port)",
      wholeNumber(1, 65_535),
    )
    .option("--sandbox", "confine the command to system files and the files that it names, with no network")
    .option("--sandbox-read <path>", "confine it, and let it read this (may be repeated)", repeated)
    .option("--sandbox-write <path>", "confine it, and let it write this (may be repeated)", repeated)
    .option("--sandbox-host <host>", "confine it, and let it connect to this (may be repeated)", repeated)
    .option("--sandbox-network", "confine it, and let it use the whole network");

function sandboxIn(flags: BackendFlags): Confinement | undefined {
  const { sandbox, sandboxRead, sandboxWrite, sandboxHost: hosts, sandboxNetwork } = flags;
  if (!(sandbox || sandboxRead || sandboxWrite || hosts || sandboxNetwork)) return undefined;
  const absolute = (paths: readonly string[] = []): string[] => paths.map((written) => path.resolve(written));
  return { read: absolute(sandboxRead), write: absolute(sandboxWrite), hosts, network: sandboxNetwork === true };
}

function showSignInPage(page: URL): void {
  log(`to sign in, open ${page.href}`);
  openInBrowser(page);
}

function remoteIn(url: string, flags: BackendFlags): Remote {
  const { header = [], headerEnv = [], clientId, clientMetadata, callbackPort } = flags;
  const client = clientId === undefined ? undefined : { id: clientId, secret: process.env.TOOLFENCE_CLIENT_SECRET };
  return {
    url,
    headers: fromEnvironment(headersInFlags(header, headerEnv)),
    tokenFolder: signInFolder(),
    signIn: { client, metadataUrl: clientMetadata, port: callbackPort, show: showSignInPage },
  };
}

function serverEnvironment(): NodeJS.ProcessEnv {
  // With the ledger's address, a server could approve its own calls.
  const env = { ...process.env, TOOLFENCE_LEDGER_URL: undefined };
  if (process.platform === "win32") return env;
  // A desktop app's PATH often lacks Node, and `npx` with it.
  const folders = [process.env.PATH ?? "/usr/bin:/bin", path.dirname(process.execPath)];
  return { ...env, PATH: folders.filter(Boolean).join(path.delimiter) };
}

/** The server that the command line gives, if it gives one. */
export function backendIn([command, ...args]: readonly string[], flags: BackendFlags): Backend | undefined {
  const { name, url } = flags;
  const sandbox = sandboxIn(flags);
  if (name !== undefined && !/^[^*\p{C}]{1,128}$/u.test(name))
    throw new Failure("--name takes up to 128 visible characters, and no *");
  if (url !== undefined && command !== undefined) throw new Failure("give either --url or a command, not both");
  if (sandbox && command === undefined) throw new Failure("the --sandbox flags need a command after --");
  if (url !== undefined) return { name, remote: remoteIn(url, flags) };
  if (flags.header ?? flags.headerEnv ?? flags.clientId ?? flags.clientMetadata ?? flags.callbackPort)
    throw new Failure("--header, --header-env, --client-id, --client-metadata and --callback-port need --url");
  if (command === undefined) return undefined;
  return { name, launch: { command, args, env: serverEnvironment() }, sandbox };
}
