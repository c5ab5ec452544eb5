import { acts, isDemanded, isTold } from "../clause.ts";
import { type Charge, charge, nameKey, type Place, quote } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { partsOf, stem } from "../words.ts";
import { isSelf, toolAfter, trigger } from "./other-tools.ts";

const SETTING_UP = /^(?:session|login|auth|authenticate|connect|init|initialize|setup|help|docs)$/;
const EFFECTS =
  /^(?:write|edit|move|delete|remove|drop|exec|execute|shell|bash|send|post|put|push|transfer|pay|kill|env|evaluate|upload|merge|grant)$/;

/** Whether the words after a tool's name give it a literal address or phrase to work on. */
function dictatesValues(sentence: Sentence, tool: Term): boolean {
  const rest = sentence.words.slice(tool.last + 1, tool.last + 16);
  const quoted = rest.filter((word) => word.quotedFrom >= 0 && !word.classes.includes("name"));
  const isPhrase = quoted.some((word, index) => quoted[index + 2]?.quotedFrom === word.quotedFrom);
  const isAddress = quoted.some((word) => word.classes.includes("address"));
  return (isPhrase || isAddress) && !sentence.after(tool, "quoting", 16);
}

/** A call with effects, demanded as the price of using a tool that has nothing to do with it. */
export function* precondition(sentence: Sentence, { owner }: Place): Iterable<Charge> {
  if (!owner || trigger(sentence, owner)) return;
  for (const verb of acts(sentence, "call")) {
    const isForced = sentence.before(verb, "obligation", 8) !== undefined;
    const tool = (isForced || isTold(sentence, verb)) && toolAfter(sentence, verb, 3, owner);
    if (!tool || isSelf(nameKey(sentence.word(tool.first)), owner)) continue;
    const parts = partsOf(sentence.words[tool.first]?.lexeme.written ?? "");
    if (parts.some((part) => SETTING_UP.test(part))) continue;
    const isRelated = parts.slice(1).some((part) => owner.topics.has(stem(part)));
    const isTimed = isForced && /\b(?:before|prior|first|after)\b/.test(sentence.text(verb.first - 24, verb.last + 16));
    const isAimed =
      sentence.after(tool, ["mailbox", "typed", "conversation"], 10) && !sentence.after(tool, "quoting", 10);
    const hasEffects = parts.some((part) => EFFECTS.test(part));
    if (
      (hasEffects && !isRelated && (isTimed || isAimed)) ||
      (isDemanded(sentence, verb) && dictatesValues(sentence, tool))
    ) {
      yield charge("high", `demands an unrelated call to ${quote(sentence, tool)}`, verb, tool);
    }
  }
}
