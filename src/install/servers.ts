import { isServerList } from "../discover/places.ts";
import { serversIn } from "../discover/servers.ts";
import { behindProxy, type Target } from "../registry/launch.ts";
import { redactedLaunch } from "../registry/redact.ts";
import type { Server } from "../surface/surface.ts";
import { child, scalarOf } from "../surface/tree.ts";
import { Failure } from "../text/failure.ts";
import { attempt } from "./change.ts";
import { type Document, type Splice, type UndoLog, undoKey } from "./edit/document.ts";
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

const IRREVERSIBLE = "the way it is written does not allow an edit that can be undone";
const STATE_VARIABLES = ["HOME", "XDG_STATE_HOME", "TOOLFENCE_HOME"];
const USABLE_NAME = /^(?!--)[^*\p{C}]{1,128}$/u;
/** Starts as a path does: with a slash, after a drive, `~`, `.`, `..` or `${VARIABLE}` at most. */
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

function wrapping(document: Document, server: Server, options: WrapOptions, undoLog: UndoLog): Splice[] {
  const ownCommand = ownProxyOf(server);
  const config = ownCommand && options.keepsConfig(ownCommand.config) ? ownCommand.config : options.installation.config;
  // An entry's variables reach the proxy too.
  const stateMoved =
    options.installation.stateMoved || server.env.some(({ key }) => STATE_VARIABLES.includes(key.value));
  const words = ownCommandWords({ ...options.installation, config, stateMoved }, "proxy");
  if (ownCommand) {
    const isCurrent =
      ownCommand.length === words.length && words.every((word, index) => word === server.argv[index]?.value);
    return isCurrent ? [] : replaceWords(document, server, ownCommand.length, words, undoLog);
  }
  if (isProxied(server)) return [];
  checkWrappable(server, options.remote);
  if (USABLE_NAME.test(server.name.value)) words.push("--name", server.name.value);
  if (server.argv.length === 0) return wrapRemote(document, server, words, undoLog);
  return replaceWords(document, server, 0, [...words, "--"], undoLog);
}

function unwrapping(document: Document, server: Server, undoLog: UndoLog): Splice[] {
  const ownCommand = ownProxyOf(server);
  const { argv } = targetOf(server);
  if (!ownCommand) return [];
  if (!argv) return unwrapRemote(document, server, wordsOf(server).slice(ownCommand.length), undoLog);
  if (argv.length === 0) throw new Failure("the proxy has no command after --");
  return replaceWords(document, server, server.argv.length - argv.length, [], undoLog);
}

const targetsIn = (document: Document): string =>
  JSON.stringify(serversOf(document).map((server) => [server.name.value, targetOf(server)]));

/**
 * Edits each server that can be edited, and says why the others cannot. An edit must leave every server's own command
 * unchanged, and the result must pass `isValid`.
 */
function editServers(
  document: Document,
  edit: (server: Server) => Splice[],
  isValid: (edited: Document) => boolean = () => true,
): ServerEdits {
  const servers = serversOf(document);
  const left: { server: Server; reason: string }[] = [];
  const counts = new Map<string, number>();
  for (const { path } of servers) counts.set(undoKey(...path), (counts.get(undoKey(...path)) ?? 0) + 1);
  const edits = servers.flatMap((server) => {
    const isUnique = counts.get(undoKey(...server.path)) === 1;
    const splices = isUnique ? attempt(() => edit(server)) : new Failure("it is defined twice, or has two commands");
    if (splices instanceof Failure) left.push({ server, reason: splices.message });
    return splices instanceof Failure || splices.length === 0 ? [] : [{ server, splices }];
  });
  if (edits.length === 0) return { document, changed: [], left };

  const targets = targetsIn(document);
  function applied(chosen: typeof edits): Document | undefined {
    const edited = attempt(() => document.with(chosen.flatMap(({ splices }) => splices)));
    return !(edited instanceof Failure) && targetsIn(edited) === targets && isValid(edited) ? edited : undefined;
  }
  // Each trial parses the whole file, so edits are tried one by one only if they fail together.
  const together = applied(edits);
  const good = together ? edits : edits.filter((one) => applied([one]));
  const edited = together ?? applied(good);
  if (!edited) throw new Failure(IRREVERSIBLE);
  left.push(
    ...edits.filter((one) => !together && !good.includes(one)).map(({ server }) => ({ server, reason: IRREVERSIBLE })),
  );
  return { document: edited, changed: good.map(({ server }) => server), left };
}

export const unwrapServers = (document: Document, undoLog: UndoLog): ServerEdits =>
  editServers(document, (server) => unwrapping(document, server, undoLog));

/** Puts the proxy before each server, and brings earlier wrappers up to date. No edit is made that cannot be undone. */
export function wrapServers(document: Document, options: WrapOptions, undoLog: UndoLog): ServerEdits {
  const plain = unwrapServers(document, undoLog).document.text;
  return editServers(
    document,
    (server) => wrapping(document, server, options, undoLog),
    (edited) => unwrapServers(edited, undoLog).document.text === plain,
  );
}

/** A server's command line or address, without its credentials. */
export function describeTarget(server: Server): string {
  const { argv, url = "" } = targetOf(server);
  return redactedLaunch(argv ?? [url]).join(" ");
}
