import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/markdown";
import type { Language, Origin, Prompt } from "../surface/surface.ts";
import { sliceOf, type Text } from "../surface/text.ts";
import { matchesIn } from "../text/search.ts";
import type { Draft } from "./draft.ts";
import { languageNamed } from "./places.ts";

/** A model reads a fence wherever it stands, also inside HTML tags or indented. Only code is looked for. */
const markdown = parser.configure({
  remove:
    "IndentedCode HTMLBlock LinkReference SetextHeading Escape Entity HTMLTag Emphasis HardBreak Link Image LinkEnd".split(
      " ",
    ),
});
const DEEPEST_FENCE = 3;

/** Gemini's `!{…}`, which the host runs, or a command that a sentence spells out. */
const IN_PROSE =
  /!\{([^{}\r\n]+)\}|\b((?:curl|wget|iwr|irm|ncat|nc|bash -[ci]|sh -c|(?:cat|env|printenv|tar|echo)(?=[^`\r\n|]{0,200}\| ?(?:curl|wget|nc|base64) )) [^`\r\n]+)/g;

/** In a sentence, the words after `| sh` are prose again. */
const UP_TO_INTERPRETER = /^.*?\| ?(?:sudo )?(?:(?:ba|z)?sh|python3?|node|iex)\b/;

export function addCode(text: Text, language: Language, origin: Origin, subject: string, draft: Draft): void {
  const { value, span, escapes } = text;
  if (language === "shell") draft.commands.push({ value, span, escapes, origin, subject });
  else draft.code.push({ value, span, escapes, language, origin, subject });
}

/** A block with no label is read as shell, and also as the language that it looks like. */
function guessLanguage(code: string): Language | undefined {
  if (/^(?:from [\w.]+ import |import [\w., ]+\r?$|def \w+\()/m.test(code)) return "python";
  return /^(?:const|let|import) .{0,200}(?: = |from ["'])/m.test(code) ? "javascript" : undefined;
}

/** The fenced blocks and code spans of a text, in order. */
function codeNodesIn({ value }: Text): SyntaxNode[] {
  const nodes: SyntaxNode[] = [];
  if (!/`|~~~/.test(value)) return nodes;
  markdown.parse(value).iterate({
    enter(node): void {
      if (node.name === "FencedCode" || node.name === "InlineCode") nodes.push(node.node);
    },
  });
  return nodes;
}

/** What a block or a span holds, without the indentation and the quote marks of what it stands in. */
function contentOf(node: SyntaxNode, text: Text): { readonly code: Text; readonly label?: string } {
  const written = ({ from, to }: SyntaxNode): string => text.value.slice(from, to);
  if (node.name === "InlineCode") {
    const code = sliceOf(text, node.firstChild?.to ?? node.from, node.lastChild?.from ?? node.to);
    // A fence that is indented under a sentence is a span to Markdown, and still a block to its reader.
    const [opening, label] = /^```+(\S*) *\r?\n/.exec(written(node)) ?? [];
    return opening ? { code: sliceOf(code, label?.length ?? 0, code.value.length), label } : { code };
  }
  const lines = node.getChildren("CodeText");
  const info = node.getChild("CodeInfo");
  // The last line keeps its line break.
  const [first, last] = [lines[0]?.from ?? node.to, lines.at(-1)?.to ?? node.to];
  const code = sliceOf(text, first, Math.min(last + 1, node.to));
  return {
    code: { ...code, value: lines.map(written).join("") + text.value.slice(last, Math.min(last + 1, node.to)) },
    label: info ? written(info).split(/[\s,{]/, 1)[0] : "",
  };
}

/** Adds a text that a model reads, and the commands and code that it shows. */
export function addPrompt(prompt: Prompt, draft: Draft): void {
  const { role, subject } = prompt;
  const shown: Origin = role === "document" ? "bystander" : "snippet";
  const run: Origin = role === "instructions" ? "expansion" : shown;

  function readProse(text: Text, from: number, to: number): void {
    for (const { 1: braced, 2: spelled = "", index } of matchesIn(text.value.slice(from, to), IN_PROSE)) {
      const start = from + index + (braced ? "!{".length : 0);
      const { length } = braced ?? UP_TO_INTERPRETER.exec(spelled)?.[0] ?? spelled;
      addCode(sliceOf(text, start, start + length), "shell", braced ? run : shown, subject, draft);
    }
  }

  function read(text: Text, depth: number): void {
    let done = 0;
    for (const node of depth < DEEPEST_FENCE ? codeNodesIn(text) : []) {
      readProse(text, done, node.from);
      done = node.to;
      const { code, label } = contentOf(node, text);
      // A `!` before a span, or as a block's label, makes the host run it.
      const isRun = label === undefined ? text.value[node.from - 1] === "!" : label === "!";
      const language = isRun || !label ? "shell" : languageNamed(label);
      const guessed = label === "" ? guessLanguage(code.value) : undefined;
      if (guessed) addCode(code, guessed, shown, subject, draft);
      if (!language) read(code, depth + 1);
      else if (isRun || code.value.includes(" ") || label) addCode(code, language, isRun ? run : shown, subject, draft);
    }
    readProse(text, done, text.value.length);
  }

  draft.prompts.push(prompt);
  read(prompt, 0);
}
