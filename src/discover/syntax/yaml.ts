import { isAlias, isMap, isScalar, isSeq, type ParsedNode, parseAllDocuments, type Scalar } from "yaml";
import type { Source, Span } from "../../surface/source.ts";
import { verbatim } from "../../surface/text.ts";
import { entriesOf, itemsOf, type MapEntry, type Node } from "../../surface/tree.ts";
import { faultAt, MAX_DEPTH, type Parsed, stringNode, TOO_DEEP } from "./parsed.ts";

/** How much aliases may add, in values and characters. A few lines of them can stand for gigabytes. */
const MAX_EXPANSION = 1_000_000;

class UnreadableYaml extends Error {}

/** Reads YAML from a source or a stretch of it. Several documents are read as one list. */
export function parseYaml(source: Source, from = 0, to = source.content.length): Parsed {
  const anchors = new Map<string, { readonly node: Node; readonly size: number; readonly height: number }>();
  let [size, expansion, deepest] = [0, 0, 0];
  let fault: string | undefined;

  function scalar({ value, type }: Scalar, span: Span): Node {
    if (value === null || typeof value === "number" || typeof value === "boolean")
      return { kind: "scalar", span, value };
    let { start, end } = span;
    if (type === "QUOTE_DOUBLE" || type === "QUOTE_SINGLE") [start, end] = [start + 1, end - 1];
    else if (type !== "PLAIN") start += source.content.slice(start, end).indexOf("\n") + 1;
    size += end - start;
    return stringNode(source, String(value), start, end, type === "QUOTE_DOUBLE");
  }

  function entries(key: Node, value: Node): readonly MapEntry[] {
    if (key.kind !== "string") return [{ key: verbatim(source, key.span.start, key.span.end), value }];
    return key.value === "<<" ? [value, ...itemsOf(value)].flatMap(entriesOf) : [{ key, value }];
  }

  function convert(node: ParsedNode | null, depth: number): Node {
    deepest = Math.max(deepest, depth);
    if (depth > MAX_DEPTH) throw new UnreadableYaml(TOO_DEEP);
    const span = { source, start: from + (node?.range?.[0] ?? 0), end: from + (node?.range?.[1] ?? 0) };
    const nothing: Node = { kind: "scalar", span, value: null };
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target) fault ??= faultAt(source, span.start, "YAML", "an alias without an anchor");
      size += target?.size ?? 0;
      expansion += target?.size ?? 0;
      deepest = Math.max(deepest, depth + (target?.height ?? 0));
      if (expansion > MAX_EXPANSION) throw new UnreadableYaml("its aliases expand too far");
      if (deepest > MAX_DEPTH) throw new UnreadableYaml(TOO_DEEP);
      return target?.node ?? nothing;
    }
    const before = size++;
    let result: Node = nothing;
    if (isScalar(node)) result = scalar(node, span);
    else if (isSeq(node)) result = { kind: "list", span, items: node.items.map((item) => convert(item, depth + 1)) };
    else if (isMap(node)) {
      const pairs = node.items.flatMap(({ key, value }) => entries(convert(key, depth + 1), convert(value, depth + 1)));
      result = { kind: "map", span, entries: pairs };
    }
    if (node?.anchor) anchors.set(node.anchor, { node: result, size: size - before, height: deepest - depth });
    return result;
  }

  try {
    // Repeated keys stay, and the library's search for them is quadratic.
    const documents = parseAllDocuments(source.content.slice(from, to), { uniqueKeys: false, prettyErrors: false });
    const [error] = documents.flatMap((document) => document.errors);
    if (error) fault = faultAt(source, from + error.pos[0], "YAML", error.code.toLowerCase().replaceAll("_", " "));
    const items = documents
      .flatMap((document) => convert(document.contents, 0))
      .filter(({ kind }) => kind !== "scalar");
    const root: Node | undefined =
      items.length > 1 ? { kind: "list", span: { source, start: from, end: to }, items } : items[0];
    return { root, fault };
  } catch (error) {
    if (error instanceof UnreadableYaml) return { fault: error.message };
    if (error instanceof RangeError) return { fault: TOO_DEEP };
    throw error;
  }
}
