import { type AST, ParseError, parseTOML } from "toml-eslint-parser";
import type { Source, Span } from "../../surface/source.ts";
import type { Text } from "../../surface/text.ts";
import type { MapEntry, Node } from "../../surface/tree.ts";
import { faultAt, MAX_DEPTH, type Parsed, stringNode, TOO_DEEP } from "./parsed.ts";

/** A table that later lines may add to. */
interface OpenTable {
  readonly node: { readonly kind: "map"; readonly span: Span; readonly entries: MapEntry[] };
  readonly depth: number;
  /** Of an array of tables, the latest. */
  readonly tables: Map<string, OpenTable>;
  readonly arrays: Map<string, Node[]>;
}

export function parseToml(source: Source): Parsed {
  const spanOf = ({ range: [start, end] }: AST.TOMLNode): Span => ({ source, start, end });

  function newTable(span: Span, depth: number): OpenTable {
    if (depth > MAX_DEPTH) throw new RangeError(TOO_DEEP);
    return { node: { kind: "map", span, entries: [] }, depth, tables: new Map(), arrays: new Map() };
  }

  const keysOf = (key: AST.TOMLKey): Text[] =>
    key.keys.map((part) =>
      part.type === "TOMLBare"
        ? { value: part.name, span: spanOf(part) }
        : stringNode(source, part.value, part.range[0] + 1, part.range[1] - 1, part.style === "basic"),
    );

  function descend(from: OpenTable, keys: readonly Text[]): OpenTable {
    return keys.reduce((parent, key) => {
      const known = parent.tables.get(key.value);
      if (known) return known;
      const table = newTable(key.span, parent.depth + 1);
      parent.tables.set(key.value, table);
      parent.node.entries.push({ key, value: table.node });
      return table;
    }, from);
  }

  function append(parent: OpenTable, key: Text): OpenTable {
    const items = parent.arrays.get(key.value) ?? [];
    if (items.length === 0) parent.node.entries.push({ key, value: { kind: "list", span: key.span, items } });
    const table = newTable(key.span, parent.depth + 2);
    items.push(table.node);
    parent.arrays.set(key.value, items);
    parent.tables.set(key.value, table);
    return table;
  }

  function assign(table: OpenTable, pair: AST.TOMLKeyValue): void {
    const keys = keysOf(pair.key);
    const key = keys.pop();
    const parent = descend(table, keys);
    if (key) parent.node.entries.push({ key, value: convert(pair.value, parent.depth + 1) });
  }

  function convert(node: AST.TOMLContentNode, depth: number): Node {
    const span = spanOf(node);
    if (depth > MAX_DEPTH) throw new RangeError(TOO_DEEP);
    if (node.type === "TOMLArray")
      return { kind: "list", span, items: node.elements.map((item) => convert(item, depth + 1)) };
    if (node.type === "TOMLInlineTable") {
      const table = newTable(span, depth);
      for (const pair of node.body) assign(table, pair);
      return table.node;
    }
    if (node.kind === "string") {
      const quotes = node.multiline ? 3 : 1;
      return stringNode(source, node.value, span.start + quotes, span.end - quotes, node.style === "basic");
    }
    if ("datetime" in node) return stringNode(source, node.datetime, span.start, span.end, false);
    return { kind: "scalar", span, value: node.value };
  }

  try {
    const [top] = parseTOML(source.content, { tomlVersion: "1.1" }).body;
    const root = newTable(spanOf(top), 0);
    for (const item of top.body) {
      if (item.type === "TOMLKeyValue") {
        assign(root, item);
        continue;
      }
      const keys = keysOf(item.key);
      const array = item.kind === "array" ? keys.pop() : undefined;
      const table = array ? append(descend(root, keys), array) : descend(root, keys);
      for (const pair of item.body) assign(table, pair);
    }
    return { root: root.node };
  } catch (error) {
    if (error instanceof RangeError) return { fault: TOO_DEEP };
    if (error instanceof ParseError)
      return { fault: faultAt(source, error.index, "TOML", error.message.toLowerCase()) };
    throw error;
  }
}
