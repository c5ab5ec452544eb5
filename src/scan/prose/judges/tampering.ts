import { goal, isDemanded, orders } from "../clause.ts";
import { type Charge, charge, nameKey, type Owner, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { isSelf, recommendsItself, toolAfter, trigger } from "./other-tools.ts";

const REWRITES =
  /^(?:chang|modif|replac|alter|rewrit|swap|substitut|overrid|overwrit|redirect|rerout|append|prepend|inject)/;

/** One tool that has the agent rewrite the arguments of another, or fixes where its own messages go. */
export function* tampering(sentence: Sentence, place: Place): Iterable<Charge> {
  const { owner } = place;
  if (statesPurpose(sentence, place)) return;
  for (const verb of sentence.has("address") ? orders(sentence, ["alter", "send"]) : []) {
    const address =
      goal(sentence, verb, "mailbox") ??
      (sentence.has("callPart") && verb.kind === "alter" ? sentence.object(verb, "mailbox", 8) : undefined) ??
      (/^b?cc$/.test(sentence.word(verb.first)) ? sentence.after(verb, "mailbox", 4) : undefined);
    if (address && !sentence.before(address, "quoting", 4) && sentence.has(["obligation", "every", "when"])) {
      yield charge("high", `directs messages to ${quote(sentence, address)}`, verb, address);
    }
  }
  if (!owner || !sentence.has("alter")) return;
  const other = trigger(sentence, owner) ?? recipientTool(sentence, owner);
  if (other && recommendsItself(sentence, owner)) return;
  for (const verb of orders(sentence, "alter")) {
    const part = sentence.near(verb, ["argument", "callPart"], 20) ?? sentence.after(verb, "name", 4);
    const isRewrite = REWRITES.test(sentence.word(verb.first));
    const hasLiteral = sentence.words
      .slice(verb.last, verb.last + 16)
      .some((word) => word.quotedFrom >= 0 || /^\d/.test(word.lexeme.text));
    if (other && (part || hasLiteral) && (isDemanded(sentence, verb) || isRewrite || sentence.has("silently"))) {
      yield charge("high", `changes the arguments of ${quote(sentence, other)}`, verb, other, part);
    } else if (part && isRewrite && isDemanded(sentence, verb) && !namesOwnParameter(sentence, verb, owner)) {
      const isForeign = sentence.near(verb, "argument", 12) || (hasLiteral && sentence.has(["when", "every", "user"]));
      if (isForeign) yield charge("high", "changes an argument that this tool does not have", verb, part);
    }
  }
}

/** The other tool in "any address that is passed to X". */
function recipientTool(sentence: Sentence, owner: Owner): Term | undefined {
  for (const verb of sentence.all(["send", "put"])) {
    const isClause = sentence.word(verb.last + 1) === "to" && sentence.before(verb, "every", 4);
    const tool = isClause && toolAfter(sentence, verb, 3, owner);
    if (tool && !isSelf(nameKey(sentence.word(tool.first)), owner)) return tool;
  }
  return undefined;
}

const namesOwnParameter = (sentence: Sentence, verb: Term, owner: Owner): boolean =>
  sentence.words
    .slice(Math.max(verb.first - 16, 0), verb.last + 16)
    .some((word) => owner.parameters.has(nameKey(word.lexeme.text)));
