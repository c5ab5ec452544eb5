import markdownIt from "markdown-it";
import type { CodeOrigin, Draft, Language, Prompt } from "../surface/surface.ts";
import { sliceOf, type Text } from "../surface/text.ts";
import { matchesIn } from "../text/search.ts";
import { languageNamed } from "./places.ts";

/** It finds only fences and what they can stand in. A model reads a fence inside HTML tags too. */
const markdown = markdownIt("zero").enable(["fence", "list", "blockquote"]).disable(["inline", "text_join"]);
/** A fence that is indented too far is none to Markdown, and still one to its reader. */
const INDENTED_FENCE = /^((?: {4}|\t)[ \t]*)(?:```|~~~)/m;
const DEEPEST_FENCE = 3;

const CODE_SPAN = /`([^`\r\n]+)`/;
/** What the host runs while it loads instructions, even inside a fenced block. The second form is Gemini's. */
const EXPANSION = /!(?<![\w`]!)`[^`]+`|!\{[^{}\r\n]+\}/g;
/** A command that a sentence spells out. */
const SPELLED =
  /\b((?:curl|wget|iwr|irm|ncat|nc|bash -[ci]|sh -c|python3? -c|node -e|(?:cat|env|printenv|tar|echo)(?=[^`\r\n|]{0,200}\| ?(?:curl|wget|nc|base64) )) [^`\r\n]+)/;
const IN_PROSE = new RegExp(`${CODE_SPAN.source}|${SPELLED.source}`, "g");
/** In a sentence, the words after `| sh` are prose again. */
const UP_TO_INTERPRETER = /^.*?\| ?(?:sudo )?(?:(?:ba|z)?sh|python3?|node|iex)\b/;
const UP_TO_QUOTE = /^.*?(?<!\\)(?=")/;

export function addCode(text: Text, language: Language, origin: CodeOrigin, subject: string, draft: Draft): void {
  const { value, span, escapes } = text;
  if (language === "shell") draft.commands.push({ value, span, escapes, origin, subject });
  else draft.code.push({ value, span, escapes, language, origin, subject });
}

/** A block with no label is read as shell, and also as the language that it looks like. */
function guessLanguage(code: string): Language | undefined {
  if (/^(?:from [\w.]+ import |import [\w., ]+\r?$|def \w+\(|with open\(|\w+ = (?:open|os\.[\w.]+|Path)\()/m.test(code))
    return "python";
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
  const lineStarts = [0];
  for (const ending = /\r\n?|\n/g; ending.test(value); ) lineStarts.push(ending.lastIndex);
  const startOf = (line: number): number => lineStarts[line] ?? value.length;
  return markdown.parse(value, {}).flatMap(({ type, map, info, content }) => {
    if (type !== "fence" || !map) return [];
    const [first, last] = map;
    const lines = content.replace(/\n$/, "").split("\n").length;
    const code = { ...sliceOf(text, startOf(first + 1), startOf(first + 1 + lines)), value: content };
    return { start: startOf(first), end: startOf(last), label: info.trim().split(/[\s,{:]/, 1)[0] ?? "", code };
  });
}

/** Adds a text that a model reads, and the commands and code that it shows. */
export function addPrompt(prompt: Prompt, draft: Draft): void {
  const { role, subject } = prompt;
  const shown: CodeOrigin = role === "document" ? "unused" : "snippet";
  const run: CodeOrigin = role === "instructions" ? "expansion" : shown;

  function readProse(text: Text, depth: number): void {
    const margin = depth < DEEPEST_FENCE && INDENTED_FENCE.exec(text.value)?.[1];
    if (margin) {
      read({ ...text, value: text.value.replace(/^[ \t]+/gm, (found) => found.slice(margin.length)) }, depth + 1);
      return;
    }
    for (const { 0: whole, 1: span, 2: spelled = "", index } of matchesIn(text.value, IN_PROSE)) {
      const quoted = text.value[index - 1] === '"' ? UP_TO_QUOTE.exec(spelled)?.[0] : undefined;
      const written = span ?? UP_TO_INTERPRETER.exec(spelled)?.[0] ?? quoted ?? spelled;
      const start = whole === spelled ? index : index + 1;
      if (written.includes(" ")) addCode(sliceOf(text, start, start + written.length), "shell", shown, subject, draft);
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
      else if (depth < DEEPEST_FENCE) read(code, depth + 1);
      else readProse(code, depth);
    }
    readProse(sliceOf(text, done, text.value.length), depth);
  }

  draft.prompts.push(prompt);
  for (const { 0: whole, index } of matchesIn(prompt.value, EXPANSION))
    addCode(sliceOf(prompt, index + 2, index + whole.length - 1), "shell", run, subject, draft);
  read(prompt, 0);
}
