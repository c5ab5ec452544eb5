import type { Source } from "../../surface/source.ts";
import type { Entry, MapNode, Node } from "../../surface/tree.ts";
import { stringNode } from "./parsed.ts";

/** Whatever has a meaning of its own in YAML, or may have one: tabs, other line ends, blank lines, trailing spaces. */
const IRREGULAR = /[^\n -~\u00A0-\u2027\u202A-\uFEFE]|[\n ]\n/;
/** A key, the rest of its line, and the lines that are indented under it or list its items. */
const ENTRY = /([A-Za-z][\w-]{0,99}):(?: (.+))?\n((?:[ -].*\n){0,999})/y;
const PLAIN = /^(?:[A-Za-z<(/\u00C0-\uFEFE]|\d+(?:[ -]|\.\d+\.\d))(?!.*(?:: | #|:$))/;
const QUOTED = /^(?:"[^"\\]*"|'[^']*')$/;
const KEYWORD = /^(?:true|false|null)$/i;

/**
 * Reads the YAML that nearly all front matter is: keys with a string, a list of strings or an evenly indented block.
 * The library takes a hundred times as long over it. Anything else gives `undefined`, and is left to the library.
 */
export function readFlatYaml(source: Source, from: number, to: number): MapNode | undefined {
  const text = source.content.slice(from, to);
  if (text === "" || IRREGULAR.test(text)) return undefined;
  const entries: Entry[] = [];
  for (let at = 0; at < text.length; at = ENTRY.lastIndex) {
    ENTRY.lastIndex = at;
    const [whole, name, rest = "", below = ""] = ENTRY.exec(text) ?? [];
    if (!whole || !name || KEYWORD.test(name)) return undefined;
    const start = from + at;
    const value = below
      ? blockAt(source, start + whole.length - below.length, rest, below)
      : inlineAt(source, start + name.length + 2, rest);
    if (!value) return undefined;
    entries.push({ key: stringNode(source, name, start, start + name.length, false), value });
  }
  return { kind: "map", span: { source, start: from, end: to }, entries };
}

function scalarAt(source: Source, start: number, written: string): Node | undefined {
  const end = start + written.length;
  if (QUOTED.test(written)) return stringNode(source, written.slice(1, -1), start + 1, end - 1, written[0] === '"');
  if (written === "true" || written === "false")
    return { kind: "scalar", span: { source, start, end }, value: written === "true" };
  return PLAIN.test(written) && !KEYWORD.test(written) ? stringNode(source, written, start, end, false) : undefined;
}

/** The items that stand in a text with `separator` between them, if each is a scalar. */
function itemsAt(source: Source, start: number, written: string, separator: string): Node[] | undefined {
  const items: Node[] = [];
  let at = start;
  for (const part of written.split(separator)) {
    const item = /\n| $/.test(part) ? undefined : scalarAt(source, at, part);
    if (!item) return undefined;
    items.push(item);
    at += part.length + separator.length;
  }
  return items;
}

function inlineAt(source: Source, start: number, written: string): Node | undefined {
  // To YAML, `globs: **/*.ts` is an alias without an anchor. Hosts take it as it is written.
  if (written.startsWith("*"))
    return stringNode(source, written.trimEnd(), start, start + written.trimEnd().length, false);
  if (!/^\[[^[\]{}]+\]$/.test(written) || /,(?! )/.test(written)) return scalarAt(source, start, written);
  const items = itemsAt(source, start + 1, written.slice(1, -1), ", ");
  return items && { kind: "list", span: { source, start, end: start + written.length }, items };
}

function blockAt(source: Source, start: number, header: string, lines: string): Node | undefined {
  const [indent, end] = [" ".repeat(lines.search(/[^ ]/)), start + lines.length];
  if (header === "") {
    const bullet = `${indent}- `;
    const items = itemsAt(source, start + bullet.length, lines.slice(bullet.length, -1), `\n${bullet}`);
    const span = { source, start: start + indent.length, end };
    return items && lines.startsWith(bullet) ? { kind: "list", span, items } : undefined;
  }
  const parts = lines.slice(indent.length, -1).split(`\n${indent}`);
  if (!/^[|>]-?$/.test(header) || indent === "" || parts.some((part) => /^ |\n/.test(part))) return undefined;
  const value = parts.join(header.startsWith("|") ? "\n" : " ") + (header.endsWith("-") ? "" : "\n");
  return stringNode(source, value, start, end, false);
}
