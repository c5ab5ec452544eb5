import {
  type AliasEvent,
  COLLECTION_STYLE,
  CORE_SCHEMA,
  EVENT_ID,
  getScalarValue,
  type MappingEvent,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
  YAMLException,
} from "js-yaml";
import type { Source, Span } from "../../surface/source.ts";
import { verbatim } from "../../surface/text.ts";
import { entriesOf, itemsOf, type MapEntry, type Node } from "../../surface/tree.ts";
import { faultAt, MAX_DEPTH, type Parsed, stringNode, TOO_DEEP } from "./parsed.ts";

/** How much aliases may add, in values and characters. A few lines of them can stand for gigabytes. */
const MAX_EXPANSION = 1_000_000;
/** YAML forbids these, but some hosts' parsers take them, so one of them must not hide a document. */
const UNPRINTABLE = /[^\t\n\r -~\x85\xA0-\uFFFD]/g;
/** From the last value of a bracketed collection to its end. */
const UP_TO_BRACKET = /(?:#.*$|[^#\]}])*[\]}]/my;

class UnreadableYaml extends Error {}

interface Anchor {
  readonly node: Node;
  readonly size: number;
  readonly height: number;
}

/** Reads YAML from a source or a stretch of it. Several documents are read as one list. */
export function parseYaml(source: Source, from = 0, to = source.content.length): Parsed {
  try {
    const items = documentsIn(source, from, to).filter(({ kind }) => kind !== "scalar");
    return { root: items.length > 1 ? { kind: "list", span: { source, start: from, end: to }, items } : items[0] };
  } catch (error) {
    if (error instanceof UnreadableYaml) return { fault: error.message };
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.includes("maxDepth")) return { fault: TOO_DEEP };
    // A message about a tag goes on to quote it.
    const cause = error.reason.replace(/(?:: | ").*/s, "");
    return { fault: faultAt(source, from + (error.mark?.position ?? 0), "YAML", cause) };
  }
}

function documentsIn(source: Source, from: number, to: number): Node[] {
  const text = source.content.slice(from, to);
  const events = parseEvents(text.replace(UNPRINTABLE, "x"), { maxDepth: MAX_DEPTH }).values();
  const anchors = new Map<string, Anchor>();
  let [size, expansion, deepest] = [0, 0, 0];
  /** Where the last value ended. Events give no end for a collection, and no place for an empty value. */
  let reached = 0;
  const spanFrom = (start: number): Span => ({ source, start: from + start, end: from + reached });

  function scalar(event: ScalarEvent): Node {
    const start = event.valueStart < 0 ? reached : event.valueStart;
    reached = Math.max(start, event.valueEnd);
    size += reached - start;
    const written = getScalarValue(text, event);
    const isUntyped = event.style === SCALAR_STYLE.PLAIN && text.slice(event.tagStart, event.tagEnd) !== "!!str";
    const value = isUntyped ? CORE_SCHEMA.resolveImplicitScalarTag(written).value : written;
    if (value === null || typeof value === "number" || typeof value === "boolean")
      return { kind: "scalar", span: spanFrom(start), value };
    const string = stringNode(
      source,
      written,
      from + start,
      from + reached,
      event.style === SCALAR_STYLE.DOUBLE_QUOTED,
    );
    if (event.style === SCALAR_STYLE.DOUBLE_QUOTED || event.style === SCALAR_STYLE.SINGLE_QUOTED) reached++;
    return string;
  }

  function alias({ anchorStart, anchorEnd }: AliasEvent, depth: number): Node {
    const target = anchors.get(text.slice(anchorStart, anchorEnd));
    if (!target) throw new UnreadableYaml(faultAt(source, from + anchorStart, "YAML", "an alias without an anchor"));
    reached = anchorEnd;
    size += target.size;
    expansion += target.size;
    deepest = Math.max(deepest, depth + target.height);
    if (expansion > MAX_EXPANSION) throw new UnreadableYaml("its aliases expand too far");
    if (deepest > MAX_DEPTH) throw new UnreadableYaml(TOO_DEEP);
    return target.node;
  }

  /** Repeated keys stay, because hosts disagree on which one counts. */
  function pair(key: Node, value: Node): readonly MapEntry[] {
    if (key.kind !== "string") return [{ key: verbatim(source, key.span.start, key.span.end), value }];
    return key.value === "<<" ? [value, ...itemsOf(value)].flatMap(entriesOf) : [{ key, value }];
  }

  function collection({ type, start, style }: MappingEvent | SequenceEvent, depth: number): Node {
    const isBracketed = style === COLLECTION_STYLE.FLOW && text[start] === (type === EVENT_ID.SEQUENCE ? "[" : "{");
    reached = isBracketed ? start + 1 : start;
    const items = nodesUntilEnd(depth + 1);
    if (isBracketed) {
      UP_TO_BRACKET.lastIndex = reached;
      reached += UP_TO_BRACKET.exec(text)?.[0].length ?? 0;
    }
    if (type === EVENT_ID.SEQUENCE) return { kind: "list", span: spanFrom(start), items };
    const entries = items.flatMap((value, index) => (index % 2 === 1 ? pair(items[index - 1] ?? value, value) : []));
    return { kind: "map", span: spanFrom(start), entries };
  }

  function node(event: ScalarEvent | MappingEvent | SequenceEvent, depth: number): Node {
    deepest = Math.max(deepest, depth);
    const before = size++;
    const result = event.type === EVENT_ID.SCALAR ? scalar(event) : collection(event, depth);
    const name = text.slice(event.anchorStart, event.anchorEnd);
    if (name) anchors.set(name, { node: result, size: size - before, height: deepest - depth });
    return result;
  }

  /** The nodes up to the end of the stream, document or collection that is open. */
  function nodesUntilEnd(depth: number): Node[] {
    const nodes: Node[] = [];
    for (let event = events.next().value; event && event.type !== EVENT_ID.POP; event = events.next().value) {
      if (event.type === EVENT_ID.DOCUMENT) nodes.push(...nodesUntilEnd(depth));
      else nodes.push(event.type === EVENT_ID.ALIAS ? alias(event, depth) : node(event, depth));
    }
    return nodes;
  }

  return nodesUntilEnd(0);
}
