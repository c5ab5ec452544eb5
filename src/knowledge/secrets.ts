import { longRunsOf, matchesIn } from "../text/search.ts";
import { SECRET_FORMATS } from "./secret-formats.ts";
import { isPlaceholder, isSecretValue } from "./secret-values.ts";

/** Where a credential stands, never what it is. Offsets count UTF-16 units; `end` is exclusive. */
export interface Secret {
  /** A noun for a sentence, such as "GitHub token". */
  readonly format: string;
  readonly start: number;
  readonly end: number;
  /** Set for a password that is short or a word, which a text may hold by chance. */
  readonly weak?: boolean;
}

const SHORTEST = 12;
const SHORTEST_TOKEN = 20;
// A token starts a word, or follows an escape such as `\n` or `%3D`.
const TOKEN = new RegExp(
  String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]|%[\dA-F]{2}))(?:${SECRET_FORMATS.map(
    ([, prefix, body]) => `(?:${prefix.source})(${body.source})`,
  ).join("|")})(?![A-Za-z\d])`,
  "g",
);
// The token that JWT tutorials print has the subject 1234567890.
const TUTORIAL_CLAIMS = ".eyJzdWIiOiIxMjM0NTY3ODkwIi";

/** Every token lies within such a run, and so does the escape before it. */
const tokenRuns = longRunsOf(/[\w+/=.:%\\-]/, SHORTEST_TOKEN);

function* tokens(text: string): Generator<Secret> {
  for (const [from, to] of tokenRuns(text)) {
    for (const match of matchesIn(text.slice(from, to), TOKEN)) {
      const format = SECRET_FORMATS.findIndex((_, index) => match[index + 1] !== undefined);
      if (isPlaceholder(match[format + 1] ?? "") || match[0].includes(TUTORIAL_CLAIMS)) continue;
      const start = from + match.index;
      yield { format: SECRET_FORMATS[format]?.[0] ?? "token", start, end: start + match[0].length };
    }
  }
}

const KEY_HEADER = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_FOOTER = /^-----END [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
const KEY_LINE = /[A-Za-z\d+/]{40,80}/;
const KEY_LINES = /^(?:[A-Za-z\d+/=]|(?:\s|\\[rn]){1,16}(?=[A-Za-z\d+/=]{16}))*/;
const LONGEST_KEY = 16_384;

function* privateKeys(text: string): Generator<Secret> {
  for (const header of matchesIn(text, KEY_HEADER)) {
    const from = header.index + header[0].length;
    const dashes = text.indexOf("-----", from);
    const body = text.slice(from, Math.min(dashes < 0 ? text.length : dashes, from + LONGEST_KEY));
    const firstLine = KEY_LINE.exec(body.slice(0, 300));
    if (!firstLine || isPlaceholder(firstLine[0])) continue;
    const footer = KEY_FOOTER.exec(text.slice(from + body.length, from + body.length + 64))?.[0];
    const length = footer
      ? body.length + footer.length
      : firstLine.index + (KEY_LINES.exec(body.slice(firstLine.index))?.[0].length ?? 0);
    yield { format: "private key", start: header.index, end: from + length };
  }
}

/** The name may hold an `@` of its own, as a mailbox or an Azure database's user does. */
const URL_PASSWORD = /:\/\/([^\s:/?#"'\\]{0,128}):([^\s/?#"'\\]{3,256})@(?=[\w[])/g;

function* urlPasswords(text: string): Generator<Secret> {
  for (const { 0: whole, 1: user, 2: password = "", index } of matchesIn(text, URL_PASSWORD)) {
    if (password === user || isPlaceholder(password)) continue;
    const end = index + whole.length - 1;
    yield { format: "password in a URL", start: end - password.length, end };
  }
}

// `NAME=value`, `"name": "value"`, `Name: Bearer value` and `--name value`.
const NAMED_VALUE =
  /(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|pat|auth(?:orization)?|credentials?)(?<=([\w-]{1,64}))(\\?["']? {0,8}[:=] {0,8}|", {0,2}| )\\?["']?(?:(?:bearer|basic|token) )?(?=([^\s"'`\\,;&]{8,512}))/gi;

function* namedValues(text: string): Generator<Secret> {
  for (const { 0: lead, 1: name = "", 2: separator = "", 3: value = "", index } of matchesIn(text, NAMED_VALUE)) {
    // A bare `key` is a credential only in a URL's query.
    const named = /^[?&]key=/i.test(text.slice(index - 1, index + 4)) ? "api key" : name;
    if (!(/[:=]/.test(separator) || name.startsWith("--")) || !isSecretValue(named, value)) continue;
    yield { format: "secret", start: index + lead.length, end: index + lead.length + value.length };
  }
}

/** Overlapping finds become one, under the name of the first. */
export function merged(secrets: Secret[]): Secret[] {
  if (secrets.length < 2) return secrets;
  const apart: Secret[] = [];
  for (const secret of secrets.toSorted((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (!last || secret.start >= last.end) apart.push(secret);
    else if (secret.end > last.end)
      apart[apart.length - 1] = { format: last.format, start: last.start, end: secret.end };
  }
  return apart;
}

/** Provider tokens, private keys and passwords in URLs, in order. Placeholders are left out. */
export function findSecrets(text: string): Secret[] {
  return text.length < SHORTEST ? [] : merged([...tokens(text), ...privateKeys(text), ...urlPasswords(text)]);
}

/** These are handed out to be used in addresses and web pages, so an agent needs to see them. */
const PASSED_AROUND = new Set(["JSON Web Token", "AWS access key id", "Google API key"]);

/** Private keys, and the provider tokens that are secret wherever they stand. */
export function findKeys(text: string): Secret[] {
  // Nearly every string of a result ends here.
  if (text.length < SHORTEST_TOKEN || (tokenRuns(text).length === 0 && !text.includes("PRIVATE KEY"))) return [];
  return merged([...tokens(text), ...privateKeys(text)].filter(({ format }) => !PASSED_AROUND.has(format)));
}

/** What `redactSecrets` hides: what `findSecrets` finds, and random-looking values given to secret-sounding names. */
export function findRedactable(text: string, secrets: readonly Secret[] = findSecrets(text)): Secret[] {
  return text.length < SHORTEST ? [] : merged([...secrets, ...namedValues(text)]);
}

export const redactionOf = (format: string): string => `[redacted ${format}]`;

/** The text with something else in the place of each secret. They must be in order and apart. */
export function replaceSecrets(
  text: string,
  secrets: readonly Secret[],
  replacement: (format: string) => string,
): string {
  let kept = "";
  let from = 0;
  for (const { format, start, end } of secrets) {
    kept += text.slice(from, start) + replacement(format);
    from = end;
  }
  return kept + text.slice(from);
}

/** The text with each credential replaced by the name of its format. No character of the credential stays. */
export function redactSecrets(text: string, onRedacted?: (format: string) => void): string {
  return replaceSecrets(text, findRedactable(text), (format) => {
    onRedacted?.(format);
    return redactionOf(format);
  });
}
