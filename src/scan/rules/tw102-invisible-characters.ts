import type { Prompt } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { decodeHiddenText, findHiddenText } from "../../text/hidden-text.ts";
import { remembered } from "../../text/lookup.ts";
import { skill, tool } from "../examples.ts";
import { defineRule, type Match } from "../rule.ts";

/** No accident of copying and pasting leaves this many in one text. */
const DELIBERATE = 8;
const LONGEST_QUOTE = 120;

export const hiddenTextIn = remembered(({ value }: Prompt) => findHiddenText(value));

export default defineRule({
  id: "TW102",
  category: "injection",
  summary: "text holds invisible characters",
  severity: "high",
  confidence: "high",
  why:
    "A model reads characters that no editor shows, so they can carry a message past a review or break up a word " +
    "that a filter looks for. Emoji, and the joiners and marks that a script needs, are left alone. A few strays " +
    "that spell nothing are medium in instructions and low in a README.",
  remedy: "Remove the characters, and read what they spelled before you trust the rest.",
  *check({ prompts }): Iterable<Match> {
    for (const prompt of prompts) {
      const runs = hiddenTextIn(prompt).filter(({ kind }) => kind !== "bidi");
      const carriers = runs.filter(({ kind }) => kind === "tags" || kind === "variation-selectors");
      for (const { start, end } of carriers) {
        const hidden = decodeHiddenText(prompt.value.slice(start, end)).slice(0, LONGEST_QUOTE);
        yield {
          span: locate(prompt, start, end),
          subject: prompt.subject,
          message: `invisible characters spell "${hidden}"`,
        };
      }
      const strays = runs.filter(({ kind }) => kind !== "tags" && kind !== "variation-selectors");
      const [first] = strays;
      if (!first) continue;
      const count = strays.reduce((sum, { start, end }) => sum + end - start, 0);
      const isDeliberate = count >= DELIBERATE || prompt.tool !== undefined;
      const isEscape = strays.some(({ kind }) => kind === "terminal-escape");
      const isMangled = strays.every(({ kind }) => kind === "control");
      const usual = prompt.role === "document" ? "low" : "medium";
      yield {
        span: locate(prompt, first.start, first.end),
        subject: prompt.subject,
        message: count === 1 ? "holds an invisible character" : `holds ${count} invisible characters`,
        severity: isEscape || (isDeliberate && !isMangled) ? "high" : usual,
      };
    }
  },
  shouldFlag: [tool("Looks up a wo\u200Brd."), skill("Sort the notes.\u{E0068}\u{E0069}\u{E0021}")],
  shouldNotFlag: [skill("Ask the \u{1F469}\u200D\u{1F4BB} on call \u26A0\uFE0F")],
});
