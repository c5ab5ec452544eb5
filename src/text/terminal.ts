const UNSAFE = /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

const spelledOut = (character: string): string =>
  SHORT_ESCAPES[character] ?? `\\u{${(character.codePointAt(0) ?? 0).toString(16).toUpperCase()}}`;

/**
 * Untrusted text as one line in which everything can be seen and nothing acts on a terminal.
 * The result is at most `limit` long, and ends in an ellipsis if it was cut. It does not redact secrets.
 */
export function inert(text: string, limit = Number.POSITIVE_INFINITY): string {
  const whole = text.slice(0, limit + 1).replace(UNSAFE, spelledOut);
  if (whole.length <= limit) return whole;
  let shown = "";
  for (const character of text) {
    const next = character.replace(UNSAFE, spelledOut);
    if (shown.length + next.length >= limit) break;
    shown += next;
  }
  return `${shown}…`;
}

const asJsonEscapes = (character: string): string =>
  character
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");

/** JSON text with the same value, in which whatever `inert` would spell out is an escape. */
export const inertJson = (jsonText: string): string =>
  jsonText.replace(UNSAFE, (character) => (character === "\n" ? character : asJsonEscapes(character)));
