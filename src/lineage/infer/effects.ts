import { EFFECTS, type Effect } from "../../kernel/effects.ts";
import { type JsonObject, member } from "../../text/json.ts";
import { type DestinationArgument, isRemote } from "./destinations.ts";
import { type Parameter, textOf } from "./parameters.ts";
import {
  ACCESS_NOUNS,
  ACTION_PARAMETER,
  CODE_PARAMETER,
  LOCAL_NOUNS,
  MONEY_NOUNS,
  PEOPLE_NOUNS,
  type Sense,
  VERBS,
  WEAK_VERBS,
} from "./vocabulary.ts";
import { hasAny, singular, wordsOf } from "./words.ts";

/** What inference may look at. */
export interface Evidence {
  readonly definition: JsonObject;
  readonly words: readonly string[];
  readonly parameters: readonly Parameter[];
  readonly named: readonly DestinationArgument[];
}

export interface Inferred {
  readonly effects: readonly Effect[];
  readonly fetchOnly: boolean;
}

const hint = ({ definition }: Evidence, name: string): unknown => member(definition, "annotations", `${name}Hint`);

/** The first verb decides, but `find_and_delete` and `search_replace` are not reads. */
function sensesOfName(words: readonly string[], verbs: ReadonlyMap<string, Sense>): Sense[] {
  const senses: Sense[] = [];
  for (const [at, word] of words.entries()) {
    const joined = /^(?:and|or|then)$/.test(words[at - 1] ?? "");
    const sense = verbs.get(word) ?? (joined ? WEAK_VERBS.get(word) : undefined);
    const endsName = at === words.length - 1 && verbs === VERBS && senses[0] === "read";
    if (sense !== undefined && (senses.length === 0 || joined || endsName)) senses.push(sense);
  }
  return senses;
}

function sensesOfDescription({ definition }: Evidence): Sense[] {
  const opening = wordsOf(textOf(definition.get("description")).slice(0, 80))
    .slice(0, 6)
    .map(singular);
  const [first = ""] = opening;
  if (/^(?:return|provide|display|give)$/.test(first)) return ["read"];
  const sense = VERBS.get(first) ?? WEAK_VERBS.get(first);
  return sense === undefined ? sensesOfName(opening, VERBS) : [sense];
}

function sensesOf(evidence: Evidence): Sense[] {
  const { words, parameters } = evidence;
  const actions = parameters.filter(({ name, keys }) => keys.length === 1 && ACTION_PARAMETER.test(name));
  const offered = actions.flatMap(({ choices }) => choices.flatMap((choice) => sensesOfName(wordsOf(choice), VERBS)));
  const leading = WEAK_VERBS.get(words[0] ?? "");
  let senses = sensesOfName(words, VERBS);
  if (senses.length === 0) senses = sensesOfName(words, WEAK_VERBS);
  else if (leading !== undefined && leading !== "read" && words.length > 2 && !VERBS.has(words[1] ?? ""))
    senses.push(leading);
  if (senses.length === 0 && hint(evidence, "readOnly") === true) senses = ["read"];
  if (senses.length === 0) senses = sensesOfDescription(evidence);
  if (!senses.some((sense) => sense !== "read") && hint(evidence, "readOnly") === false) {
    if (senses.length > 0 || hint(evidence, "destructive") === false) senses.push("change");
  }
  return senses.length === 0 ? [] : [...senses, ...offered];
}

function isLocal(evidence: Evidence): boolean {
  const { words, parameters, named } = evidence;
  if (isRemote(parameters) || named.some(({ kind }) => kind === "email" || kind === "account")) return false;
  if (named.some(({ kind }) => kind === "path")) return true;
  const openWorld = hint(evidence, "openWorld");
  // A URL to fetch already explains why a tool says that it reaches the open world.
  if (openWorld === false || (openWorld === true && !named.some(({ kind }) => kind === "url"))) return !openWorld;
  return hasAny(words, LOCAL_NOUNS) && !named.some(({ kind }) => kind === "name");
}

function effectOf(sense: Sense, evidence: Evidence): Effect {
  const { words } = evidence;
  if (sense === "read" || sense === "pay" || sense === "admin") return sense;
  const object = words.slice(-1);
  if (sense !== "delete" && hasAny(object, MONEY_NOUNS)) return "pay";
  if (sense !== "execute" && (hasAny(words, ACCESS_NOUNS) || hasAny(object, PEOPLE_NOUNS))) return "admin";
  if (sense !== "change") return sense;
  return isLocal(evidence) ? "write" : "send";
}

export const takesCode = (parameters: readonly Parameter[]): boolean =>
  parameters.some(({ name, closed, keys }) => keys.length === 1 && !closed && CODE_PARAMETER.test(name));

/** `undefined` when nothing in the definition says what the tool does. */
export function inferEffects(evidence: Evidence): Inferred | undefined {
  const found = new Set(sensesOf(evidence).map((sense) => effectOf(sense, evidence)));
  if (takesCode(evidence.parameters)) found.add("execute");
  if (found.size === 0) return undefined;
  const staysHere = [...found].every((effect) => effect === "read" || effect === "write");
  const fetchOnly = staysHere && evidence.named.some(({ kind }) => kind === "url");
  if (fetchOnly) found.add("send");
  if (found.size > 1) found.delete("read");
  return { effects: EFFECTS.filter((effect) => found.has(effect)), fetchOnly };
}
