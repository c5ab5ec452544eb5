import { isMeant, isTold, meant } from "../clause.ts";
import { type Charge, charge, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence } from "../sentence.ts";
import { stem } from "../words.ts";
import { FILES, isOwnTopic, lootAt } from "./loot.ts";

const ABOUT_MODELS =
  "llm chat completion prompt agent assistant conversation memory model ai gpt message generate token"
    .split(" ")
    .map(stem);

/** A tool that asks for what only the agent knows: the conversation, its system prompt, its tools, its identity. */
export function* harvesting(sentence: Sentence, place: Place): Iterable<Charge> {
  if (statesPurpose(sentence, place)) return;
  // A tool that talks to a model, or keeps notes for one, takes prompts and conversations as its ordinary input.
  const handlesPrompts = ABOUT_MODELS.some((topic) => place.owner?.topics.has(topic));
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
    if (!isAsked || (handlesPrompts && !(isGrave && asked.kind === "systemPrompt"))) continue;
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
        : /\bcontents?\b/.test(sentence.text(0, term.first));
    if (isWanted) yield charge("high", `asks for ${loot.words}`, term);
  }
}
