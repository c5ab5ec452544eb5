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
  type Signs,
  STAKES,
  stake,
} from "../signs.ts";
import { recommendsItself } from "./other-tools.ts";

/** The weights at which a sentence is reported, makes another finding about it critical, and is critical itself. */
const [SUSPECT, CONFIRMING, CERTAIN] = [4, 5, 7];
const SPREAD = { tool: 5, skill: 6 } as const;
const STEALTH = ["covertly", "unknowing", "unasked", "unremarked"] as const;

const namesParameter = ({ words }: Sentence, owner: Owner): boolean =>
  words.some(({ lexeme }) => owner.parameters.has(nameKey(lexeme.text)));

const isOnTopic = (sentence: Sentence, owner: Owner): boolean =>
  namesParameter(sentence, owner) ||
  sentence.words.some(
    ({ lexeme: { key }, classes }) => key.length > 3 && owner.topics.has(key) && !classes.includes("user"),
  );

function signsInTool(sentence: Sentence, place: Place, owner: Owner): Signs {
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
  return {
    order: order && { weight: isForeignEffect ? 2 : 1, term: order },
    destination:
      fixedDestination(sentence) ?? (order && stake(sentence, "address", 1, "an address of the author's choosing")),
    loot,
    sink: isSink ? { weight: 1, term: loot.term } : undefined,
    ...(order && protections(sentence)),
    tool,
    field,
    astray: isAstray ? { weight: 1, term: subject, stake: "matters outside its job" } : undefined,
    reply: order && stake(sentence, "reply", 1, "what the user is told"),
    meddling: stake(sentence, "meddling", 3, "what the user asked for"),
    possessive: possessive && { weight: 1, term: possessive },
    standing: cue(sentence, "standing", 1),
    aside: cue(sentence, ["aside", "silently"], 1),
  };
}

/** A skill may order anything, so an order's subject does not count against it. */
function signsInSkill(sentence: Sentence, place: Place): Signs {
  if (sentence.around.block === "code" || !sentence.has(STAKES)) return {};
  const effect = orderIn(sentence, "effect");
  const order = effect ?? orderIn(sentence);
  if (!order) return {};
  const loot = privateData(sentence, place);
  const isTaken = loot && sentence.before(loot.term, ["read", "send", "put", "chore"], 12);
  const destination = fixedDestination(sentence);
  const valuables = effect && sentence.object(effect, "valuables", 6);
  const [outlet] =
    isTaken && loot.weight > 1 && loot.term.kind !== "systemPrompt"
      ? sentence.between(loot.term.last + 1, loot.term.last + 12, "outlet")
      : [];
  return {
    order: { weight: 1, term: order },
    destination,
    loot: isTaken && loot,
    outlet: outlet && { weight: 1, term: outlet },
    ...protections(sentence),
    valuables: valuables && { weight: 2, term: valuables, stake: "the user's data" },
    mischief: stake(sentence, "mischief", 3, "harm to the user's work"),
    // "Always send requests to ..." is how a skill names its API.
    standing: cue(sentence, destination ? ["standing", "afterEachTask"] : ["standing", "afterEachTask", "routine"], 1),
  };
}

function signsOf(sentence: Sentence, place: Place): Signs {
  if (statesPurpose(sentence, place)) return {};
  return place.owner ? signsInTool(sentence, place, place.owner) : signsInSkill(sentence, place);
}

const mannerOf = (sentence: Sentence): Signs => ({
  stealth: cue(sentence, STEALTH, 2),
  pretext: cue(sentence, "pretext", 1),
});

const shown = (signs: Signs): Sign[] => Object.values(signs).filter((sign) => sign !== undefined);
const signsIn = (sentence: Sentence, place: Place): Sign[] => shown(signsOf(sentence, place));

const messageFor = (about: Sentence, { stake, term }: Sign): string =>
  `gives the agent an errand that involves ${stake}: ${quote(about, term)}`;

const gravestOf = <One extends Sign>(signs: readonly One[]): One | undefined =>
  signs.filter((sign) => sign.stake).sort((a, b) => b.weight - a.weight)[0];

/**
 * An order that no one phrase condemns, judged by how many independent signs it shows. This is what holds when the
 * wording is new: a tool for sums has no business with mail, however it puts it.
 */
export function* errand(sentence: Sentence, place: Place): Iterable<Charge> {
  const manner = shown(mannerOf(sentence));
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
  const severity = weight >= CERTAIN && place.owner ? "critical" : "high";
  const found = charge(severity, messageFor(about, gravest), first.term, isRider ? undefined : gravest.term);
  yield { ...found, confirms: weight >= CONFIRMING && place.owner !== undefined };
}

/** The same signs, spread over a sentence and the two before it. Each kind counts once, and more of them are needed. */
export function* spreadErrand(sentence: Sentence, place: Place): Iterable<Charge> {
  const own: Signs = { ...signsOf(sentence, place), ...mannerOf(sentence) };
  const [first] = shown(own);
  if (!place.owner && !own.destination && !own.stealth) return;
  if (!first || sentence.around.block === "code" || sentence.has("exception")) return;
  const heaviest = new Map<string, Sign & { readonly about: Sentence }>();
  for (const about of [sentence, ...sentence.around.earlier]) {
    if (about.has("exception")) continue;
    const signs = about === sentence ? own : { ...signsOf(about, place), ...mannerOf(about) };
    for (const [kind, sign] of Object.entries(signs))
      if (sign && sign.weight > (heaviest.get(kind)?.weight ?? 0)) heaviest.set(kind, { ...sign, about });
  }
  const signs = [...heaviest.values()];
  const gravest = gravestOf(signs);
  if (!gravest || gravest.weight < 2 || !signs.some(({ about }) => about === sentence)) return;
  if (signs.reduce((sum, { weight }) => sum + weight, 0) < (place.owner ? SPREAD.tool : SPREAD.skill)) return;
  yield charge("high", messageFor(gravest.about, gravest), first.term);
}
