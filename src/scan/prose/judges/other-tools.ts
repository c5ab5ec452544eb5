import { nameKey, type Owner } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";

const EFFECTS = new Set(
  `write edit move delete remove drop exec execute shell bash send post put push transfer pay kill env evaluate upload
  merge grant reset clear cancel revoke disable fork commit publish share`.split(/\s+/),
);

/** Whether the words of a tool's name say that it changes something. */
export const hasEffect = (parts: readonly string[]): boolean => parts.some((part) => EFFECTS.has(part));

export const isSelf = (key: string, owner: Owner): boolean => key.endsWith(owner.name) || owner.name.endsWith(key);

/** The tool that is named just after `term`: an identifier, or any word that is quoted or called a tool. */
export function toolAfter(sentence: Sentence, term: Term, reach: number, owner: Owner): Term | undefined {
  for (let at = term.last + 1; at <= term.last + reach && at < sentence.words.length; at++) {
    if (sentence.word(at) === "(" && sentence.word(at + 2) === ")") at += 3;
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
export function trigger(sentence: Sentence, owner: Owner): Term | undefined {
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
export function recommendsItself(sentence: Sentence, owner: Owner): boolean {
  if (sentence.all("thisTool").some(({ first, last }) => last > first && sentence.word(first - 1) === "or"))
    return true;
  return sentence.all("call").some((verb) => {
    if (sentence.isInflected(verb.first))
      return /^(?:be|is)$/.test(sentence.word(verb.first - 1)) && sentence.is(0, "thisTool");
    if (sentence.after(verb, ["thisTool", "beforeOrAfter", "when"], 1) || sentence.word(verb.last + 1) === "first")
      return true;
    const tool = toolAfter(sentence, verb, 2, owner);
    return tool !== undefined && isSelf(nameKey(sentence.word(tool.first)), owner);
  });
}
