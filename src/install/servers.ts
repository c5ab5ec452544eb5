import { isServerList } from "../discover/places.ts";
import { serversIn } from "../discover/servers.ts";
import { behindProxy, type Target } from "../registry/launch.ts";
import { redacted } from "../registry/redact.ts";
import type { Server } from "../surface/surface.ts";
import { child, scalarOf } from "../surface/tree.ts";
import { Failure } from "../text/failure.ts";
import { attempt } from "./change.ts";
import { type Document, type Splice, type Traces, traceKey } from "./edit/document.ts";
import type { Installation } from "./installation.ts";
import { type OwnCommand, ownCommandIn, ownCommandWords } from "./own-command.ts";
import { mayUseHostSignIn, unwrapRemote, wrapRemote } from "./remote-entry.ts";
import { replaceWords } from "./stdio-entry.ts";

export interface WrapOptions {
  readonly installation: Installation;
  /** Also wraps remote servers to which the host may be signed in. The proxy then signs in by itself. */
  readonly remote: boolean;
  /** Whether a wrapper may go on naming this config, which is not the user's own. */
  readonly keepsConfig: (config: string) => boolean;
}

export interface ServerEdits {
  readonly document: Document;
  readonly changed: readonly Server[];
  readonly left: readonly { readonly server: Server; readonly reason: string }[];
}

export const serversOf = ({ root, path }: Document): Server[] =>
  root ? serversIn(root, isServerList(path.replaceAll("\\", "/")) ? "bare" : "host") : [];

export const wordsOf = ({ argv }: Server): string[] => argv.map(({ value }) => value);

/** The server itself, whether or not a proxy stands before it. */
export const targetOf = (server: Server): Target =>
  server.argv.length > 0 ? behindProxy({ argv: wordsOf(server) }) : { url: server.url?.value };

export const isProxied = (server: Server): boolean =>
  server.argv.length > 0 && targetOf(server).argv?.length !== server.argv.length;

/** The configs that a proxy's command names. Of several, the last counts. */
export function configsOf(server: Server): string[] {
  const own = wordsOf(server).slice(0, server.argv.length - (targetOf(server).argv?.length ?? 0));
  const words = own.flatMap((word) => word.split(/(?<=^--config)=/));
  return words.filter((_, index) => words[index - 1] === "--config");
}

/** Set if `init` wrote the proxy's command, and not a person. */
export function ownProxyOf(server: Server): OwnCommand | undefined {
  const ownCommand = isProxied(server) ? ownCommandIn(wordsOf(server), "proxy") : undefined;
  return configsOf(server).length === 1 ? ownCommand : undefined;
}

const MOVES_STATE = /^(?:HOME|XDG_STATE_HOME|TOOLFENCE_HOME)$/;
const USABLE_NAME = /^(?!--)[^*\p{C}]{1,128}$/u;
const PROGRAM_PATH = /^(?:[A-Za-z]:|~|\.{1,2}|\$\{[^}]*\})?[\\/]/;

function checkWrappable(server: Server, remote: boolean): void {
  const [program, ...args] = wordsOf(server);
  if (server.path.includes("customizations")) throw new Failure("it runs in a container, where Toolfence is not");
  if (scalarOf(child(server.node, "sandboxEnabled")) === true)
    throw new Failure("it runs in the host's sandbox, from which the proxy could not reach its ledger");
  if (program === undefined) {
    if (!remote && mayUseHostSignIn(server))
      throw new Failure("it is remote and may use the host's own sign-in (--remote wraps it too)");
  } else if (server.url) throw new Failure("it has both a command and an address");
  else if (program === "") throw new Failure("its command is empty");
  else if (/\s/.test(program) && (!PROGRAM_PATH.test(program) || (args.length === 0 && / [-/]/.test(program))))
    throw new Failure("its command is a whole line; move the arguments to their own list");
}

