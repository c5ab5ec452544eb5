import { redacted } from "../lock/redact.ts";
import { distanceOf, hostOf } from "../scan/signs/network.ts";
import type { Server } from "../surface/surface.ts";
import { type Entry, entriesOf, itemsOf, type Node } from "../surface/tree.ts";
import { Failure } from "../text/failure.ts";
import { inert } from "../text/terminal.ts";
import { quote, removeMember } from "./edit/containers.ts";
import type { Document, Splice } from "./edit/document.ts";
import { type Traces, traceKey } from "./edit/traces.ts";
import { entryAt } from "./stdio-entry.ts";

const URL_KEYS = ["url", "httpUrl", "serverUrl"];
/** These mean the same for a server that is started as for one that is contacted. */
const NEUTRAL_KEYS =
  /^(?:type|headers|name|description|disabled|enabled|timeout|trust|tools|autoApprove|alwaysAllow|(?:include|exclude|disabled)Tools)$/;
const CREDENTIAL_HEADER = /authorization|api[-_]?key|token|secret/i;
const HEADER_VARIABLE = "TOOLFENCE_HEADER_";

/** OpenCode, whose list stands under `mcp`, has names of its own, and one list for the whole command. */
const formOf = ({ path }: Server): { oneList: boolean; started: string; remote: string; env: string } =>
  path.at(-2) === "mcp"
    ? { oneList: true, started: "local", remote: "remote", env: "environment" }
    : { oneList: false, started: "stdio", remote: "http", env: "env" };

/** With no credential of its own, a remote server may depend on a sign-in that only the host holds. */
export const mayUseHostSignIn = ({ url, headers }: Server): boolean =>
  distanceOf(hostOf(url?.value ?? "") ?? "unknown.invalid") !== "local" &&
  !headers.some(({ key }) => CREDENTIAL_HEADER.test(key.value));

function addressOf(document: Document, { node, url }: Server): Entry {
  const address = entryAt(node, ...URL_KEYS);
  if (document.syntax !== "json" || !address)
    throw new Failure("it is remote, and this host's form for that is not rewritten");
  const other = node.entries.find((entry) => entry !== address && !NEUTRAL_KEYS.test(entry.key.value));
  if (other) throw new Failure(`it is remote, and only the host understands its ${inert(other.key.value, 40)}`);
  if (!/^(?:https?:\/\/|\$\{)/.test(url?.value ?? "")) throw new Failure("its address is not an HTTP one");
  if (redacted(url?.value ?? "") !== url?.value)
    throw new Failure("its address holds a credential, which a command line would show to every process");
  return address;
}

/** Turns a remote entry into one that starts the proxy. Headers become variables, to stay off the command line. */
export function wrapRemote(document: Document, server: Server, words: readonly string[], traces: Traces): Splice[] {
  const address = addressOf(document, server);
  const [type, headers] = [entryAt(server.node, "type"), entryAt(server.node, "headers")];
  // A variable keeps its header's name, by which the lock and the scanner know a credential.
  const names = entriesOf(headers?.value).map(({ key }) => ({
    key,
    variable: HEADER_VARIABLE + key.value.toUpperCase().replace(/\W/g, "_"),
  }));
  const flags = names.flatMap(({ key, variable }) => ["--header-env", `${key.value}=${variable}`]);
  const [program, ...args] = [...[...words, ...flags, "--url"].map(quote), document.textOf(address.value)];
  const lead = document.leadAt(document.rangeOf(address.key).start);
  const form = formOf(server);
  const command = form.oneList
    ? `[${[program, ...args].join(", ")}]`
    : `${program},${lead}"args": [${args.join(", ")}]`;
  traces.set(traceKey(...server.path, "url"), address.key.value);
  if (type) traces.set(traceKey(...server.path, "type"), document.textOf(type.value));
  return [
    document.replacing(address.key, '"command"'),
    document.replacing(address.value, command),
    ...(type ? [document.replacing(type.value, quote(form.started))] : []),
    ...(headers ? [document.replacing(headers.key, quote(form.env))] : []),
    ...names.map(({ key, variable }) => document.replacing(key, quote(variable))),
  ];
}

/** `flags` are the proxy's words after its config. */
export function unwrapRemote(document: Document, server: Server, flags: readonly string[], traces: Traces): Splice[] {
  const { node, path } = server;
  const form = formOf(server);
  const [command, args, type, env] = ["command", form.oneList ? "command" : "args", "type", form.env].map((key) =>
    entryAt(node, key),
  );
  const given = flags.flatMap((word, index) => (flags[index - 1] === "--header-env" ? [word.split("=")] : []));
  const headerOf = ({ key }: Entry): string | undefined => given.find(([, variable]) => variable === key.value)?.[0];
  const variables = entriesOf(env?.value);
  const onlyOurs =
    flags.every((word, index) => index % 2 === 1 || /^--(?:name|header-env|url)$/.test(word)) &&
    flags.at(-2) === "--url" &&
    variables.length === given.length &&
    variables.every(headerOf);
  if (!command || !args || !onlyOurs)
    throw new Failure("it has flags or variables that a remote entry has no place for; put its url back yourself");
  return [
    document.replacing(command.key, quote(traces.get(traceKey(...path, "url")) ?? "url")),
    document.replacing(command.value, document.textOf(itemsOf(args.value).at(-1) as Node)),
    ...(form.oneList ? [] : removeMember(document, node, args)),
    ...(type ? [document.replacing(type.value, traces.get(traceKey(...path, "type")) ?? quote(form.remote))] : []),
    ...(env ? [document.replacing(env.key, '"headers"')] : []),
    ...variables.map((variable) => document.replacing(variable.key, quote(headerOf(variable) ?? ""))),
  ];
}
