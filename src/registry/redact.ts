import { isPlaceholder, isSecretValue } from "../knowledge/secret-values.ts";
import { redactionOf, redactSecrets } from "../knowledge/secrets.ts";
import { isArray, isObject, type Json, type JsonObject } from "../text/json.ts";

const clean = (text: string): string => redactSecrets(text).toWellFormed();
const redactedText = (text: string, name: string): string =>
  isSecretValue(name, text) ? redactionOf("secret") : clean(text);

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

/** Only by its last word: `PASSWORD_COMMAND` and `GIT_ASKPASS` name programs, and a change to those must show. */
const CREDENTIAL_NAME = /(?:password|passwd|passphrase|[_-]pass|[_-]pwd|secret|api[_-]?key)$/i;
/** A switch such as `false`, a path or an address. */
const SETTING = /^(?:.{0,5}$|[~./]|[a-z]:[/\\]|\w+:\/\/)/i;

/** The value of a server's variable or header. A password counts by its name alone, however short or wordy it is. */
export function redactedVariable(name: string, value: string): string {
  const isCredential = CREDENTIAL_NAME.test(name) && !SETTING.test(value) && !isPlaceholder(value);
  return isCredential && clean(value) === value ? redactionOf("secret") : redactedText(value, name);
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