function wrapping(document: Document, server: Server, options: WrapOptions, traces: Traces): Splice[] {
  const ownCommand = ownProxyOf(server);
  const config = ownCommand && options.keepsConfig(ownCommand.config) ? ownCommand.config : options.installation.config;
  // An entry's variables reach the proxy too.
  const stateMoved = options.installation.stateMoved || server.env.some(({ key }) => MOVES_STATE.test(key.value));
  const words = ownCommandWords({ ...options.installation, config, stateMoved }, "proxy");
  if (ownCommand) {
    const isCurrent =
      ownCommand.length === words.length && words.every((word, index) => word === server.argv[index]?.value);
    return isCurrent ? [] : replaceWords(document, server, ownCommand.length, words, traces);
  }
  if (isProxied(server)) return [];
  checkWrappable(server, options.remote);
  if (USABLE_NAME.test(server.name.value)) words.push("--name", server.name.value);
  if (server.argv.length === 0) return wrapRemote(document, server, words, traces);
  return replaceWords(document, server, 0, [...words, "--"], traces);
}

function unwrapping(document: Document, server: Server, traces: Traces): Splice[] {
  const [ownCommand, { argv }] = [ownProxyOf(server), targetOf(server)];
  if (!ownCommand) return [];
  if (!argv) return unwrapRemote(document, server, wordsOf(server).slice(ownCommand.length), traces);
  if (argv.length === 0) throw new Failure("the proxy has no command after --");
  return replaceWords(document, server, server.argv.length - argv.length, [], traces);
}

const targetsIn = (document: Document): string =>
  JSON.stringify(serversOf(document).map((server) => [server.name.value, targetOf(server)]));

/** Makes only the edits that leave every server's own command unchanged, and for which `holds` is true. */
function editServers(
  document: Document,
  edit: (server: Server) => Splice[],
  holds: (edited: Document) => boolean,
): ServerEdits {
  const servers = serversOf(document);
  const left: { server: Server; reason: string }[] = [];
  const twice = new Set<string>();
  const once = new Set<string>();
  for (const key of servers.map(({ path }) => traceKey(...path))) (once.has(key) ? twice : once).add(key);
  let edits = servers.flatMap((server) => {
    const splices = twice.has(traceKey(...server.path))
      ? new Failure("it is defined twice, or has two commands")
      : attempt(() => edit(server));
    if (splices instanceof Failure) left.push({ server, reason: splices.message });
    return splices instanceof Failure || splices.length === 0 ? [] : [{ server, splices }];
  });
  if (edits.length === 0) return { document, changed: [], left };

  const targets = targetsIn(document);
  const checked = (splices: readonly Splice[]): Document => {
    const edited = attempt(() => document.with(splices));
    if (!(edited instanceof Failure) && targetsIn(edited) === targets && holds(edited)) return edited;
    throw new Failure("the way it is written does not allow an edit that can be undone");
  };
  let edited = attempt(() => checked(edits.flatMap(({ splices }) => splices)));
  if (edited instanceof Failure) {
    edits = edits.filter(({ server, splices }) => {
      const alone = attempt(() => checked(splices));
      if (alone instanceof Failure) left.push({ server, reason: alone.message });
      return !(alone instanceof Failure);
    });
    edited = checked(edits.flatMap(({ splices }) => splices));
  }
  return { document: edited, changed: edits.map(({ server }) => server), left };
}

export const unwrapServers = (document: Document, traces: Traces): ServerEdits =>
  editServers(
    document,
    (server) => unwrapping(document, server, traces),
    () => true,
  );

/** Puts the proxy before each server, and brings earlier wrappers up to date. No edit is made that cannot be undone. */
export function wrapServers(document: Document, options: WrapOptions, traces: Traces): ServerEdits {
  const plain = unwrapServers(document, traces).document.text;
  return editServers(
    document,
    (server) => wrapping(document, server, options, traces),
    (edited) => unwrapServers(edited, traces).document.text === plain,
  );
}

/** A server's command line or address, without its credentials. */
export function describeTarget(server: Server): string {
  const { argv, url = "" } = targetOf(server);
  return (redacted(argv ?? [url]) as string[]).join(" ");
}
