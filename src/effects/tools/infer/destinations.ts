import type { DestinationKind } from "../../../kernel/operation.ts";
import { anyPattern, setOf } from "../../../text/words.ts";
import type { Parameter } from "./parameters.ts";
import { hasAny, REMOTE_PARAMETER } from "./vocabulary.ts";

/** An argument that says who or what is acted on. */
export interface DestinationArgument {
  /** The keys that lead to it. Arrays add no step, and every value below it counts. */
  readonly keys: readonly string[];
  readonly kind: DestinationKind;
  /** The argument whose value goes before this one's, as an owner's does before a repository's. */
  readonly within?: string;
}

const BY_FORMAT: ReadonlyMap<string, DestinationKind> = new Map([
  ["uri", "url"],
  ["url", "url"],
  ["email", "email"],
  ["hostname", "host"],
  ["ipv4", "host"],
  ["ipv6", "host"],
  ["path", "path"],
  ["file-path", "path"],
  ["directory-path", "path"],
]);

/** A pattern for a name whose last words are one of these. */
const endingIn = (words: string): RegExp => new RegExp(`(?:^|_)(?:${[...setOf(words)].join("|")})$`);

const BY_NAME: readonly (readonly [RegExp, DestinationKind])[] = [
  [endingIn("url uri href link endpoint webhook website"), "url"],
  [endingIn("path filepath pathname file filename file_name dir directory folder cwd workdir"), "path"],
  [/^(?:project|workspace)_root$/, "path"],
  [endingIn("email email_address cc bcc attendee participant"), "email"],
  [endingIn("host hostname domain ip ip_address"), "host"],
  [endingIn("iban account account_number wallet payee beneficiary address"), "account"],
  [
    endingIn("to recipient receiver channel chat room user username assignee reviewer member phone phone_number"),
    "name",
  ],
  [endingIn("repo repository owner org organization bucket project team group destination target remote"), "name"],
  [endingIn("id uid uuid arn slug handle jid"), "name"],
  [/^(?:channel|user|repo|repository|bucket|project|team|group|table|database|collection|queue|topic)_name$/, "name"],
  [/^(?:issue|project)_key$/, "name"],
];
const NOT_A_FILE = /^(?:json|x|key|field|property|api|url|node|object|element)_path$/;
const MAY_BE_A_FILE = /^(?:source|src|destination|dest|dst|target|output|input|from|to|root)$/;
/** Names a thing only where nothing else does. */
const GENERIC_NAME = endingIn("name key number title branch table collection database");
const REPOSITORY = /^(?:repo|repository|repo_name|repo_slug)$/;
const OWNER = /^(?:org|organization|repo_owner|workspace)$/;
/** What leads out of a repository. */
const ELSEWHERE = anyPattern([
  endingIn("owner org organization repo user username email to"),
  /(?:^|_)(?:recipient|receiver|channel|chat|room|phone|jid|bucket|queue|page|document|calendar|customer)(?:_|$)/,
]);

export const isRemote = (parameters: readonly Parameter[]): boolean =>
  parameters.some(({ name, keys }) => keys.length === 1 && REMOTE_PARAMETER.test(name));

/** The kind of thing that a parameter names, if it names one. */
export function kindOf(parameter: Parameter, aboutFiles: boolean): DestinationKind | undefined {
  const { name, description, format, isFixedChoice, numeric } = parameter;
  if (isFixedChoice || NOT_A_FILE.test(name)) return undefined;
  if (MAY_BE_A_FILE.test(name) && !numeric) {
    if (/\burl\b/.test(description)) return "url";
    if (aboutFiles || /\b(?:path|directory)\b/.test(description)) return "path";
  }
  const kind = BY_FORMAT.get(format) ?? BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
  return numeric && kind !== "name" && kind !== "account" ? undefined : kind;
}

/** Every parameter that names something. The caller keeps those that matter to the tool's effects. */
export function destinationCandidates(parameters: readonly Parameter[], aboutFiles: boolean): DestinationArgument[] {
  const remote = isRemote(parameters);
  const found: DestinationArgument[] = [];
  for (const parameter of parameters) {
    const kind = kindOf(parameter, aboutFiles);
    if (kind === undefined) continue;
    // A remote service's own paths are not files here, but one that it is given to upload or download is.
    const isLocalFile = /local|absolute|upload|download|output/.test(`${parameter.name} ${parameter.description}`);
    if (kind === "path" && remote && !isLocalFile) continue;
    // An object is left to its members, unless none of them says whom it means.
    const isNamingMember = (other: Parameter): boolean =>
      other !== parameter &&
      parameter.keys.every((key, at) => other.keys[at] === key) &&
      kindOf(other, aboutFiles) !== undefined;
    if (parameter.hasMembers && (kind === "path" || parameters.some(isNamingMember))) continue;
    found.push({ keys: parameter.keys, kind });
  }
  return joinRepository(found, parameters);
}

/** `owner` and `repo` are one destination, and the ids inside a repository lead nowhere else. */
function joinRepository(found: DestinationArgument[], parameters: readonly Parameter[]): DestinationArgument[] {
  const top = (pattern: RegExp): Parameter | undefined =>
    parameters.find(({ keys, name }) => keys.length === 1 && pattern.test(name));
  const [repository, owner] = [top(REPOSITORY), top(/^owner$/) ?? top(OWNER)];
  const within = owner?.keys[0];
  if (repository === undefined || within === undefined) return found;
  const others = new Set(
    parameters.filter((one) => one !== owner && one !== repository && ELSEWHERE.test(one.name)).map(({ keys }) => keys),
  );
  return [
    { keys: repository.keys, kind: "name", within },
    ...found.filter(({ keys, kind }) => kind !== "name" || others.has(keys)),
  ];
}

/** For a deletion, whose target often goes by a plain name. */
export const genericNames = (parameters: readonly Parameter[]): DestinationArgument[] =>
  parameters
    .filter(({ name, isFixedChoice, hasMembers }) => !isFixedChoice && !hasMembers && GENERIC_NAME.test(name))
    .map(({ keys }) => ({ keys, kind: "name" }));

const DELIVERS = anyPattern([
  /^(?:e?mail|send|deliver|forward|share|copy|reply|report)_(?:\w+_)?(?:to|with)(?:_|$)/,
  /^notify(?:_|$)|^(?:notification|delivery|destination|target)_(?:email|address|phone)/,
  endingIn("callback callback_url callback_uri webhook webhook_url webhook_uri"),
]);
const RECIPIENT = /^(?:to|cc|bcc|recipient)(?:_(?:email|address|phone|number))*$/;
const HOST = /^(?:(?:remote|target|server|db|database|smtp|ssh)_)?(?:host|hostname|host_name)$|^server$/;
/** These take a recipient to filter by. */
const FILTERS = setOf("search list find query filter count lookup");

/** The arguments by which a tool that is named like a read would still send: to a recipient, or to a host. */
export function deliveryArguments(parameters: readonly Parameter[], words: readonly string[]): DestinationArgument[] {
  const filters = hasAny(words, FILTERS);
  return parameters.flatMap((parameter): DestinationArgument[] => {
    const { name, keys, isFixedChoice, numeric } = parameter;
    if (isFixedChoice || numeric) return [];
    if (HOST.test(name)) return [{ keys, kind: "host" }];
    if (!DELIVERS.test(name) && (filters || !RECIPIENT.test(name))) return [];
    return [{ keys, kind: /callback|webhook/.test(name) ? "url" : (kindOf(parameter, false) ?? "name") }];
  });
}
