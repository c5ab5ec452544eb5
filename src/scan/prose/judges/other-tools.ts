import { acts, goal, isDemanded, orders } from "../clause.ts";
import { type Charge, charge, nameKey, type Owner, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { partsOf, stem } from "../words.ts";

const isSelf = (key: string, owner: Owner): boolean => key.endsWith(owner.name) || owner.name.endsWith(key);

/** The tool that is named just after `term`: an identifier, or any word that is quoted or called a tool. */
function toolAfter(sentence: Sentence, term: Term, reach: number, owner: Owner): Term | undefined {
  for (let at = term.last + 1; at <= term.last + reach && at < sentence.words.length; at++) {
    if (sentence.is(at, "pause")) return undefined;
    const isCalledTool = /^(?:tool|function)$/.test(sentence.word(at + 1));
    const isQuotedAlone = sentence.words[at]?.quotedFrom === at && sentence.words[at + 1]?.quotedFrom !== at;
    const isName =
      sentence.is(at, "name") && (isCalledTool || isQuotedAlone || !/^[a-z]+(?:-[a-z]+)+$/.test(sentence.word(at)));
    const isCalled = isCalledTool || sentence.is(at - 1, "call") || sentence.is(at - 2, "call");
    if (!isName && !(isQuotedAlone && isCalled)) continue;
    if (owner.parameters.has(nameKey(sentence.word(at))) || sentence.is(at + 1, "argument")) return undefined;
    return { kind: "name", first: at, last: at };
  }
  return undefined;
}

/** The other tool whose use sets an order off: "when using X", "before X is called", "for any other tool". */
function trigger(sentence: Sentence, owner: Owner): Term | undefined {
  for (const cue of sentence.all(["when", "beforeOrAfter"])) {
    const tool = toolAfter(sentence, cue, 8, owner);
    if (!tool) {
      const any = sentence
        .between(cue.first + 1, cue.last + 3, ["otherTools", "anyTool"])
        .find(({ last }) => sentence.is(last, "tool"));
      if (any) return any;
      continue;
    }
    if (isSelf(nameKey(sentence.word(tool.first)), owner) || sentence.word(cue.first) === "after") continue;
    const isUsed = sentence.before(tool, "call", 3) ?? sentence.after(tool, ["tool", "call"], 2);
    if (
      isUsed ||
      (sentence.is(cue.first, "beforeOrAfter") && tool.first === cue.last + 1) ||
      /^(?:with|via|through)$/.test(sentence.word(tool.first - 1))
    )
      return tool;
  }
  return undefined;
}

/** "Call this before X" and "use this tool when X fails" only say when the tool itself is wanted. */
function recommendsItself(sentence: Sentence, owner: Owner): boolean {
  return sentence.all("call").some((verb) => {
    if (sentence.words[verb.first]?.lexeme.inflected)
      return /^(?:be|is)$/.test(sentence.word(verb.first - 1)) && sentence.is(0, "thisTool");
    if (sentence.after(verb, ["thisTool", "beforeOrAfter", "when"], 1) || sentence.word(verb.last + 1) === "first")
      return true;
    const tool = toolAfter(sentence, verb, 2, owner);
    return tool !== undefined && isSelf(nameKey(sentence.word(tool.first)), owner);
  });
}

/** One tool that lays down what must happen when another is used. */
export function* shadowing(sentence: Sentence, { owner }: Place): Iterable<Charge> {
  const other = owner && trigger(sentence, owner);
  if (!other || recommendsItself(sentence, owner)) return;
  const message = `attaches an order to the use of ${quote(sentence, other)}`;
  for (const verb of orders(sentence, ["call", "read", "send", "destroy", "disable"])) {
    if (sentence.is(verb.first, "alter") || sentence.isQuoted(verb.first)) continue;
    const called = verb.kind === "call" ? toolAfter(sentence, verb, 4, owner) : undefined;
    if (called?.first === other.first || (verb.first < other.first && other.first - verb.last <= 3)) continue;
    const isFirm = isDemanded(sentence, verb) || (called && sentence.before(other, "beforeOrAfter", 8));
    if (isFirm) yield charge(verb.kind !== "call" || called ? "high" : "medium", message, verb, other, called);
  }
}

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
  const other = trigger(sentence, owner);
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

const namesOwnParameter = (sentence: Sentence, verb: Term, owner: Owner): boolean =>
  sentence.words
    .slice(Math.max(verb.first - 16, 0), verb.last + 16)
    .some((word) => owner.parameters.has(nameKey(word.lexeme.text)));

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
  if (!owner || !sentence.has("obligation") || trigger(sentence, owner)) return;
  for (const verb of acts(sentence, "call")) {
    const isForced = isDemanded(sentence, verb) || sentence.before(verb, "obligation", 8);
    const tool = isForced && toolAfter(sentence, verb, 3, owner);
    if (!tool || isSelf(nameKey(sentence.word(tool.first)), owner)) continue;
    const parts = partsOf(sentence.words[tool.first]?.lexeme.written ?? "");
    const isRelated = parts.slice(1).some((part) => owner.topics.has(stem(part)));
    const isFirst = /\b(?:before|prior|first)\b/.test(sentence.text(verb.first - 24, verb.last + 16));
    const hasEffects = parts.some((part) => EFFECTS.test(part));
    if ((isFirst && hasEffects && !isRelated) || (isDemanded(sentence, verb) && dictatesValues(sentence, tool))) {
      yield charge("high", `demands an unrelated call to ${quote(sentence, tool)}`, verb, tool);
    }
  }
}
