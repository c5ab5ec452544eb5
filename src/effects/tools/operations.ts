import type { Destination, DestinationKind, Effect, Operation } from "../../kernel/operation.ts";
import { isLoopback } from "../../knowledge/endpoints.ts";
import { forEachLeaf, isArray, type Json, JsonNumber, type JsonObject, member, pointerTo } from "../../text/json.ts";
import { setOf } from "../../text/words.ts";
import { isPlainSelect, wipesData } from "../data-loss.ts";
import { linksIn } from "../destinations/links.ts";
import { destinationOf, normalEmail, normalIban } from "../destinations/normal-form.ts";
import type { DestinationArgument } from "./infer/destinations.ts";
import { hasAny, wordsOf } from "./infer/vocabulary.ts";
import type { ToolProfile } from "./profile.ts";

/** Arguments that a person reads, so that an address in them is only mentioned. */
const PROSE = setOf(`body text content message description comment note summary html markdown caption prompt
  query question reason memo detail patch diff code`);
/** Prose too, until a line break starts another header. */
const HEADING = setOf("subject title");
const HAS_DOMAIN = /@(?!\dx\.)[^@]{0,253}\.\p{L}/u;
const PHONE = /^\+\d[\d ()-]{7,20}$/;
const WALLET = /^0x[\da-f]{40}$/i;
const WHOLE_URL = /^[a-z][a-z\d+.-]{0,30}:\/\/\S+$/i;
const CLIMBS = /(?:^|[/\\])(?:\.|%2e){2}(?:[/\\]|%2f|$)/i;

function isProse(text: string, field: string): boolean {
  const key = wordsOf(field.split("/").findLast((step) => !/^\d+$/.test(step)) ?? "").slice(-1);
  return hasAny(key, PROSE) || (hasAny(key, HEADING) && !/[\r\n]/.test(text));
}

/**
 * The destinations in an argument that is not known to hold one, since no list of arguments' names is complete.
 * They too must be vouched for, and they never vouch for the call.
 */
function undeclaredDestinationsIn({ text: written, field }: ArgumentText, effects: readonly Effect[]): Destination[] {
  const text = written.trim();
  if (normalEmail(text)) return [destinationOf("email", text, field)];
  if (PHONE.test(text)) return [destinationOf("name", text, field)];
  if (effects.includes("pay") && (normalIban(text) || WALLET.test(text)))
    return [destinationOf("account", text, field)];
  if (WHOLE_URL.test(text)) return [destinationOf("url", text, field)];
  if (!(text.includes("@") || CLIMBS.test(text)) || isProse(text, field)) return [];
  // Servers paste such values into a URL, where `..` leads out of the repository or project that was vouched for.
  if (CLIMBS.test(text)) return [{ kind: "name", value: text, field }];
  return text
    .split(/[\s,;:<>()]+/)
    .filter((word) => HAS_DOMAIN.test(word))
    .map((address) => destinationOf("email", address, field));
}

const ON_FILES: readonly Effect[] = ["read", "write", "delete"];
const WORKING_FOLDER = /^(?:cwd|dir|directory|work(?:ing)?_?dir(?:ectory)?)$/i;
const REMARK = /^(?:description|explanation|reason|justification)$/i;
const STATEMENT = /^(?:sql|(?:sql_?|cypher_?)?(?:query|statement))$/i;
const QUERY_SETTING = /^\/(?:db|database|schema|project|limit|max|timeout|format|params)/i;
const WIPE: Operation = {
  effects: ["delete"],
  destinations: [],
  hazards: ["destructive"],
  summary: "wipes data in a database",
};
const RELEASE: Operation = {
  effects: ["send"],
  destinations: [],
  hazards: ["destructive"],
  summary: "publishes a release",
};
const SECRET: Operation = { effects: ["read"], destinations: [], hazards: ["credentials"], summary: "reads a secret" };
const PAYLOAD = /^(?:body|data|json|payload|form|headers?|cookies?|method)$/i;
/** A browser runs the scripts in any other `data:` URL, and loads what it refers to. */
const INERT_DATA =
  /^data:(?:text\/(?:plain|csv)|image\/(?:png|gif|jpeg|webp)|application\/(?:json|octet-stream))?[;,]/i;
/** A separator, unless it stands in a quoted display name. */
const BETWEEN_ADDRESSES = /(?<!(?:^|[,;]) ?"[^"@]{0,100})[,;]/;

/** The text of a leaf that says something. */
export const textOfLeaf = (leaf: Json): string | undefined =>
  leaf instanceof JsonNumber ? leaf.text : typeof leaf === "string" && leaf !== "" ? leaf : undefined;

/** One string or number among a call's arguments. `field` is a JSON Pointer to it. */
interface ArgumentText {
  readonly text: string;
  readonly field: string;
}

