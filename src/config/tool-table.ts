import type { ToolConfig } from "./schema.ts";

/** Whether `text` fits a pattern in which `*` stands for any run of characters. */
function fits(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return pattern === text;
  let offset = text.startsWith(first) ? first.length : -1;
  for (const part of rest) {
    const found = offset < 0 ? -1 : text.indexOf(part, offset);
    offset = found < 0 ? -1 : found + part.length;
  }
  return offset >= 0 && text.length - last.length >= offset && text.endsWith(last);
}

const specificity = (pattern: string): number =>
  pattern.includes("*") ? pattern.replaceAll("*", "").length : Number.MAX_SAFE_INTEGER;

/** The settings of every entry that fits a tool. Key by key, an exact name wins over a pattern, and a longer pattern over a shorter. */
export function settingsFor(
  table: Readonly<Record<string, ToolConfig>>,
  server: string,
  tool: string,
  beneath: ToolConfig = {},
): ToolConfig {
  const fitting = Object.entries(table).filter(([pattern]) => fits(pattern, `${server}/${tool}`));
  let merged = beneath;
  for (const [, entry] of fitting.sort(([a], [b]) => specificity(a) - specificity(b))) {
    const args = Object.entries(entry.args ?? {}).map(([name, argument]) => [
      name,
      { ...merged.args?.[name], ...argument },
    ]);
    merged = { ...merged, ...entry, args: { ...merged.args, ...Object.fromEntries(args) } };
  }
  return merged;
}
