// Reading env files, and telling which of their values are secret.
import { namesSecret, secretKindOf, surelyNamesSecret } from "./secret-names.ts";
import { isMadeOfWords, isPlaceholder, isSecretValue, looksRandom } from "./secret-values.ts";
import { findSecrets } from "./secrets.ts";

export type Variable = readonly [name: string, value: string];

/** What may stand before a name: a comment's mark, a shell's keyword, JSON's quote or a registry's address. */
const LEAD = /^[ \t\uFEFF]*(?:#+[ \t]*)?(?:(?:export|set|declare -x|readonly)[ \t]+|\$env:)?(?:"|\/\/\S{1,200}:)?/;
const NAME = /([\w.-]{1,200})"?[ \t]*(?:=|:(?=[ \t"]))[ \t]*/;
/** A quote that was left open must not take in the lines up to the next one that opens. */
const QUOTED = /(?:"((?:\\.|[^"\\]){0,16384})"|'([^']{0,16384})'|`([^`]{0,16384})`)(?![\w+/$])/;
const ASSIGNMENT = new RegExp(`${LEAD.source}${NAME.source}(?:${QUOTED.source}|["']?(.*))`, "gm");

/** Also reads flat YAML, TOML and JSON. An assignment that is commented out counts: it is often the production key. */
export function variablesIn(text: string): Variable[] {
  // Windows PowerShell saves in UTF-16, which reads as an undecodable mark and a NUL beside each character.
  const plain = text.replace(/^\uFFFD+/, "").replaceAll("\0", "");
  return Array.from(plain.matchAll(ASSIGNMENT), ([, name = "", double, single, back, bare = ""]) => [
    name,
    double?.replace(/\\(["\\$n])/g, (_, escaped: string) => (escaped === "n" ? "\n" : escaped)) ??
      single ??
      back ??
      bare
        .replace(/(?:^|\s)#.*/, "")
        .trim()
        .replace(/^\$\{\w+:?-(.+)\}$/, "$1"),
  ]);
}

const SHORTEST = 8;
const SHORTEST_KEY = 16;
const SHORTEST_LINE = 20;
/** Frameworks put these in the page that every visitor gets. */
const PUBLIC_NAME = /^(?:VITE|REACT_APP|VUE_APP|GATSBY)_|PUBLIC_|PUBLISHABLE|(?:ANON|SITE)_KEY/;
const SALT_NAME = /SALT|PEPPER|MNEMONIC|SEED_PHRASE|(?:^|_)PW$/i;
/** `DB_PASSWORD` holds a password, and `PASSWORD_HASHER` says something about one. */
const NAMES_THE_VALUE =
  /(?:pass(?:word|wd|code)?|phrase|pwd?|secret|key|token|salt|pepper|mnemonic|(?<![a-z])pin)(?:_?(?:\d+|prod\w*|staging|dev|test|local|old))?$/i;
const NAMES_SEVERAL = /(?:keys|tokens|secrets|credentials?|auth|dsn)(?:_json)?$/i;
const IDENTIFIER_NAME =
  /(?:^|_)(?:S?ID|SHA\d*|HASH|COMMIT|REV|VERSION|DIGEST|ADDRESS|BUCKET|NAME|TENANT|PROJECT|MODEL)$/i;
const STAND_IN = /(?:^|[\W_])(?:dev|develop\w*|local|test\w*|demo|default|insecure|change\w*)(?:[\W_]|$)/i;
const SWITCH = /^(?:true|false|yes|off|none|null|nil|undefined|empty|unset|(?:en|dis)abled|required|optional|auto)$/i;
const REFERENCE = /^\$(?:\{|\(|[A-Z_][A-Z\d_]*$)|^<.*>$|^\{\{|^(?:op|vault|file):\/\/|^~?\.{0,2}\/[\w.-]+\//;
const CONNECTION_SECRET = /(?:^|[;?& ])(?:password|pwd|\w*(?:key|token|secret)|sig)=([^;& ]+)|^https?:\/\/(\w{20,})@/gi;

/** The address of a webhook, or of a hosted node that ends in `/v2/KEY`, is a login in itself. */
const SECRET_ADDRESS = /HOOK|RPC|^https:\/\/[^/]+\/v\d\/[\w-]{20,}$/;

/** A password that a person chose. A single word, or words that say it is for development, also stand in ordinary text. */
function isChosenPassword(value: string): boolean {
  if (REFERENCE.test(value) || /^(?:[A-Z]?[a-z]+|[A-Z]+|\d+)$/.test(value)) return false;
  // A generated password may hold the very marks by which a template is known.
  if (isPlaceholder(value.replace(/^[$%@[]|[<>{}(]/g, ""))) return false;
  return !isMadeOfWords(value) || (value.length >= 12 && !STAND_IN.test(value));
}

function isSecretAsAWhole(name: string, value: string, inEnvFile: boolean): boolean {
  if (PUBLIC_NAME.test(name) && !/SECRET|PASSWORD|PRIVATE/.test(name)) return false;
  const kind = SALT_NAME.test(name) ? "credential" : secretKindOf(name);
  if (kind && NAMES_THE_VALUE.test(name) && !value.includes("://")) {
    if (isSecretValue(name, value)) return true;
    if (kind !== "likely") return isChosenPassword(value);
  }
  if (!looksRandom(value) || isPlaceholder(value) || REFERENCE.test(value) || /\s|:\/\//.test(value)) return false;
  // People keep secrets in env files under any name. A process's environment is full of harmless random ids.
  return kind !== undefined || (inEnvFile && !IDENTIFIER_NAME.test(name) && /^[\w+/=-]{20,}$/.test(value));
}

/** Of an address or a connection string, only the secret part: its host and database stand in ordinary text too. */
function secretParts(value: string): string[] {
  const known = findSecrets(value).map(({ start, end }) => value.slice(start, end));
  const decoded = known.map(
    (part) => new URLSearchParams(`v=${part.replace(/[+&]/g, encodeURIComponent)}`).get("v") ?? part,
  );
  const named = Array.from(value.matchAll(CONNECTION_SECRET), ([, parameter, user]) => parameter ?? user ?? "");
  return [...known, ...decoded, ...named].filter((part) => part.includes("\n") || isChosenPassword(part));
}

/** The keys in a value that holds more than one thing: a list, a JSON object, `user:password` or a secret address. */
function keysWithin(name: string, value: string): string[] {
  const isAddress = value.includes("://") && !value.startsWith("{");
  const isSecret = isAddress
    ? SECRET_ADDRESS.test(name) || SECRET_ADDRESS.test(value)
    : NAMES_SEVERAL.test(name) || (namesSecret(name) && NAMES_THE_VALUE.test(name));
  if (!isSecret || REFERENCE.test(value)) return [];
  const pieces = value.startsWith("{")
    ? secretsAmong(variablesIn(value.replace(/[{,]/g, "\n")), false).map(([, inner]) => inner)
    : value.replace(/^\w+:\/\/[^/]*|@.*/g, "").split(isAddress ? "/" : /[,;:\s\u201C\u201D]/);
  return pieces.filter((piece) => piece.length >= SHORTEST_KEY && looksRandom(piece) && !isPlaceholder(piece));
}

/** A key that spans lines is shown, and sent, a line at a time too. */
const linesOf = (secret: string): string[] =>
  /\n|\\n/.test(secret)
    ? secret.split(/\r?\n|\\n/).filter((line) => line.length >= SHORTEST_LINE && !line.includes("-----"))
    : [secret];

/** A password that is also the user's or the database's name is a stand-in. */
const plainNamesAmong = (variables: readonly Variable[]): Set<string> =>
  new Set(
    variables
      .filter(([name, value]) => /(?:USER|NAME|DB|DATABASE)$/i.test(name) && !looksRandom(value))
      .map(([, value]) => value),
  );

/** The secrets among variables, each under its variable's name. None of them turns up in ordinary text. */
export function secretsAmong(variables: readonly Variable[], inEnvFile: boolean): Variable[] {
  const plainNames = plainNamesAmong(variables);
  return variables.flatMap(([name, value]) => {
    const parts = PUBLIC_NAME.test(name) ? [] : [...secretParts(value), ...keysWithin(name, value)];
    const secrets = isSecretAsAWhole(name, value, inEnvFile) ? [value, ...parts] : parts;
    return [...new Set(secrets.flatMap(linesOf))]
      .filter((secret) => secret.length >= SHORTEST && !plainNames.has(secret))
      .map((secret) => [name, secret] as const);
  });
}

/** The passwords that `secretsAmong` leaves out because they are short, or words that any text may hold. */
export function weakPasswordsAmong(variables: readonly Variable[]): Variable[] {
  const others = new Set([...plainNamesAmong(variables), ...secretsAmong(variables, true).map(([, value]) => value)]);
  const isWeak = (password: string): boolean =>
    /^.{3,100}$/.test(password) &&
    !others.has(password) &&
    !isPlaceholder(password) &&
    ![SWITCH, REFERENCE, STAND_IN].some((pattern) => pattern.test(password));
  return variables.flatMap(([name, value]) => {
    const isNamed = (SALT_NAME.test(name) || surelyNamesSecret(name)) && NAMES_THE_VALUE.test(name);
    const passwords = findSecrets(value).map(({ start, end }) => value.slice(start, end));
    if (isNamed && !value.includes("://")) passwords.push(value);
    return PUBLIC_NAME.test(name) ? [] : passwords.filter(isWeak).map((password) => [name, password] as const);
  });
}

/** The servers that the variables name, such as a database's, in lower case. */
export const hostsAmong = (variables: readonly Variable[]): string[] =>
  variables.flatMap(([name, value]) => {
    const host = /HOST(?:NAME)?$/i.test(name) ? value : URL.parse(value)?.hostname;
    return host ? host.toLowerCase() : [];
  });
