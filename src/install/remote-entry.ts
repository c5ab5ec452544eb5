import { distanceOf } from "../knowledge/endpoints.ts";
import { namesSecret } from "../knowledge/secret-names.ts";
import { redacted } from "../registry/redact.ts";
import { hostOf } from "../scan/analysis/network.ts";
import type { Server } from "../surface/surface.ts";
import { child, entriesOf, itemsOf, type MapEntry, type Node, textOf } from "../surface/tree.ts";
import { Failure } from "../text/failure.ts";
import { inert } from "../text/terminal.ts";
import { setOf } from "../text/words.ts";
import { addMember, quote, removeMember } from "./edit/containers.ts";
import { type Document, type Splice, type UndoLog, undoKey } from "./edit/document.ts";
import { entryAt, isShared } from "./stdio-entry.ts";

/** How a host spells one thing in the entry of a remote server, and in that of a server which it starts. */
interface Spelling {
  readonly remote: string;
  readonly stdio: string;
}

/** How one family of hosts writes an entry. */
interface EntryFormat {
  readonly launch: Spelling;
  readonly type: Spelling;
  readonly headers: Spelling;
  /** Whether the command is one list, with no `args` beside it. */
  readonly oneList?: boolean;
  /** Whether a remote entry has an `env` too, and the host fills `$NAME` into headers but not into that. */
  readonly keepsEnv?: boolean;
}

const USUAL: EntryFormat = {
  launch: { remote: "url", stdio: "command" },
  type: { remote: "http", stdio: "stdio" },
  headers: { remote: "headers", stdio: "env" },
};
const OPENCODE: EntryFormat = {
  ...USUAL,
  type: { remote: "remote", stdio: "local" },
  headers: { remote: "headers", stdio: "environment" },
  oneList: true,
};
const CODEX: EntryFormat = { ...USUAL, headers: { remote: "http_headers", stdio: "env" } };
const CONTINUE: EntryFormat = { ...USUAL, type: { remote: "streamable-http", stdio: "stdio" } };
const GOOSE: EntryFormat = {
  launch: { remote: "uri", stdio: "cmd" },
  type: { remote: "streamable_http", stdio: "stdio" },
  headers: { remote: "headers", stdio: "envs" },
  keepsEnv: true,
};

function formatOf({ syntax }: Document, { path }: Server): EntryFormat {
  if (syntax === "toml") return CODEX;
  if (syntax === "yaml") return path[0] === "extensions" ? GOOSE : CONTINUE;
  return path.at(-2) === "mcp" ? OPENCODE : USUAL;
}

export const OTHER_URL_KEYS = ["httpUrl", "serverUrl"];
/** These mean the same for a server that is started as for one that is contacted. */
const NEUTRAL_KEYS = setOf(`type name description disabled enabled required bundled trust autoApprove alwaysAllow
  env_keys timeout connectionTimeout startup_timeout_sec startup_timeout_ms tool_timeout_sec tool_timeout_ms
  tools includeTools excludeTools disabledTools enabled_tools disabled_tools available_tools`);
const HEADER_VARIABLE = "TOOLFENCE_HEADER_";
/** Codex names the variable that holds a token. To a server that it starts, it passes only the variables listed. */
const BEARER_KEY = "bearer_token_env_var";
const PASSED_KEY = "env_vars";

const bearerHeader = (variable: string): string => `Authorization: Bearer \${${variable}}`;

/** With no credential of its own, a remote server may depend on a sign-in that only the host holds. */
export const mayUseHostSignIn = ({ node, url, headers }: Server): boolean =>
  distanceOf(hostOf(url?.value ?? "") ?? "unknown.invalid") !== "local" &&
  !headers.some(({ key }) => namesSecret(key.value)) &&
  !entryAt(node, BEARER_KEY);

/** A key keeps its quotes, or its lack of them. */
const renamed = (entry: MapEntry | undefined, name: string): Splice[] =>
  entry ? [{ start: entry.key.span.start, end: entry.key.span.end, text: quote(name).slice(1, -1) }] : [];

