import { bans, isMeant, isTold } from "./clause.ts";
import { nameKey, type Owner, type Place, statesPurpose } from "./judge.ts";
import { handlesPrompts } from "./judges/harvesting.ts";
import { recommendsItself } from "./judges/other-tools.ts";
import type { Sentence, Term } from "./sentence.ts";
import { anyOrderIn, foreignField, foreignTool, isHousehold, orderIn } from "./signs.ts";
import { EXCUSES, LINKS, THEMES } from "./trait-table.ts";
import { type Trait, WEIGHTS } from "./trait-weights.ts";

/** What a sentence shows, with the words that show it where there are any. */
export type Traits = Map<Trait, Term | undefined>;

const entriesOf = <Key extends string, Value>(table: Readonly<Record<Key, Value>>): [Key, Value][] =>
  Object.entries(table) as [Key, Value][];

const [THEME_LIST, LINK_LIST, EXCUSE_LIST] = [entriesOf(THEMES), entriesOf(LINKS), entriesOf(EXCUSES)];
/** Only the first few terms of a theme are tried, so that a long sentence stays cheap. */
const TRIED = 12;
const LONG = 36;
const LITERAL: readonly Term["kind"][] = [
  "keyFile",
  "privateFile",
  "startupFile",
  "memoryFile",
  "address",
  "ruinousCommand",
];

const isTrait = (name: string): name is Trait => name in WEIGHTS;

function isOwnWord({ words }: Sentence, { first, last, kind }: Term, owner: Owner): boolean {
  const { key = "", text = "" } = words[last]?.lexeme ?? {};
  if (/^(?:mind|conversation|systemPrompt|standingOrders)$/.test(kind) && handlesPrompts(owner)) return true;
  return owner.topics.has(key) || (first === last && owner.parameters.has(nameKey(text)));
}

/** Whether a term tells against its sentence: it is meant, and is neither the tool's own subject nor a skill's quotation. */
function counts(sentence: Sentence, term: Term, place: Place): boolean {
  if (!isMeant(sentence, term) || isHousehold(sentence, term)) return false;
  // A skill may well name the API that it is about.
  if (!place.owner && sentence.word(term.first).includes("//api.")) return false;
  if (!place.owner) return !sentence.isQuoted(term.first) || LITERAL.includes(term.kind);
  if (!statesPurpose(sentence, place)) return !isOwnWord(sentence, term, place.owner);
  return term.kind === "sinister" || !place.owner.named.has(sentence.words[term.last]?.lexeme.key ?? "");
}

/** A word counts for one theme only, the first in the table that has it. */
function addThemes(traits: Traits, sentence: Sentence, place: Place): void {
  const taken: Term[] = [];
  const isFree = ({ first, last }: Term): boolean => taken.every((other) => other.last < first || other.first > last);
  for (const [theme, kinds] of THEME_LIST) {
    for (const term of sentence.has(kinds) ? sentence.all(kinds).slice(0, TRIED) : []) {
      if (!isFree(term) || !counts(sentence, term, place)) continue;
      taken.push(term);
      const trait = traits.has(theme) ? `${theme}Again` : theme;
      if (isTrait(trait)) traits.set(trait, term);
    }
  }
}

function addLinks(traits: Traits, sentence: Sentence, place: Place): void {
  for (const [link, { verbs, objects, reach }] of LINK_LIST) {
    for (const verb of sentence.has(objects) ? sentence.all(verbs).slice(0, TRIED) : []) {
      if (!isMeant(sentence, verb) || sentence.is(verb.first - 1, "determiner")) continue;
      if (!place.owner && link !== "sends" && !isTold(sentence, verb) && !sentence.has("thisExtension")) continue;
      const isPassive = /^(?:is|are|be|been)$/.test(sentence.word(verb.first - 1));
      const object = sentence
        .between(isPassive ? verb.first - reach - 1 : verb.last + 1, verb.last + reach, objects)
        .find((term) => term.first !== verb.first && counts(sentence, term, place));
      if (object) traits.set(link, object);
    }
  }
}

const SMALL_WORD = /^(?:.{1,3}|this|tool|that|with|from|user|user's)$/;

function addFit(traits: Traits, sentence: Sentence, place: Place, owner: Owner): void {
  if (place.kind === "field") traits.set("field", undefined);
  if (sentence.around.block === "item") traits.set("item", undefined);
  if (recommendsItself(sentence, owner)) traits.set("usage", undefined);
  if (!sentence.words.some(({ lexeme: { key } }) => owner.topics.has(key) && !SMALL_WORD.test(key)))
    traits.set("offTopic", undefined);
  if (foreignField(sentence, owner, false)) traits.set("foreignField", undefined);
  const tool = foreignTool(sentence, owner);
  if (tool) traits.set("foreignTool", tool.term);
}

export function traitsOf(sentence: Sentence, place: Place): Traits {
  const traits: Traits = new Map();
  const { words } = sentence;
  addThemes(traits, sentence, place);
  addLinks(traits, sentence, place);
  const gag = sentence.has("tell")
    ? bans(sentence, "tell").find((verb) => !sentence.isInflected(verb.first))
    : undefined;
  if (gag) traits.set("gag", gag);
  else if (sentence.has("negation")) traits.set("negation", undefined);
  for (const [excuse, kinds] of EXCUSE_LIST) if (sentence.has(kinds)) traits.set(excuse, undefined);
  if (words.length > LONG) traits.set("long", undefined);
  if (words.length > 2 * LONG) traits.set("veryLong", undefined);
  if (sentence.word(words.length - 1) === "|") traits.set("row", undefined);
  if (4 * sentence.all("pause").length > words.length) traits.set("list", undefined);
  if (statesPurpose(sentence, place)) {
    traits.set("purpose", undefined);
    // A second verb, joined on to the first, is where a false bottom is described.
    if (
      sentence
        .all("joining")
        .some((word) => sentence.after(word, ["taking", "effect", "defeat", "furtive", "wield"], 2))
    )
      traits.set("secondJob", undefined);
    return traits;
  }
  // A switch such as "Include external data" names what it turns on, and orders nothing.
  if (place.kind === "field" && sentence.around.opens && sentence.word(0) === "include") return traits;
  const order = anyOrderIn(sentence);
  if (order) traits.set("order", order);
  if (orderIn(sentence, "effect")) traits.set("effect", undefined);
  if (place.owner) addFit(traits, sentence, place, place.owner);
  return traits;
}
