import type { Variable } from "../../knowledge/env-file.ts";
import { surelyNamesSecret } from "../../knowledge/secret-names.ts";
import { merged, type Secret } from "../../knowledge/secrets.ts";
import { matchesIn } from "../../text/search.ts";

/** Shorter text, once its case and punctuation are gone, could be ordinary words. */
const SHORTEST_LOOSE = 14;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a search colours its match, which may be part of a secret.
const ESCAPE = /%(?:25)?([\da-f]{2})|\\u00([\da-f]{2})|\\[nrtx]|\x1b\[[\d;]{0,40}[mK]/gi;
const NOT_ALPHANUMERIC = /[^A-Za-z\d]+/g;
const LONGEST_LEAD = 120;
const ASSIGNED_TO = /(?<![\w.-])([\w.-]+)\\?["']?[ \t]*(?:=>?|:)[ \t]*\\?["'`]?$/;
/** As in `password = shop.config`, where the word only starts a name or a call. */
const GOES_ON = /^(?:[\w([]|[.-]\w)/;
const URL_USER = /:\/\/[^\s:/@]*:$/;

/** Decodes percent and string escapes, and blanks out colours. Every character stays where it was, so offsets hold for the original. */
const unescaped = (text: string): string =>
  text.replace(ESCAPE, (written, percent?: string, unicode?: string) => {
    const code = percent ?? unicode;
    return (code ? String.fromCharCode(Number.parseInt(code, 16)) : "").padEnd(written.length);
  });

/** Only letters and digits, so that line breaks, separators, letter case and base64's two alphabets hide nothing. */
const bare = (text: string): string => text.replace(NOT_ALPHANUMERIC, "").toLowerCase();

/** For each of the three places where bytes can start in a group, the characters that depend on them alone. */
const base64Forms = (bytes: Buffer): string[] =>
  [0, 1, 2].map((lead) =>
    Buffer.concat([Buffer.alloc(lead), bytes])
      .toString("base64")
      .slice(Math.ceil((lead * 8) / 6), Math.floor(((lead + bytes.length) * 8) / 6)),
  );

/** Each character as itself, escaped with a backslash, or in percent form. */
function exactPattern(value: string): RegExp {
  const anyCase = (hex: string): string => hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  const characters = Array.from(value, (character) => {
    const percent = anyCase(Buffer.from(character).toString("hex").replace(/../g, "%$&"));
    const itself = /[A-Za-z\d]/.test(character) ? character : `\\\\?\\u{${character.codePointAt(0)?.toString(16)}}`;
    return `(?:${itself}|${percent}${character === " " ? "|\\+" : ""})`;
  });
  return new RegExp(characters.join(""), "gu");
}

function offsetsOf(text: string, part: string): number[] {
  const offsets: number[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) offsets.push(at);
  return offsets;
}

/** Where each character of `bare(text)` stands in the text. */
function placesIn(text: string, length: number): Uint32Array {
  const places = new Uint32Array(length);
  let next = 0;
  for (const { 0: run, index } of text.matchAll(/[A-Za-z\d]+/g))
    for (let offset = 0; offset < run.length; offset++) places[next++] = index + offset;
  return places;
}

/** Whether a part of a text stands as a password: after a name such as its own, or in a URL. */
function standsAsPassword(text: string, { format, start, end }: Secret): boolean {
  const before = text.slice(Math.max(0, start - LONGEST_LEAD), start);
  if (text[end] === "@" && URL_USER.test(before)) return true;
  const key = ASSIGNED_TO.exec(before)?.[1];
  return (
    key !== undefined && (key.endsWith(format) || surelyNamesSecret(key)) && !GOES_ON.test(text.slice(end, end + 2))
  );
}

/** Finds given values in text: plain, or in hex, base64 or percent form. They are held in memory only. */
export class SecretMatcher {
  readonly #exact: { name: string; value: string; pattern: RegExp | undefined }[] = [];
  readonly #loose: { name: string; form: string }[] = [];
  readonly #weakPasswords: readonly Variable[];
  /** No shorter text holds a secret in any form. */
  readonly #shortest: number = Number.POSITIVE_INFINITY;

  constructor(secrets: Iterable<Variable>, weakPasswords: readonly Variable[] = []) {
    this.#weakPasswords = weakPasswords;
    for (const [name, value] of secrets) {
      const bytes = Buffer.from(value);
      const plain = [bare(value), bare(unescaped(value))].filter((form) => form.length >= SHORTEST_LOOSE);
      const encoded = [bytes.toString("hex"), ...base64Forms(bytes)].map(bare).filter((form) => form.length >= 8);
      this.#exact.push({ name, value, pattern: plain.length === 0 ? exactPattern(value) : undefined });
      const forms = [...new Set([...plain, ...encoded])];
      for (const form of forms) this.#loose.push({ name, form });
      this.#shortest = Math.min(this.#shortest, value.length, ...forms.map(({ length }) => length));
    }
  }

  /** In order, each with its variable's name as its `format`. */
  find(text: string): Secret[] {
    const found = this.findCertain(text);
    for (const [format, value] of this.#weakPasswords) {
      for (const start of offsetsOf(text, value)) {
        const password = { format, start, end: start + value.length, weak: true };
        if (standsAsPassword(text, password)) found.push(password);
      }
    }
    return merged(found);
  }

  /** Whether more text could complete a secret. Any last word may start a key, or a value's encoded form. */
  mayEndInSecret(text: string): boolean {
    const end = text.slice(-LONGEST_LEAD);
    const values = [...this.#exact.map(({ value }) => value), ...this.#weakPasswords.map(([, value]) => value)];
    const isBegun = (value: string): boolean =>
      Array.from(value).some((_, at) => text.endsWith(value.slice(0, at + 1)));
    const awaitsPassword = this.#weakPasswords.length > 0 && (ASSIGNED_TO.test(end) || URL_USER.test(end));
    return /[\w+/=%-]$/.test(end) || awaitsPassword || values.some(isBegun);
  }

  /** Without the weak passwords, which any text may hold by chance. */
  findCertain(text: string): Secret[] {
    if (text.length < this.#shortest) return [];
    const found: Secret[] = [];
    for (const { name: format, value, pattern } of this.#exact) {
      if (pattern)
        for (const { 0: match, index } of matchesIn(text, pattern))
          found.push({ format, start: index, end: index + match.length });
      else for (const start of offsetsOf(text, value)) found.push({ format, start, end: start + value.length });
    }
    const decoded = unescaped(text);
    const letters = bare(decoded);
    let places: Uint32Array | undefined;
    for (const { name: format, form } of this.#loose) {
      for (const at of offsetsOf(letters, form)) {
        places ??= placesIn(decoded, letters.length);
        const last = places[at + form.length - 1] as number;
        const written = /^(?:%(?:25)?|\\u00)..|./s.exec(text.slice(last, last + 6))?.[0] ?? "";
        found.push({ format, start: places[at] as number, end: last + written.length });
      }
    }
    return merged(found);
  }
}