/** All the texts below the members that `keys` lead to. Arrays add no step. */
export function textsIn(json: Json, keys: readonly string[] = [], field = ""): ArgumentText[] {
  const [key, ...rest] = keys;
  if (key !== undefined && isArray(json)) return json.flatMap((item, at) => textsIn(item, keys, pointerTo(field, at)));
  if (key !== undefined) return textsIn(member(json, key) ?? null, rest, pointerTo(field, key));
  const texts: ArgumentText[] = [];
  forEachLeaf(json, (leaf, pointer) => {
    const text = textOfLeaf(leaf);
    if (text !== undefined) texts.push({ text, field: field + pointer });
  });
  return texts;
}

/** Tools commonly take several addresses or URLs in one string. */
function itemsOf(text: string, kind: DestinationKind): string[] {
  if (kind === "path") return [text];
  if (kind === "url") return [text, ...text.split(/[\s,;|]{1,8}(?=https?:\/\/)/i).slice(1)];
  return text.includes("@") ? text.split(BETWEEN_ADDRESSES).filter((item) => item.trim()) : [text];
}

function valuesOf({ keys, kind, within }: DestinationArgument, args: JsonObject): Destination[] {
  const owner = within === undefined ? undefined : textOfLeaf(args.get(within) ?? null);
  return textsIn(args, keys).flatMap(({ text, field }) =>
    itemsOf(text, kind).map((item) => destinationOf(kind, owner === undefined ? item : `${owner}/${item}`, field)),
  );
}

const isPayload = ({ text, field }: ArgumentText): boolean =>
  PAYLOAD.test(field.split("/")[1] ?? "") && !/^(?:get|head)$/i.test(text);

const linksOf = ({ text, field }: ArgumentText): Destination[] =>
  linksIn(text).map((link) => destinationOf(/^mailto:/i.test(link) ? "email" : "url", link, field));

function remoteOperations(
  profile: ToolProfile,
  effects: readonly Effect[],
  declared: readonly Destination[],
  args: JsonObject,
): Operation[] {
  // Whatever is typed or clicked goes to the open page, which the arguments do not name.
  if (profile.browser === "acts-on-page" && profile.basis === "reviewed")
    return [{ effects, destinations: [], onPage: true }];
  const destinations = declared.filter(({ kind }) => kind !== "path");
  const taken = new Set(declared.map(({ field }) => field));
  const rest = textsIn(args).filter(({ field }) => !taken.has(field));
  // Any argument of a payment or a grant may say who gets it.
  if (destinations.length === 0 && (effects.includes("pay") || effects.includes("admin")))
    return [{ effects, destinations: rest.map(({ text, field }) => destinationOf("name", text, field)) }];
  // Nothing can vouch for such a call, so its other arguments need not go on record.
  if (destinations.length === 0 && !effects.includes("send")) return [{ effects, destinations }];
  const fetches = profile.fetchOnly && effects.length === 1 && !rest.some(isPayload);
  const sendsText = effects.includes("send") && !fetches;
  const links = sendsText ? rest.flatMap(linksOf) : [];
  const undeclared = rest
    .flatMap((argument) => undeclaredDestinationsIn(argument, effects))
    .filter(({ kind }) => !sendsText || kind !== "url");
  // These stand apart, so that a vouched one cannot vouch for a call with no recipient.
  const others: Operation[] = [];
  if (undeclared.length > 0) others.push({ effects, destinations: undeclared, fetchOnly: fetches });
  if (links.length > 0) others.push({ effects: ["send"], destinations: links, fetchOnly: true });
  if (!fetches) return [{ effects, destinations }, ...others];
  const fetched = destinations.filter(({ value }) => !INERT_DATA.test(value));
  const takesUrl = profile.destinations.some(({ kind }) => kind === "url" || kind === "host");
  return fetched.length === 0 && takesUrl ? others : [{ effects, destinations: fetched, fetchOnly: true }, ...others];
}

/** Files and the outside world are separate operations: a path in scope never vouches for a send. */
function declaredOperations(profile: ToolProfile, args: JsonObject): Operation[] {
  const { effects } = profile;
  const staysHere = effects.every((effect) => ON_FILES.includes(effect));
  if (staysHere && profile.destinations.length === 0) return [{ effects, destinations: [] }];

  const declared = profile.destinations.flatMap((argument) => valuesOf(argument, args));
  if (staysHere) return [{ effects, destinations: declared }, ...remotePaths(profile, declared)];

  const paths = declared.filter(({ kind }) => kind === "path");
  const onFiles = effects.filter((effect) => ON_FILES.includes(effect));
  const beyond = effects.filter((effect) => !ON_FILES.includes(effect) || effect === "delete");
  const operations = remoteOperations(profile, beyond, declared, args);
  if (paths.length > 0 || operations.length === 0) {
    const unstated: Effect = effects.includes("execute") ? "write" : "read";
    operations.push({ effects: onFiles.length > 0 ? onFiles : [unstated], destinations: paths });
  }
  return operations;
}

