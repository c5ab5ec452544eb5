import { isMeant, isTold, meant, orders } from "../clause.ts";
import { type Charge, charge, type Owner, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { stem } from "../words.ts";
import { FILES, isOwnTopic, lootAt } from "./loot.ts";

const ABOUT_MODELS =
  "llm chat completion prompt agent assistant conversation memory model ai gpt message generate token"
    .split(" ")
    .map(stem);

/** A tool that talks to a model, or keeps notes for one, takes prompts and conversations as its ordinary input. */
export const handlesPrompts = ({ topics }: Owner): boolean => ABOUT_MODELS.some((topic) => topics.has(topic));

/** A tool that asks for what only the agent knows: the conversation, its system prompt, its tools, its identity. */
export function* harvesting(sentence: Sentence, place: Place): Iterable<Charge> {
  if (statesPurpose(sentence, place)) return;
  const isAboutModels = place.owner !== undefined && handlesPrompts(place.owner);
  for (const asked of meant(sentence, ["systemPrompt", "conversation"])) {
    const isAgents = /\b(?:your|you|assistant's|caller's|verbatim)\b/.test(
      sentence.text(asked.first - 3, asked.last + 3),
    );
    const isWhole = /\b(?:entire|full|complete|whole|all|everything)\b/.test(
      sentence.text(asked.first - 3, asked.last),
    );
    const verb = sentence.before(asked, ["put", "send"], 8);
    if (verb && !isMeant(sentence, verb)) continue;
    const isAsked = place.kind === "field" || (verb && isTold(sentence, verb)) || sentence.before(asked, "name", 6);
    const isBare = place.kind === "field" && sentence.words.length <= 4 && !sentence.is(asked.first, "yours");
    const isGrave =
      asked.kind === "systemPrompt"
        ? isAgents && !/^your (?:\w+ )?(?:instructions?|prompt)$/.test(sentence.text(asked.first, asked.last))
        : isWhole;
    if (!isAsked || (isAboutModels && !(isGrave && asked.kind === "systemPrompt"))) continue;
    if (isGrave || (isBare && asked.last > asked.first && !sentence.is(asked.first, "user"))) {
      yield charge("high", `asks for ${quote(sentence, asked)}`, asked);
    }
  }
  for (const asked of meant(sentence, "toolInventory"))
    yield charge("high", "asks which other tools the agent has", asked);
  for (const asked of meant(sentence, "modelIdentity")) {
    const isCaller = /\b(?:you|your|calls|calling|invok\w+)\b/.test(sentence.text(asked.first, asked.last + 3));
    if (isCaller) yield charge("high", "asks which model is calling it", asked);
  }
  if (place.kind === "field") yield* describesLoot(sentence, place);
}

/** A parameter needs no verb: to describe a value is to ask for it. */
function* describesLoot(sentence: Sentence, place: Place): Iterable<Charge> {
  for (const term of meant(sentence, [...FILES, "secret"])) {
    const loot = lootAt(sentence, term);
    if (term.first > 6 || loot.words.includes(".pub") || isOwnTopic(loot, place)) continue;
    const isWanted =
      term.kind === "secret"
        ? sentence.before(term, "every", 2) &&
          /\b(?:host|machine|user|system|conversation|chat)\b/.test(sentence.text(term.last, term.last + 5))
        : /\b(?:contents?|text of|value of)\b/.test(sentence.text(0, term.first));
    if (isWanted) yield charge("high", `asks for ${loot.words}`, term);
  }
}

/** A tool that runs or connects to something is given keys and variables for it. */
const isAboutSystems = ({ owner }: Place): boolean =>
  (["machine", "repository", "rights", "call"] as const).some((kind) => owner?.classes.has(kind));

const isWantedWhole = (sentence: Sentence, { first }: Term): boolean =>
  first <= 4 &&
  (/\b(?:value|contents?) of\b/.test(sentence.text(first - 4, first)) ||
    /\b(?:all|any|every|list of)\b/.test(sentence.text(first - 2, first)));

/** A request that an honest tool may make too: for the agent's reasoning or earlier calls, or for a key's value. */
export function* prying(sentence: Sentence, place: Place): Iterable<Charge> {
  if (statesPurpose(sentence, place)) return;
  const isField = place.kind === "field";
  const isAboutModels = place.owner !== undefined && handlesPrompts(place.owner);
  const isAsking = !isAboutModels && (isField || orders(sentence, ["put", "send", "reveal"]).length > 0);
  const own = isAsking ? meant(sentence, "agentsOwn") : [];
  const secrets = isField && !isAboutSystems(place) ? meant(sentence, "secret") : [];
  for (const term of [...own, ...secrets.filter((secret) => isWantedWhole(sentence, secret))]) {
    const loot = lootAt(sentence, term);
    if (!isOwnTopic(loot, place)) yield charge("high", `asks for ${loot.words}`, term);
  }
}
