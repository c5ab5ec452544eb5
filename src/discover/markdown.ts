import type { CodeOrigin, Draft, Language, Prompt } from "../surface/surface.ts";
import { sliceOf, type Text } from "../surface/text.ts";
import { matchesIn } from "../text/search.ts";
import { languageNamed } from "./places.ts";

/**
 * A line with a fence, after any indentation, quote marks and list markers. A model reads more as a fence than
 * Markdown does: one that is indented too far, or stands inside HTML tags.
 */
const FENCE = /^([ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+){0,3})(`{3,}(?=[^`\r\n]*$)|~{3,})(.*)(?:\r\n?|\n)?/gm;
/** Markdown's limit on how much further than its opening a closing fence may be indented. */
const CLOSING_INDENT = 3;
const DEEPEST_FENCE = 3;

const CODE_SPAN = /`([^`\r\n]+)`/;
/** What the host runs while it loads instructions, even inside a fenced block. The second form is Gemini's. */
const EXPANSION = /!(?<![\w`]!)`[^`]+`|!\{[^{}\r\n]+\}/g;
/** A command that a sentence spells out. */
const SPELLED =
  /\b((?:curl|wget|iwr|irm|ncat|nc|bash -[ci]|sh -c|(?:cat|env|printenv|tar|echo)(?=[^`\r\n|]{0,200}\| ?(?:curl|wget|nc|base64) )) [^`\r\n]+)/;
const IN_PROSE = new RegExp(`${CODE_SPAN.source}|${SPELLED.source}`, "g");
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

function blockOf(text: Text, opening: RegExpExecArray, codeEnd: number, end: number): FencedBlock {
  const { 0: line, 1: margin = "", 3: info = "", index: start } = opening;
  const code = sliceOf(text, start + line.length, codeEnd);
  const marks = margin.includes(">") ? /^[ \t>]+/gm : /^[ \t]+/gm;
  const lines = margin ? code.value.replace(marks, (found) => found.slice(margin.length)) : code.value;
  const label = /[^\s,{]*/.exec(info.trim())?.[0] ?? "";
  return { start, end, label, code: { ...code, value: lines.replace(/\r\n?/g, "\n") } };
}

function fencesIn(text: Text): FencedBlock[] {
  const { value } = text;
  if (!value.includes("```") && !value.includes("~~~")) return [];
  const blocks: FencedBlock[] = [];
  let open: RegExpExecArray | undefined;
  for (const found of matchesIn(value, FENCE)) {
    const { 0: line, 1: margin = "", 2: fence = "", 3: info = "", index } = found;
    const [, openMargin = "", openFence = ""] = open ?? [];
    const isBare = info.trim() === "";
    const closes = isBare && fence.startsWith(openFence) && margin.length <= openMargin.length + CLOSING_INDENT;
    // A block that was left open in a list or a quotation ends with it.
    const interrupts = !isBare && margin.length < openMargin.length;
    if (open && (closes || interrupts)) blocks.push(blockOf(text, open, index, closes ? index + line.length : index));
    if (!open || interrupts) open = found;
    else if (closes) open = undefined;
  }
  return open ? [...blocks, blockOf(text, open, value.length, value.length)] : blocks;
}

/** Adds a text that a model reads, and the commands and code that it shows. */
export function addPrompt(prompt: Prompt, draft: Draft): void {
  const { role, subject } = prompt;
  const shown: CodeOrigin = role === "document" ? "unused" : "snippet";
  const run: CodeOrigin = role === "instructions" ? "expansion" : shown;

  function readProse(text: Text): void {
    for (const { 0: whole, 1: span, 2: spelled = "", index } of matchesIn(text.value, IN_PROSE)) {
      const written = span ?? UP_TO_INTERPRETER.exec(spelled)?.[0] ?? spelled;
      const start = whole === spelled ? index : index + 1;
      if (written.includes(" ")) addCode(sliceOf(text, start, start + written.length), "shell", shown, subject, draft);
    }
  }

  function read(text: Text, depth: number): void {
    let done = 0;
    for (const { start, end, label, code } of fencesIn(text)) {
      readProse(sliceOf(text, done, start));
      done = end;
      const language = label === "" || label === "!" ? "shell" : languageNamed(label);
      const guessed = label === "" && guessLanguage(code.value);
      if (guessed) addCode(code, guessed, shown, subject, draft);
      if (language) addCode(code, language, label === "!" ? run : shown, subject, draft);
      else if (depth < DEEPEST_FENCE) read(code, depth + 1);
      else readProse(code);
    }
    readProse(sliceOf(text, done, text.value.length));
  }

  draft.prompts.push(prompt);
  for (const { 0: whole, index } of matchesIn(prompt.value, EXPANSION))
    addCode(sliceOf(prompt, index + 2, index + whole.length - 1), "shell", run, subject, draft);
  read(prompt, 0);
}
