import { createHash } from "node:crypto";
import fc from "fast-check";

export const asTags = (text: string) => String.fromCodePoint(...Array.from(text, (c) => 0xe0000 + c.charCodeAt(0)));

/** Random-looking and repeatable, so that no credential-shaped string stands in the source. */
export function noise(length: number, alphabet = "ABCDEFGHJKLMNPQRSTUVWYZabcdefghijkmnopqrstuvwyz0123456789") {
  const bytes = createHash("shake256", { outputLength: length }).update(`noise ${length}`).digest();
  return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join("");
}

export const githubToken = `ghp_${noise(36)}`;

const PIECES = [
  ...'a b \n م א क 葛 1 [ ] m < ! - > ` ~ " \\ { } : = @'.split(" "),
  ..."\u200B \u200C \u200D \u200E \u00AD \uFE0F \uFEFF \u202A \u202C \u202E \u2066 \u2067 \u2069".split(" "),
  ..."\x1b \x07 \0 \uDB40 \uDC41 \u{E0041} \u{E0100} \u{1F468} \u{1F3F4} \\u200b \\udb40\\udc41".split(" "),
  ...["<!--", "-->", "```", "~~~", " ", "token=", "db://u:", "ghp_", noise(36), `${asTags("gbeng")}\u{E007F}`],
];

/** Text dense in everything that cleaning has to get right. */
export const trickyText = fc
  .array(fc.constantFrom(...PIECES), { maxLength: 24, size: "max" })
  .map((parts) => parts.join(""));
