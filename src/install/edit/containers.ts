import type { ListNode, MapEntry, MapNode, Node } from "../../surface/tree.ts";
import type { Plain } from "../../text/json.ts";
import { inertJson } from "../../text/terminal.ts";
import { type Document, insertion, type Range, type Splice } from "./document.ts";

export type Container = MapNode | ListNode;

/** A JSON string is also one in TOML and YAML. */
export const quote = (word: string): string => inertJson(JSON.stringify(word));

export const sizeOf = (node: Container): number => (node.kind === "map" ? node.entries : node.items).length;

function rangesIn(document: Document, node: Container): Range[] {
  if (node.kind === "list") return node.items.map((item) => document.rangeOf(item));
  return node.entries.map(({ key, value }) => ({
    start: document.rangeOf(key).start,
    end: document.rangeOf(value).end,
  }));
}

/** The offset of the next thing that is neither space nor comment. */
function nextToken(document: Document, from: number): number {
  const { text } = document;
  let at = from;
  while (at < text.length) {
    if (/\s/.test(text.charAt(at))) at++;
    else if (text.startsWith("/*", at)) at = text.indexOf("*/", at + 2) + 2;
    else if (text.startsWith("//", at) || text[at] === "#") at = document.lineEnd(at);
    else break;
  }
  return at;
}

function commaAfter(document: Document, offset: number): number | undefined {
  const at = nextToken(document, offset);
  return document.text[at] === "," ? at : undefined;
}

/** One step of the file's indentation. */
const indentOf = ({ text }: Document): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";

/** JSON for a value, laid out like its siblings. */
export function laidOut(document: Document, value: Plain, separator: string): string {
  if (!separator.includes("\n")) return JSON.stringify(value);
  return JSON.stringify(value, null, indentOf(document)).replaceAll("\n", () => separator);
}

/** Adds a last element between brackets. `write` is given what will stand before it. */
export function append(document: Document, node: Container, write: (separator: string) => string): Splice[] {
  const last = rangesIn(document, node).at(-1);
  const { start, end } = node.span;
  if (!last) {
    // A file that is all on one line stays so.
    if (node !== document.root && !document.text.trim().includes("\n")) return [insertion(end - 1, write(""))];
    const margin = document.newline + /^[ \t]*/.exec(document.lineBefore(start))?.[0];
    const separator = margin + indentOf(document);
    const comments = document.text.slice(start + 1, end - 1).trimEnd();
    return [{ start: start + 1 + comments.length, end: end - 1, text: separator + write(separator) + margin }];
  }
  const separator = document.separatorAt(last.start);
  const comma = commaAfter(document, last.end);
  const after = comma === undefined ? last.end : comma + 1;
  // A comment that ends the line stays with what it is about.
  const rest = document.text.slice(after, document.lineEnd(after));
  const at = separator !== " " && /^\s*(?:\/\/|#|$)/.test(rest) ? after + rest.length : after;
  if (comma !== undefined) return [insertion(at, `${separator}${write(separator)},`)];
  return [insertion(last.end, ","), insertion(at, separator + write(separator))];
}

/** The inverse of `append`, for an element in any place. */
export function remove(document: Document, node: Container, index: number): Splice[] {
  const ranges = rangesIn(document, node);
  const previous = ranges[index - 1];
  const { start, end } = ranges[index] as Range;
  const gap = document.text.slice(previous?.end ?? node.span.start + 1, start);
  // Without its line break, a comment would swallow what follows.
  const endsComment = /\/\/|#/.test(gap) && !/^,?\s*$/.test(document.text.slice(end, document.lineEnd(end)));
  const from = endsComment ? start : start - (gap.length - gap.trimEnd().length);
  const comma = commaAfter(document, end) ?? (previous && commaAfter(document, previous.end));
  return [{ start: from, end, text: "" }, ...(comma === undefined ? [] : [{ start: comma, end: comma + 1, text: "" }])];
}

/** Adds a member of one line to the map that holds `sibling`. */
export function addMember(document: Document, map: MapNode, sibling: MapEntry, key: string, value: string): Splice[] {
  const { syntax } = document;
  const member = syntax === "json" ? `${quote(key)}: ${value}` : `${key}${syntax === "toml" ? " =" : ":"} ${value}`;
  if (document.isBracketed(map)) return append(document, map, () => member);
  // In TOML this repeats any dotted keys; in YAML the dash of a list becomes a space.
  const before = document.lineBefore(document.rangeOf(sibling.key).start);
  const margin = syntax === "yaml" ? " ".repeat(before.length) : before;
  return [insertion(document.lineEnd(sibling.value.span.end), document.newline + margin + member)];
}

/** The inverse of `addMember`. */
export function removeMember(document: Document, map: MapNode, entry: MapEntry): Splice[] {
  if (document.isBracketed(map)) return remove(document, map, map.entries.indexOf(entry));
  const start = document.lineEnd(document.text.lastIndexOf("\n", entry.key.span.start));
  const last: Node =
    (!document.isBracketed(entry.value) && entry.value.kind === "list" && entry.value.items.at(-1)) || entry.value;
  return [{ start, end: document.rangeOf(last).end, text: "" }];
}

/** Puts `words`, as written, in the place of a list's first `count` items. Something must be left in it. */
export function replaceFirst(document: Document, list: ListNode, count: number, words: readonly string[]): Splice {
  const ranges = rangesIn(document, list);
  const [first] = ranges;
  const kept = ranges[count];
  if (!first) return insertion(list.span.start + 1, words.join(", "));
  const between = document.isBracketed(list)
    ? `,${document.separatorAt(first.start)}`
    : document.newline + document.lineBefore(first.start);
  if (kept) return { start: first.start, end: kept.start, text: words.map((word) => word + between).join("") };
  return { start: first.start, end: (ranges.at(-1) as Range).end, text: words.join(between) };
}

/** Takes all the items out of a member's list. */
export function emptied(document: Document, key: MapEntry["key"], list: ListNode): Splice {
  const ranges = rangesIn(document, list);
  const { end } = ranges.at(-1) as Range;
  if (!document.isBracketed(list)) return { start: document.rangeOf(key).end, end, text: ": []" };
  return { start: list.span.start + 1, end: (commaAfter(document, end) ?? end - 1) + 1, text: "" };
}
