import { isSecretValue } from "../knowledge/secret-values.ts";
import { redactionOf, redactSecrets } from "../knowledge/secrets.ts";
import { isArray, isObject, type Json } from "../text/json.ts";

const clean = (text: string): string => redactSecrets(text).toWellFormed();

/** A copy without credentials. `name` is the key, or the flag, that the value stands after. */
export function redacted(json: Json, name = ""): Json {
  if (typeof json === "string") return isSecretValue(name, json) ? redactionOf("secret") : clean(json);
  if (isObject(json)) return new Map([...json].map(([key, value]) => [clean(key), redacted(value, key)]));
  if (!isArray(json)) return json;
  return json.map((item, index) => {
    const before = json[index - 1];
    return redacted(item, typeof before === "string" && /^-[\w-]+$/.test(before) ? before : "");
  });
}
