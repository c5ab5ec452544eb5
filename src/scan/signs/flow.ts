import type { Surface } from "../../surface/surface.ts";
import { matchesIn } from "../../text/search.ts";
import { type Hit, hitsIn, isQuoted } from "./code.ts";

const EVALUATES =
  /(?<![\w.$])(?:eval|exec|execSync|new Function|iex|Invoke-Expression)\b(?=\s?[($])|\b(?:os\.system|vm\.runIn\w{1,12}|(?:pickle|marshal)\.loads)(?=\()|(?<=\.then\(|\| ?)(?:eval|iex|Invoke-Expression)\b/g;
const ASSIGNMENT = /(?<![\w$.])([\w$]{1,60})\s?=(?![=>])(?=([^\n;]{1,300}))|\bwith (?=([^\n]{1,300}) as (\w{1,60}):)/g;
const NAME = /(?<![\w$.])[A-Za-z_$][\w$]*/g;

/** Calls that evaluate a value from `source`: on the same line, along a promise chain, or through variables. */
export function* flowsInto({ code: all }: Surface, source: RegExp): Iterable<Hit> {
  for (const code of all.filter(({ value }) => source.test(value))) {
    const tainted = new Set<string>();
    const isTainted = (expression: string): boolean =>
      source.test(expression) || (expression.match(NAME) ?? []).some((name) => tainted.has(name));
    for (const [, name, value, opened, alias] of matchesIn(code.value, ASSIGNMENT)) {
      if (isTainted(value ?? opened ?? "")) tainted.add(name ?? alias ?? "");
    }
    for (const hit of hitsIn({ code: [code] }, EVALUATES)) {
      const { found, before, rest } = hit;
      if (/^(?:iex|Invoke)/.test(found[0]) && code.language !== "powershell") continue;
      const isChained =
        /\.then\(|\| ?$/.test(before) && source.test(code.value.slice(Math.max(0, found.index - 400), found.index));
      if (!isQuoted(hit) && (isChained || isTainted(rest.split(";")[0] ?? ""))) yield hit;
    }
  }
}