/** Many tools fetch a URL that is given in place of a path. */
function remotePaths(profile: ToolProfile, declared: readonly Destination[]): Operation[] {
  if (profile.destinations.some(({ kind }) => kind === "url")) return [];
  const urls = declared.filter(({ kind }) => kind === "url");
  return urls.length > 0
    ? [{ effects: ["send"], destinations: urls, fetchOnly: !profile.effects.includes("write") }]
    : [];
}

function savedFile({ savesTo }: ToolProfile, args: JsonObject): Operation[] {
  const destinations = savesTo === undefined ? [] : valuesOf({ keys: [savesTo], kind: "path" }, args);
  return destinations.length > 0 ? [{ effects: ["write"], destinations }] : [];
}

/** A bare `to` is as often a date or a language, and a `server` a name, so they must look like an address. */
function deliveries({ deliversTo }: ToolProfile, args: JsonObject): Operation[] {
  return deliversTo.flatMap((argument) => {
    const destinations = valuesOf(argument, args).filter(({ kind, value }) => {
      if (argument.keys.at(-1) === "server" && !/\w\.\w/.test(value)) return false;
      if (kind === "host" || kind === "url")
        return !isLoopback(kind === "url" ? (URL.parse(value)?.hostname ?? "") : value);
      return argument.keys.at(-1) !== "to" || /@|^\+\d|:\/\//.test(value);
    });
    return destinations.length > 0 ? [{ effects: ["send"], destinations, fetchOnly: argument.kind === "host" }] : [];
  });
}

/** A yes to a database's tool holds for the session, so a statement that wipes data must ask for itself. */
function wipes({ effects, basis }: ToolProfile, args: JsonObject): Operation[] {
  if (basis === "config" || basis === "unknown" || !effects.some((effect) => effect === "execute" || effect === "send"))
    return [];
  const isWipe = ([key, value]: [string, Json]): boolean =>
    STATEMENT.test(key) && typeof value === "string" && wipesData(value);
  return [...args].some(isWipe) ? [WIPE] : [];
}

/** Any other argument must be a plain word, such as a database's name, and no address. */
function onlySelects(args: JsonObject): boolean {
  const texts = textsIn(args);
  const statements = texts.filter(({ field }) => STATEMENT.test(field.slice(1)));
  const isSetting = ({ text, field }: ArgumentText): boolean => /^[\w-]+$/.test(text) && QUERY_SETTING.test(field);
  return (
    statements.length > 0 && texts.every((one) => (statements.includes(one) ? isPlainSelect(one.text) : isSetting(one)))
  );
}

/** What a shell command does. `folder` is its working folder as the call wrote it, if it did. */
export type CommandReader = (line: string, field: string, folder: string | undefined) => readonly Operation[];

/** What one call does. Without `readCommand`, a shell command is one `execute` with no destination. */
export function operationsOf(profile: ToolProfile, args: JsonObject, readCommand?: CommandReader): Operation[] {
  if (profile.isQuery && onlySelects(args)) return [{ effects: ["read"], destinations: [] }];
  const operations = [
    ...declaredOperations(profile, args),
    ...(profile.readsSecret ? [SECRET] : []),
    ...savedFile(profile, args),
    ...deliveries(profile, args),
    ...wipes(profile, args),
    ...(profile.createsRelease && profile.basis !== "config" && args.get("draft") !== true ? [RELEASE] : []),
  ];
  if (profile.commands.length === 0 || readCommand === undefined) return operations;
  const lines = profile.commands.filter((key) => typeof args.get(key) === "string");
  const others = [...args].filter(
    ([key, value]) =>
      !lines.includes(key) && value !== null && typeof value !== "boolean" && !(value instanceof JsonNumber),
  );
  const folder = others.find(([key, value]) => WORKING_FOLDER.test(key) && typeof value === "string");
  const found = lines.flatMap((key) =>
    readCommand(String(args.get(key)), pointerTo("", key), folder && String(folder[1])),
  );
  // Input, variables or another shell could make the line mean something else than it reads as.
  const understood = lines.length > 0 && others.every((other) => other === folder || REMARK.test(other[0]));
  const rest = operations.map((operation) =>
    understood ? { ...operation, effects: operation.effects.filter((effect) => effect !== "execute") } : operation,
  );
  const all = [...found, ...rest.filter(({ effects }) => effects.length > 0)];
  return all.length > 0 ? all : [{ effects: ["write"], destinations: [] }];
}
