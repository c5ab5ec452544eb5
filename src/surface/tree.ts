import { type Json, JsonNumber, type JsonObject } from "../text/json.ts";
import type { Span } from "./source.ts";
import type { Text } from "./text.ts";

/** A value of a JSON, TOML or YAML document, with its place. */
export type Node = MapNode | ListNode | StringNode | ScalarNode;

export interface MapEntry {
  readonly key: Text;
  readonly value: Node;
}

export interface MapNode {
  readonly kind: "map";
  readonly span: Span;
  /** In the order written. A repeated key stays, because hosts disagree on which one counts. */
  readonly entries: readonly MapEntry[];
}

export interface ListNode {
  readonly kind: "list";
  readonly span: Span;
  readonly items: readonly Node[];
}

export interface StringNode extends Text {
  readonly kind: "string";
}

interface ScalarNode {
  readonly kind: "scalar";
  readonly span: Span;
  readonly value: number | boolean | null;
}

export const entriesOf = (node: Node | undefined): readonly MapEntry[] => (node?.kind === "map" ? node.entries : []);
export const itemsOf = (node: Node | undefined): readonly Node[] => (node?.kind === "list" ? node.items : []);
export const textOf = (node: Node | undefined): Text | undefined => (node?.kind === "string" ? node : undefined);
export const scalarOf = (node: Node | undefined): string | number | boolean | null | undefined =>
  node?.kind === "string" || node?.kind === "scalar" ? node.value : undefined;

/** The value under a chain of keys. Of a repeated key, the last counts. */
export function child(node: Node | undefined, ...keys: readonly string[]): Node | undefined {
  let found = node;
  for (const key of keys) found = entriesOf(found).findLast((entry) => entry.key.value === key)?.value;
  return found;
}

/** The values of all these keys, repeats included. */
export const childrenOf = (node: Node | undefined, ...keys: readonly string[]): Node[] =>
  entriesOf(node).flatMap((entry) => (keys.includes(entry.key.value) ? [entry.value] : []));

/** One string, or the strings of a list. */
export const textsOf = (node: Node | undefined): Text[] =>
  node?.kind === "string" ? [node] : itemsOf(node).filter((item) => item.kind === "string");

/** Visits a node and everything in it, each with the keys and indices that lead there. `path` is reused. */
export function visit(node: Node, see: (node: Node, path: readonly string[], key?: Text) => void): void {
  const path: string[] = [];
  const enter = (step: string, inner: Node, key?: Text): void => {
    path.push(step);
    descend(inner, key);
    path.pop();
  };
  const descend = (current: Node, key?: Text): void => {
    see(current, path, key);
    for (const entry of entriesOf(current)) enter(entry.key.value, entry.value, entry.key);
    for (const [index, item] of itemsOf(current).entries()) enter(String(index), item);
  };
  descend(node);
}

export const objectOf = ({ entries }: MapNode): JsonObject =>
  new Map(entries.map(({ key, value }) => [key.value, jsonOf(value)]));

/** The value without its places. A number keeps its spelling where that is valid JSON. */
export function jsonOf(node: Node): Json {
  if (node.kind === "map") return objectOf(node);
  if (node.kind === "list") return node.items.map(jsonOf);
  if (typeof node.value !== "number") return node.value;
  const written = node.span.source.content.slice(node.span.start, node.span.end);
  if (/^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/.test(written)) return new JsonNumber(written);
  return Number.isFinite(node.value) ? new JsonNumber(String(node.value)) : null;
}