/** An entry's address, if nothing else in the entry would be lost behind the proxy. */
function addressOf(document: Document, { node, url, headers }: Server, format: EntryFormat): MapEntry {
  const address = entryAt(node, format.launch.remote, ...OTHER_URL_KEYS);
  if (!address) throw new Failure("it is remote, and this host's form for that is not rewritten");
  const carriesOver = ({ key, value }: MapEntry): boolean =>
    NEUTRAL_KEYS.has(key.value) ||
    key.value === format.headers.remote ||
    (format === CODEX && key.value === BEARER_KEY && /^\w+$/.test(textOf(value)?.value ?? "")) ||
    (format.keepsEnv === true && key.value === format.headers.stdio && entriesOf(value).length === 0);
  const other = node.entries.find((entry) => entry !== address && !carriesOver(entry));
  if (other) throw new Failure(`it is remote, and only the host understands its ${inert(other.key.value, 40)}`);
  if (format.keepsEnv && headers.some(({ value }) => value.value.includes("$")))
    throw new Failure("it is remote, and only the host can fill in its headers");
  if (!/^(?:https?:\/\/|\$\{)/.test(url?.value ?? "")) throw new Failure("its address is not an HTTP one");
  if (redacted(url?.value ?? "") !== url?.value)
    throw new Failure("its address holds a credential, which a command line would show to every process");
  const values = node.entries.map(({ value }) => value);
  if (isShared(document, node, values)) throw new Failure("it shares its settings through an anchor or an alias");
  return address;
}

/** Turns a remote entry into one that starts the proxy. Headers become variables, to stay off the command line. */
export function wrapRemote(document: Document, server: Server, words: readonly string[], undoLog: UndoLog): Splice[] {
  const { node, path } = server;
  const format = formatOf(document, server);
  const address = addressOf(document, server, format);
  const type = entryAt(node, "type");
  const bearer = entryAt(node, BEARER_KEY);
  const headers = entryAt(node, format.headers.remote);
  // A variable keeps its header's name, by which the lock and the scanner know a credential.
  const variableOf = ({ key }: MapEntry): string => HEADER_VARIABLE + key.value.toUpperCase().replace(/\W/g, "_");
  const sent = entriesOf(headers?.value);
  const flags = [
    ...sent.flatMap((header) => ["--header-env", `${header.key.value}=${variableOf(header)}`]),
    ...(bearer ? ["--header", bearerHeader(textOf(bearer.value)?.value ?? "")] : []),
  ];
  // A bare YAML word may mean something else inside a bracketed list.
  const written = document.textOf(address.value);
  const isBare = !/^["']/.test(written);
  const [program = "", ...args] = [...[...words, ...flags, "--url"].map(quote), isBare ? quote(written) : written];

  undoLog.set(undoKey(...path, "url"), address.key.value);
  if (isBare) undoLog.set(undoKey(...path, "command"), "bare");
  else undoLog.delete(undoKey(...path, "command"));
  if (type) undoLog.set(undoKey(...path, "type"), document.textOf(type.value));
  return [
    ...renamed(address, format.launch.stdio),
    document.replacing(address.value, format.oneList ? `[${[program, ...args].join(", ")}]` : program),
    ...(format.oneList ? [] : addMember(document, node, address, "args", `[${args.join(", ")}]`)),
    ...(type ? [document.replacing(type.value, quote(format.type.stdio))] : []),
    ...renamed(headers, format.headers.stdio),
    ...renamed(entryAt(node, format.headers.stdio), format.headers.remote),
    ...sent.flatMap((header) => renamed(header, variableOf(header))),
    ...renamed(bearer, PASSED_KEY),
    ...(bearer ? [document.replacing(bearer.value, `[${document.textOf(bearer.value)}]`)] : []),
  ];
}

/** `flags` are the proxy's words after its config. */
export function unwrapRemote(document: Document, server: Server, flags: readonly string[], undoLog: UndoLog): Splice[] {
  const { node, path } = server;
  const format = formatOf(document, server);
  const command = entryAt(node, format.launch.stdio);
  const args = format.oneList ? command : entryAt(node, "args");
  const type = entryAt(node, "type");
  const passed = entryAt(node, PASSED_KEY);
  const env = entryAt(node, format.headers.stdio);
  const valuesOf = (flag: string): string[] => flags.filter((_, index) => flags[index - 1] === flag);
  const given = valuesOf("--header-env").map((word) => word.split("="));
  const headerOf = ({ key }: MapEntry): string | undefined => given.find(([, variable]) => variable === key.value)?.[0];
  const variables = entriesOf(env?.value);
  const tokens = itemsOf(child(node, PASSED_KEY));
  const onlyOurs =
    flags.every((word, index) => index % 2 === 1 || /^--(?:name|header|header-env|url)$/.test(word)) &&
    flags.at(-2) === "--url" &&
    variables.length === given.length &&
    variables.every(headerOf) &&
    tokens.length === Number(passed !== undefined) &&
    valuesOf("--header").join() === tokens.map((token) => bearerHeader(textOf(token)?.value ?? "")).join();
  if (!command || !args || !onlyOurs)
    throw new Failure("it has flags or variables that a remote entry has no place for; put its url back yourself");

  const url = itemsOf(args.value).at(-1) as Node;
  const wasBare = document.syntax === "yaml" && undoLog.has(undoKey(...path, "command"));
  return [
    ...renamed(command, undoLog.get(undoKey(...path, "url")) ?? format.launch.remote),
    document.replacing(command.value, wasBare ? (flags.at(-1) as string) : document.textOf(url)),
    ...(format.oneList ? [] : removeMember(document, node, args)),
    ...(type
      ? [document.replacing(type.value, undoLog.get(undoKey(...path, "type")) ?? quote(format.type.remote))]
      : []),
    ...renamed(env, format.headers.remote),
    ...renamed(format.keepsEnv ? entryAt(node, format.headers.remote) : undefined, format.headers.stdio),
    ...variables.flatMap((variable) => renamed(variable, headerOf(variable) ?? "")),
    ...renamed(passed, BEARER_KEY),
    ...(passed ? [document.replacing(passed.value, document.textOf(tokens[0] as Node))] : []),
  ];
}
