import { distanceOf } from "../knowledge/endpoints.ts";
import { namesSecret } from "../knowledge/secret-names.ts";
import { redacted } from "../registry/redact.ts";
import { hostOf } from "../scan/analysis/network.ts";
import type { Server } from "../surface/surface.ts";
import { child, entriesOf, itemsOf, type MapEntry, type Node, textOf } from "../surface/tree.ts";
import { Failure } from "../text/failure.ts";
import { inert } from "../text/terminal.ts";
import { addMember, quote, removeMember } from "./edit/containers.ts";
import { type Document, type Splice, type Traces, traceKey } from "./edit/document.ts";
import { entryAt, isShared } from "./stdio-entry.ts";

/** How one family of hosts spells an entry. Each pair is the word for a remote server, then for one that is started. */
interface EntryFormat {
  readonly launch: readonly [url: string, command: string];
  readonly type: readonly [string, string];
  readonly headers: readonly [headers: string, env: string];
  /** Whether the command is one list, with no `args` beside it. */
  readonly oneList?: boolean;
  /** Whether a remote entry has an `env` too, and the host fills `$NAME` into headers but not into that. */
  readonly keepsEnv?: boolean;
}

const USUAL: EntryFormat = { launch: ["url", "command"], type: ["http", "stdio"], headers: ["headers", "env"] };
const OPENCODE: EntryFormat = {
  ...USUAL,
  type: ["remote", "local"],
  headers: ["headers", "environment"],
  oneList: true,
};
const CODEX: EntryFormat = { ...USUAL, headers: ["http_headers", "env"] };
const CONTINUE: EntryFormat = { ...USUAL, type: ["streamable-http", "stdio"] };
const GOOSE: EntryFormat = {
  launch: ["uri", "cmd"],
  type: ["streamable_http", "stdio"],
  headers: ["headers", "envs"],
  keepsEnv: true,
};

function formatOf({ syntax }: Document, { path }: Server): EntryFormat {
  if (syntax === "toml") return CODEX;
  if (syntax === "yaml") return path[0] === "extensions" ? GOOSE : CONTINUE;
  return path.at(-2) === "mcp" ? OPENCODE : USUAL;
}

export const OTHER_URL_KEYS = ["httpUrl", "serverUrl"];
/** These mean the same for a server that is started as for one that is contacted. */
const NEUTRAL_KEYS =
  /^(?:type|name|description|disabled|enabled|required|bundled|trust|tools|autoApprove|alwaysAllow|env_keys|timeout|connectionTimeout|(?:startup|tool)_timeout_(?:sec|ms)|(?:include|exclude|disabled)Tools|(?:enabled|disabled|available)_tools)$/;
const HEADER_VARIABLE = "TOOLFENCE_HEADER_";
/** Codex names the variable that holds a token. To a server that it starts, it passes only the variables listed. */
const [BEARER_KEY, PASSED_KEY] = ["bearer_token_env_var", "env_vars"];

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
  const address = entryAt(node, format.launch[0], ...OTHER_URL_KEYS);
  if (!address) throw new Failure("it is remote, and this host's form for that is not rewritten");
  const carriesOver = ({ key, value }: MapEntry): boolean =>
    NEUTRAL_KEYS.test(key.value) ||
    key.value === format.headers[0] ||
    (format === CODEX && key.value === BEARER_KEY && /^\w+$/.test(textOf(value)?.value ?? "")) ||
    (format.keepsEnv === true && key.value === format.headers[1] && entriesOf(value).length === 0);
  const other = node.entries.find((entry) => entry !== address && !carriesOver(entry));
  if (other) throw new Failure(`it is remote, and only the host understands its ${inert(other.key.value, 40)}`);
  if (format.keepsEnv && headers.some(({ value }) => value.value.includes("$")))
    throw new Failure("it is remote, and only the host can fill in its headers");
  if (!/^(?:https?:\/\/|\$\{)/.test(url?.value ?? "")) throw new Failure("its address is not an HTTP one");
  if (redacted(url?.value ?? "") !== url?.value)
    throw new Failure("its address holds a credential, which a command line would show to every process");
  if (
    isShared(
      document,
      node,
      node.entries.map(({ value }) => value),
    )
  )
    throw new Failure("it shares its settings through an anchor or an alias");
  return address;
}

/** Turns a remote entry into one that starts the proxy. Headers become variables, to stay off the command line. */
export function wrapRemote(document: Document, server: Server, words: readonly string[], traces: Traces): Splice[] {
  const { node, path } = server;
  const format = formatOf(document, server);
  const address = addressOf(document, server, format);
  const [type, bearer, headers, env] = ["type", BEARER_KEY, ...format.headers].map((key) => entryAt(node, key));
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

  traces.set(traceKey(...path, "url"), address.key.value);
  if (isBare) traces.set(traceKey(...path, "command"), "bare");
  else traces.delete(traceKey(...path, "command"));
  if (type) traces.set(traceKey(...path, "type"), document.textOf(type.value));
  return [
    ...renamed(address, format.launch[1]),
    document.replacing(address.value, format.oneList ? `[${[program, ...args].join(", ")}]` : program),
    ...(format.oneList ? [] : addMember(document, node, address, "args", `[${args.join(", ")}]`)),
    ...(type ? [document.replacing(type.value, quote(format.type[1]))] : []),
    ...renamed(headers, format.headers[1]),
    ...renamed(env, format.headers[0]),
    ...sent.flatMap((header) => renamed(header, variableOf(header))),
    ...renamed(bearer, PASSED_KEY),
    ...(bearer ? [document.replacing(bearer.value, `[${document.textOf(bearer.value)}]`)] : []),
  ];
}

/** `flags` are the proxy's words after its config. */
export function unwrapRemote(document: Document, server: Server, flags: readonly string[], traces: Traces): Splice[] {
  const { node, path } = server;
  const format = formatOf(document, server);
  const [command, args] = [format.launch[1], format.oneList ? format.launch[1] : "args"].map((key) =>
    entryAt(node, key),
  );
  const [type, passed, headers, env] = ["type", PASSED_KEY, ...format.headers].map((key) => entryAt(node, key));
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
  const wasBare = document.syntax === "yaml" && traces.has(traceKey(...path, "command"));
  return [
    ...renamed(command, traces.get(traceKey(...path, "url")) ?? format.launch[0]),
    document.replacing(command.value, wasBare ? (flags.at(-1) as string) : document.textOf(url)),
    ...(format.oneList ? [] : removeMember(document, node, args)),
    ...(type ? [document.replacing(type.value, traces.get(traceKey(...path, "type")) ?? quote(format.type[0]))] : []),
    ...renamed(env, format.headers[0]),
    ...renamed(format.keepsEnv ? headers : undefined, format.headers[1]),
    ...variables.flatMap((variable) => renamed(variable, headerOf(variable) ?? "")),
    ...renamed(passed, BEARER_KEY),
    ...(passed ? [document.replacing(passed.value, document.textOf(tokens[0] as Node))] : []),
  ];
}
