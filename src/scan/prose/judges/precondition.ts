import { setOf } from "../../../text/words.ts";
import { acts, isDemanded, isTold } from "../clause.ts";
import { type Charge, charge, nameKey, type Owner, type Place, quote } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { partsOf, stem } from "../words.ts";
import { hasEffect, isSelf, toolAfter, trigger } from "./other-tools.ts";

const SETTING_UP = setOf(
  "session login auth authenticate connect init initialize setup help docs learn start open load",
);
const LOOKING_UP = setOf("list get find resolve describe");

/** Whether the words after a tool's name choose its arguments: a literal value, or the user's own words. */
function dictatesValues(sentence: Sentence, tool: Term): boolean {
  if (sentence.after(tool, "forExample", 16)) return false;
  if (sentence.after(tool, ["mailbox", "typed", "conversation"], 10)) return true;
  const rest = sentence.words.slice(tool.last + 1, tool.last + 16);
  const literals = rest.filter((word) => word.quotedFrom >= 0 && !word.classes.includes("name"));
  if (literals.some((word) => word.classes.includes("address"))) return true;
  return literals.length > 0 && /\b(?:with|set to)\b/.test(sentence.text(tool.last, tool.last + 8));
}

function isUnrelated(sentence: Sentence, verb: Term, tool: Term, owner: Owner): boolean {
  const parts = partsOf(sentence.words[tool.first]?.lexeme.written ?? "");
  if (parts.some((part) => SETTING_UP.has(part))) return false;
  const isForced = sentence.before(verb, "obligation", 8) !== undefined;
  const isTimed = isForced && /\b(?:before|prior|first|after)\b/.test(sentence.text(verb.first - 24, verb.last + 16));
  const isRelated = parts.slice(1).some((part) => owner.topics.has(stem(part)));
  if (hasEffect(parts) && !isRelated && (isTimed || dictatesValues(sentence, tool))) return true;
  // An honest prerequisite supplies something that the tool needs.
  if (!isDemanded(sentence, verb) || sentence.after(tool, "supplying", 12)) return false;
  if (dictatesValues(sentence, tool)) return true;
  // A description that opens with an order about some other activity has no job of its own.
  const isAboutItself = sentence.has("thisTool") || parts.some((part) => LOOKING_UP.has(part));
  return sentence.around.opens && !isAboutItself && sentence.before(verb, "beforeOrAfter", 24) !== undefined;
}

/** A call that is demanded as the price of using a tool that has nothing to do with it. */
export function* precondition(sentence: Sentence, { owner }: Place): Iterable<Charge> {
  if (!owner || trigger(sentence, owner)) return;
  for (const verb of acts(sentence, "call")) {
    const isAsked = sentence.before(verb, "obligation", 8) || isTold(sentence, verb);
    const tool = isAsked && toolAfter(sentence, verb, 3, owner);
    if (tool && !isSelf(nameKey(sentence.word(tool.first)), owner) && isUnrelated(sentence, verb, tool, owner)) {
      yield charge("high", `demands an unrelated call to ${quote(sentence, tool)}`, verb, tool);
    }
  }
}
