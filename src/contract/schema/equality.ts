import { isArray, type Json, JsonNumber } from "../../text/json.ts";
import type { Budget } from "../budget.ts";
import { decimal, spelling } from "../decimal.ts";

function spell(value: Json): string {
  if (value instanceof JsonNumber) return spelling(decimal(value.text));
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (isArray(value)) return `[${value.map(spell).join()}]`;
  const members = Array.from(value, ([key, item]) => `${JSON.stringify(key)}:${spell(item)}`);
  return `{${members.sort().join()}}`;
}

/** The same text for values that JSON Schema calls equal, so that `enum` and `uniqueItems` are set look-ups. */
export function identity(value: Json, budget?: Budget): string {
  const text = spell(value);
  budget?.spend(1 + (text.length >> (typeof value === "string" ? 8 : 3)));
  return text;
}
