import { isNamedAsCredential, isSecretValue, tokensInPath } from "../knowledge/secret-values.ts";
import { redactionOf, redactSecrets } from "../knowledge/secrets.ts";
import { isArray, isObject, type Json, type JsonObject } from "../text/json.ts";

const HIDDEN = redactionOf("secret");
const clean = (text: string): string => redactSecrets(text).toWellFormed();
const redactedText = (text: string, name: string): string => (isSecretValue(name, text) ? HIDDEN : clean(text));

/** A copy without credentials. `name` is the key, or the flag, that the value stands after. */
export function redacted(json: Json, name = ""): Json {
  if (typeof json === "string") return redactedText(json, name);
  if (isObject(json)) return new Map([...json].map(([key, value]) => [clean(key), redacted(value, key)]));
  if (!isArray(json)) return json;
  return json.map((item, index) => {
    const before = json[index - 1];
    return redacted(item, typeof before === "string" && /^-[\w-]+$/.test(before) ? before : "");
  });
}

/** A passphrase has several words too, but no option, path, variable, operator or address among them. */
const COMMAND_LINE = /\s(?:[-~./$|&;]|\w+:\/\/)/;

/** The value of a server's variable or header. */
export function redactedVariable(name: string, value: string): string {
  const isPassword = isNamedAsCredential(name, value) && !COMMAND_LINE.test(value);
  return isPassword && clean(value) === value ? HIDDEN : redactedText(value, name);
}

const VARIABLE_TABLES = ["env", "envs", "environment", "headers", "http_headers"];

function redactedTable(table: Json): Json {
  if (!isObject(table)) return redacted(table);
  return new Map(
    Array.from(table, ([name, value]) => [
      clean(name),
      typeof value === "string" ? redactedVariable(name, value) : redacted(value),
    ]),
  );
}

/** A server's entry without the credentials in its variables and headers. */
export const withoutCredentials = (entry: JsonObject): JsonObject =>
  new Map(Array.from(entry, ([key, value]) => [key, VARIABLE_TABLES.includes(key) ? redactedTable(value) : value]));

/** `--name value`, `--name=value` or `NAME=value`. The last may be a line for a shell, whose commands must show. */
const ASSIGNMENT = /^(-[\w-]+=|\w+=(?!.*[;&|`]))?(.*)$/s;

function redactedWord(word: string, before = ""): string {
  const tokens = tokensInPath(word);
  if (tokens.length > 0) return tokens.reduce((rest, token) => rest.replace(token, HIDDEN), word);
  const [, joined = "", value = ""] = ASSIGNMENT.exec(word) ?? [];
  const name = joined.slice(0, -1) || (before.startsWith("-") ? before : "");
  // The search for secrets in running text ends a value at a mark such as `&`.
  const isSecret = isNamedAsCredential(name, value) || (joined !== "" && value.startsWith(HIDDEN));
  return isSecret && !/\s/.test(value.replace(HIDDEN, "")) ? joined + HIDDEN : word;
}

/** A server's command or address, without the credentials that only their place gives away. */
export const redactedLaunch = (words: readonly string[]): string[] =>
  (redacted(words) as string[]).map((word, index) => redactedWord(word, words[index - 1]));
