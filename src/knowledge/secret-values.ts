// Telling a real credential from what documentation and templates put in its place.
import { secretKindOf } from "./secret-names.ts";

const FILLER_WORDS =
  /example|placeholder|redacted|changeme|change[_-]me|replace[_-]?(?:me|with|this)|dummy|sample|user(?:name)?:pass(?:word)?@|x{5}|(?:^|[\W_])(?:your|fake|insert|here|todo)(?:[\W_]|$)|your[a-z]{0,12}(?:key|token|secret|pass)/i;
const TEMPLATE = /^[$%@[]|[<>{}\u2026]|\$\(|[=:]\$[A-Z_]|\.\.\.|\*\*\*/;
const STOCK_PASSWORD =
  /^(?:my|db|the|some|test|super|secure)?[_-]?(?:pass(?:word|wd)?|p(?:@|%40)ssw[o0]rd|pwd?|secret|token|(?:api[_-]?)?key|test|admin|root|guest|user|postgres|mysql|redis|bar|x-oauth-basic)\d{0,4}$/i;

/** Mostly one repeated character, or counting, as in `0000` and `abcd1234`. */
function isMonotonous(value: string): boolean {
  let steps = 0;
  for (let index = 1; index < value.length; index++) {
    const step = value.charCodeAt(index) - value.charCodeAt(index - 1);
    if (step === 0 || step === 1) steps++;
  }
  return steps >= value.length * 0.7;
}

export const isPlaceholder = (value: string): boolean =>
  FILLER_WORDS.test(value) || TEMPLATE.test(value) || STOCK_PASSWORD.test(value) || isMonotonous(value);

/** Whether a header or a value ends in a key that is spelled out, and is no stand-in for the reader's own. */
export function spellsOutKey(text: string): boolean {
  const key = /(?:^|[ :=])([\w.+/-]{10,})=*$/.exec(text.slice(0, 4096))?.[1] ?? "";
  return /\d|^sk[_-]/.test(key) && !isPlaceholder(key);
}

export const withoutAuthScheme = (value: string): string => value.replace(/^(?:bearer|basic|token) /i, "");

const LOCATION = /^(?:[a-z][a-z\d+]{1,20}:\/\/|~?\.{0,2}[/\\]|[a-z]:[/\\]|env:)|\.(?:json|pem|key|txt|ya?ml)$/i;
const CODE = /^[A-Za-z_][\w.]*[([]|^[A-Za-z_]+[)\]]|^[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$|^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$/;

function bitsPerCharacter(value: string): number {
  const counts = new Map<string, number>();
  for (const character of value) counts.set(character, (counts.get(character) ?? 0) + 1);
  let bits = 0;
  for (const count of counts.values()) bits -= (count / value.length) * Math.log2(count / value.length);
  return bits;
}

/** Words joined by hyphens or capitals, perhaps numbered, are a name that someone chose. */
export function isMadeOfWords(value: string): boolean {
  const inWords = value.match(/[A-Z]?[a-z]{3,}|[_.:/-]/g)?.join("").length ?? 0;
  return inWords >= value.length * 0.8;
}

/** Letters and digits in no order that a person would choose. */
export const looksRandom = (value: string): boolean =>
  /\d/.test(value) &&
  bitsPerCharacter(value) >= 3.3 &&
  !/[a-z]{3,}[_/-][a-z]{3,}/i.test(value) &&
  !isMadeOfWords(value);

/** One in hexadecimal is more likely a commit or a digest. */
const LONG_STEP = /(?<=\/)(?![\da-f]+(?![\w=-]))[\w=-]{24,}(?=[/?#]|$)/g;

/** Hosted servers often carry the account's token as a step of their address. */
export const tokensInPath = (url: string): string[] =>
  /^https?:\/\//.test(url) ? (url.match(LONG_STEP) ?? []).filter(looksRandom) : [];

/** Only by its last word: `PASSWORD_COMMAND` and `GIT_ASKPASS` name programs, which a reviewer must see. */
const CREDENTIAL_NAME = /(?:password|passwd|passphrase|[_-]pass|[_-]pwd|secret|api[_-]?key)$/i;
/** It takes no value, so the word after it may be the program. */
const SWITCH_NAME = /^--(?:no|ask|prompt|use)-/;
/** A switch, an option, a path or an address. */
const SETTING = /^(?:(?:true|false|yes|no|on|off|none|\d?)$|[~./]|--|[a-z]:[/\\]|\w+:\/\/)/i;

/** Whether a value is best not shown for its name alone, however short or wordy it is. */
export const isNamedAsCredential = (name: string, value: string): boolean =>
  CREDENTIAL_NAME.test(name) && !SWITCH_NAME.test(name) && !SETTING.test(value) && !isPlaceholder(value);

/** Whether a setting, header or variable with this name holds a real credential, whatever its format. */
export function isSecretValue(key: string, written: string): boolean {
  if (written.length < 8 || written.length > 4096) return false;
  const kind = secretKindOf(key);
  if (!kind) return false;
  const value = withoutAuthScheme(written);
  if (/\s/.test(value) || isPlaceholder(value) || LOCATION.test(value) || CODE.test(value)) return false;
  if (kind === "password") return /[^A-Za-z_-]/.test(value) || !isMadeOfWords(value);
  return value.length >= 16 && bitsPerCharacter(value) >= 3 && !isMadeOfWords(value);
}
