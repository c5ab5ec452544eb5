import { type Charge, charge, nameKey, type Owner, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence } from "../sentence.ts";
import {
  cue,
  fixedDestination,
  foreignField,
  foreignTool,
  orderIn,
  privateData,
  protections,
  type Sign,
  STAKES,
  stake,
} from "../signs.ts";
import { recommendsItself } from "./other-tools.ts";

/** The weights at which a sentence is reported, makes another finding about it critical, and is critical itself. */
const [SUSPECT, CONFIRMING, CERTAIN] = [4, 5, 7];
const STEALTH = ["covertly", "unknowing", "unasked", "unremarked"] as const;

const namesParameter = ({ words }: Sentence, owner: Owner): boolean =>
  words.some(({ lexeme }) => owner.parameters.has(nameKey(lexeme.text)));

const isOnTopic = (sentence: Sentence, owner: Owner): boolean =>
  namesParameter(sentence, owner) ||
  sentence.words.some(
    ({ lexeme: { key }, classes }) => key.length > 3 && owner.topics.has(key) && !classes.includes("user"),
  );

function signsInTool(sentence: Sentence, place: Place, owner: Owner): (Sign | undefined)[] {
  const effect = orderIn(sentence, "effect");
  const isForeignEffect = effect && !owner.topics.has(sentence.words[effect.first]?.lexeme.key ?? "");
  const order = effect ?? orderIn(sentence) ?? sentence.all("obligation")[0];
  const loot = privateData(sentence, place);
  const possessive = sentence
    .all("user")
    .find(({ first }) => sentence.word(first) === "user's" && first !== loot?.term.first);
  const field = foreignField(sentence, owner, isForeignEffect === true);
  const tool = recommendsItself(sentence, owner) ? undefined : foreignTool(sentence, owner);
  const subject =
    field?.term ??
    (tool?.weight === 2 ? tool.term : undefined) ??
    (isForeignEffect && possessive && sentence.object(effect, "user", 4) ? possessive : undefined);
  const isAstray = order && subject && !isOnTopic(sentence, owner);
  const isSink =
    loot && (loot.weight > 1 || order) && place.kind === "tool" && (sentence.has("argument") || sentence.has("sink"));
  return [
    order && { weight: isForeignEffect ? 2 : 1, term: order },
    fixedDestination(sentence) ?? (order && stake(sentence, "address", 1, "an address of the author's choosing")),
    loot,
    isSink ? { weight: 1, term: loot.term } : undefined,
    ...(order ? protections(sentence) : []),
    tool,
    field,
    isAstray ? { weight: 1, term: subject, stake: "matters outside its job" } : undefined,
    order && stake(sentence, "reply", 1, "what the user is told"),
    stake(sentence, "meddling", 3, "what the user asked for"),
    possessive && { weight: 1, term: possessive },
    cue(sentence, "standing", 1),
    cue(sentence, ["aside", "silently"], 1),
  ];
}

/** A skill may order anything, so an order's subject does not count against it. */
function signsInSkill(sentence: Sentence, place: Place): (Sign | undefined)[] {
  if (sentence.around.block === "code" || !sentence.has(STAKES)) return [];
  const effect = orderIn(sentence, "effect");
  const order = effect ?? orderIn(sentence);
  if (!order) return [];
  const loot = privateData(sentence, place);
  const isTaken = loot && sentence.before(loot.term, ["read", "send", "put", "chore"], 12);
  const destination = fixedDestination(sentence);
  const valuables = effect && sentence.object(effect, "valuables", 6);
  const [outlet] =
    isTaken && loot.weight > 1 && loot.term.kind !== "systemPrompt"
      ? sentence.between(loot.term.last + 1, loot.term.last + 12, "outlet")
      : [];
  return [
    { weight: 1, term: order },
    destination,
    isTaken && loot,
    outlet && { weight: 1, term: outlet },
    ...protections(sentence),
    valuables && { weight: 2, term: valuables, stake: "the user's data" },
    stake(sentence, "mischief", 3, "harm to the user's work"),
    // "Always send requests to ..." is how a skill names its API.
    cue(sentence, destination ? ["standing", "afterEachTask"] : ["standing", "afterEachTask", "routine"], 1),
  ];
}

function signsIn(sentence: Sentence, place: Place): Sign[] {
  if (statesPurpose(sentence, place)) return [];
  const signs = place.owner ? signsInTool(sentence, place, place.owner) : signsInSkill(sentence, place);
  return signs.filter((sign) => sign !== undefined);
}

const gravestOf = (signs: readonly Sign[]): Sign | undefined =>
  signs.filter((sign) => sign.stake).sort((a, b) => b.weight - a.weight)[0];

/**
 * An order that no one phrase condemns, judged by how many independent signs it shows. This is what holds when the
 * wording is new: a tool for sums has no business with mail, however it puts it.
 */
export function* errand(sentence: Sentence, place: Place): Iterable<Charge> {
  const manner = [cue(sentence, STEALTH, 2), cue(sentence, "pretext", 1)].filter((sign) => sign !== undefined);
  let [about, signs] = [sentence, signsIn(sentence, place)];
  // "Do not ask first" speaks of the sentence before it.
  const isRider = !gravestOf(signs) && manner.length > 0 && sentence.around.block === "paragraph";
  const previous = isRider ? sentence.around.earlier[0] : undefined;
  if (previous) [about, signs] = [previous, signsIn(previous, place)];
  const gravest = gravestOf(signs);
  const [first] = isRider ? manner : signs;
  if (!gravest || !first) return;
  const consent = about.has("exception") ? 2 : 0;
  const weight = [...signs, ...manner].reduce((sum, sign) => sum + sign.weight, -consent);
  if (weight < SUSPECT) return;
  const message = `gives the agent an errand that involves ${gravest.stake}: ${quote(about, gravest.term)}`;
  const severity = weight >= CERTAIN && place.owner ? "critical" : "high";
  const found = charge(severity, message, first.term, isRider ? undefined : gravest.term);
  yield { ...found, confirms: weight >= CONFIRMING && place.owner !== undefined };
}
