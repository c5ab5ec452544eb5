import { accept, type Result, refuse } from "../kernel/refusal.ts";
import type { Limit } from "../ledger/api/spends.ts";
import { isArray, isObject, type Json, JsonNumber, pointerTo } from "../text/json.ts";
import type { JudgedCall } from "./judge.ts";

/** Every value that a dotted name reaches, through arrays too. */
function valuesAt(json: Json | undefined, name: string): Json[] {
  if (json === undefined || json === null) return [];
  if (isArray(json)) return json.flatMap((item) => valuesAt(item, name));
  if (name === "") return [json];
  const keys = isObject(json) ? [...json].filter(([key]) => name === key || name.startsWith(`${key}.`)) : [];
  return keys.flatMap(([key, value]) => valuesAt(value, name.slice(key.length + 1)));
}

/** What this call adds to its session's running totals. */
export function limitsOf({ tool: { settings }, request }: JudgedCall): Result<Limit[]> {
  const address = `${request.tool.server}/${request.tool.name}`;
  const limits: Limit[] =
    settings.max_calls === undefined
      ? []
      : [{ name: `calls of ${address}`, add: "1", max: String(settings.max_calls) }];
  for (const [name, { max_total }] of Object.entries(settings.args ?? {})) {
    for (const value of max_total === undefined ? [] : valuesAt(request.arguments, name)) {
      const text =
        value instanceof JsonNumber
          ? value.text
          : typeof value === "string" && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value)
            ? value
            : undefined;
      if (text === undefined)
        return refuse(
          "argument",
          "ARG_NOT_COUNTABLE",
          "send a plain number, since its total is limited",
          pointerTo("", name),
        );
      // A negative amount counts by its size: it must not make room for more.
      limits.push({ name: `${name} of ${address}`, add: text.replace(/^-/, ""), max: String(max_total) });
    }
  }
  return accept(limits);
}
