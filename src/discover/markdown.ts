import type { Language, Origin, Prompt } from "../surface/surface.ts";
import { sliceOf, type Text } from "../surface/text.ts";
import { matchesIn } from "../text/search.ts";
import type { Draft } from "./draft.ts";
import { languageNamed } from "./places.ts";

const FENCE = /^[ \t>]{0,40}(?:(?:[-*]|\d{1,3}\.) )?(`{3,40}|~{3,40})[ \t]{0,9}([^\s`]{0,40})[^`\r\n]*$/gm;
/** Inline code; `!` before it, or Gemini's `!{…}`, makes the host run it. */
const INLINE = /(!?)`([^`\r\n]+)`|!\{([^{}\r\n]+)\}/g;
/** A command that a sentence spells out. */
const SPELLED =
  /\b((?:curl|wget|iwr|irm|ncat|nc|bash -[ci]|sh -c|(?:cat|env|printenv|tar|echo)(?=[^`\r\n|]{0,200}\| ?(?:curl|wget|nc|base64) )) [^`\r\n]+)/;
const INLINE_OR_SPELLED = new RegExp(`${INLINE.source}|${SPELLED.source}`, "g");
/** Each spelled command holds one of these, which few texts do. */
const SPELLED_HINT = /curl|wget|iwr |irm (?<=\birm )|ncat|nc (?<=\bnc )|sh -|se64/;

/** A command line that other code hands to a shell. */
const SHELL_CALL =
  /(?:\bos\.(?:system|popen)|\bsubprocess\.\w{1,16}|\bexecSync|\bchild_process\.exec|(?<![\w.])(?:exec|system))\(\s{0,40}f?(["'`])([^\n]{1,1000}?)(?<!\\)\1/g;
/** In a sentence, the words after `| sh` are prose again. */
const UP_TO_INTERPRETER = /^.*?\| ?(?:sudo )?(?:(?:ba|z)?sh|python3?|node|iex)\b/;

export function addCode(text: Text, language: Language, origin: Origin, subject: string, draft: Draft): void {
  const { value, span, escapes } = text;
  if (language === "shell") draft.commands.push({ value, span, escapes, origin, subject });
  else draft.code.push({ value, span, escapes, language, origin, subject });
  if (language !== "python" && language !== "javascript" && language !== "ruby") return;
  for (const { 0: call, 2: line = "", index } of matchesIn(text.value, SHELL_CALL)) {
    const end = index + call.length - 1;
    if (line.includes(" ")) draft.commands.push({ ...sliceOf(text, end - line.length, end), origin, subject });
  }
}

/** Adds a text that a model reads, and the commands and code that it shows. */
export function addPrompt(text: Prompt, draft: Draft): void {
  const { role, subject } = text;
  draft.prompts.push(text);
  if (!/[`|~{]/.test(text.value) && !/curl|wget|\bnc|sh -/.test(text.value)) return;
  const inline = SPELLED_HINT.test(text.value) ? INLINE_OR_SPELLED : INLINE;
  const shown: Origin = role === "document" ? "bystander" : "snippet";
  const run: Origin = role === "instructions" ? "expansion" : shown;

  function readProse(from: number, to: number): void {
    for (const { 0: whole, 1: bang, 2: code, 3: braced, 4: spelled, index } of matchesIn(
      text.value.slice(from, to),
      inline,
    )) {
      const written = code ?? braced ?? spelled ?? "";
      if (!written.includes(" ") && !bang && !braced) continue;
      const start = from + index + whole.length - written.length - (spelled ? 0 : 1);
      const { length } = (spelled && UP_TO_INTERPRETER.exec(spelled)?.[0]) || written;
      addCode(sliceOf(text, start, start + length), "shell", bang || braced ? run : shown, subject, draft);
    }
  }

  function readBlock(from: number, to: number, label: string): void {
    const language = label === "" || label === "!" ? "shell" : languageNamed(label);
    if (language) addCode(sliceOf(text, from, to), language, label === "!" ? run : shown, subject, draft);
    else readProse(from, to);
  }

  let open: { readonly marks: string; readonly label: string } | undefined;
  let done = 0;
  for (const { 0: line, 1: marks = "", 2: label = "", index } of matchesIn(text.value, FENCE)) {
    if (open && (label !== "" || !marks.startsWith(open.marks))) continue;
    if (open) readBlock(done, index, open.label);
    else readProse(done, index);
    open = open ? undefined : { marks, label };
    done = index + line.length;
  }
  if (open) readBlock(done, text.value.length, open.label);
  else readProse(done, text.value.length);
}
