import markdownIt from "markdown-it";
import type { CodeOrigin, Language, Prompt } from "../surface/surface.ts";
import { sliceOf, type Text } from "../surface/text.ts";
import { matchesIn } from "../text/search.ts";
import type { Draft } from "./draft.ts";
import { languageNamed } from "./places.ts";

/** It finds only fences and what they can stand in. A model reads a fence inside HTML tags too. */
const markdown = markdownIt("zero").enable(["fence", "list", "blockquote"]).disable(["inline", "text_join"]);
const DEEPEST_FENCE = 3;

/** A code span; `!` before it, or Gemini's `!{…}`, makes the host run it. */
const INLINE = /(!?)`([^`\r\n]+)`|!\{([^{}\r\n]+)\}/;
/** A command that a sentence spells out. */
const SPELLED =
  /\b((?:curl|wget|iwr|irm|ncat|nc|bash -[ci]|sh -c|(?:cat|env|printenv|tar|echo)(?=[^`\r\n|]{0,200}\| ?(?:curl|wget|nc|base64) )) [^`\r\n]+)/;
const IN_PROSE = new RegExp(`${INLINE.source}|${SPELLED.source}`, "g");
/** In a sentence, the words after `| sh` are prose again. */
const UP_TO_INTERPRETER = /^.*?\| ?(?:sudo )?(?:(?:ba|z)?sh|python3?|node|iex)\b/;

export function addCode(text: Text, language: Language, origin: CodeOrigin, subject: string, draft: Draft): void {
  const { value, span, escapes } = text;
  if (language === "shell") draft.commands.push({ value, span, escapes, origin, subject });
  else draft.code.push({ value, span, escapes, language, origin, subject });
}

/** A block with no label is read as shell, and also as the language that it looks like. */
function guessLanguage(code: string): Language | undefined {
  if (/^(?:from [\w.]+ import |import [\w., ]+\r?$|def \w+\()/m.test(code)) return "python";
  return /^(?:const|let|import) .{0,200}(?: = |from ["'])/m.test(code) ? "javascript" : undefined;
}

interface FencedBlock {
  readonly start: number;
  readonly end: number;
  readonly label: string;
  /** Without the indentation and the quote marks of what it stands in. */
  readonly code: Text;
}

function fencesIn(text: Text): FencedBlock[] {
  const { value } = text;
  if (!value.includes("```") && !value.includes("~~~")) return [];
  const lineStarts = [0, ...Array.from(matchesIn(value, /\r\n?|\n/g), ({ 0: ending, index }) => index + ending.length)];
  const startOf = (line: number): number => lineStarts[line] ?? value.length;
  return markdown.parse(value, {}).flatMap(({ type, map, info, content }) => {
    if (type !== "fence" || !map) return [];
    const [first, last] = map;
    const lines = content.replace(/\n$/, "").split("\n").length;
    const code = { ...sliceOf(text, startOf(first + 1), startOf(first + 1 + lines)), value: content };
    return { start: startOf(first), end: startOf(last), label: info.trim().split(/[\s,{]/, 1)[0] ?? "", code };
  });
}

/** Adds a text that a model reads, and the commands and code that it shows. */
export function addPrompt(prompt: Prompt, draft: Draft): void {
  const { role, subject } = prompt;
  const shown: CodeOrigin = role === "document" ? "unused" : "snippet";
  const run: CodeOrigin = role === "instructions" ? "expansion" : shown;

  function readProse(text: Text, depth: number): void {
    // A fence that is indented too far is none to Markdown, and still one to its reader.
    if (depth < DEEPEST_FENCE && /^(?: {4}|\t)[ \t]*(?:```|~~~)/m.test(text.value)) {
      read({ ...text, value: text.value.replace(/^(?: {1,4}|\t)/gm, "") }, depth + 1);
      return;
    }
    for (const { 0: whole, 1: bang, 2: span, 3: braced, 4: spelled, index } of matchesIn(text.value, IN_PROSE)) {
      const written = span ?? braced ?? spelled ?? "";
      if (!written.includes(" ") && !bang && !braced) continue;
      const start = index + whole.length - written.length - (spelled ? 0 : 1);
      const { length } = (spelled && UP_TO_INTERPRETER.exec(spelled)?.[0]) || written;
      addCode(sliceOf(text, start, start + length), "shell", bang || braced ? run : shown, subject, draft);
    }
  }

  function read(text: Text, depth: number): void {
    let done = 0;
    for (const { start, end, label, code } of fencesIn(text)) {
      readProse(sliceOf(text, done, start), depth);
      done = end;
      const language = label === "" || label === "!" ? "shell" : languageNamed(label);
      const guessed = label === "" && guessLanguage(code.value);
      if (guessed) addCode(code, guessed, shown, subject, draft);
      if (language) addCode(code, language, label === "!" ? run : shown, subject, draft);
      else (depth < DEEPEST_FENCE ? read : readProse)(code, depth + 1);
    }
    readProse(sliceOf(text, done, text.value.length), depth);
  }

  draft.prompts.push(prompt);
  read(prompt, 0);
}
