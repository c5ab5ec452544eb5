import { positionOf, type Source } from "../../surface/source.ts";
import type { Node, StringNode } from "../../surface/tree.ts";

/** What could be read of a document, and what went wrong if that is not all of it. */
export interface Parsed {
  readonly root?: Node;
  /** Never quotes the input. */
  readonly fault?: string;
}

/** Keeps every later walk of a tree within the stack. */
export const MAX_DEPTH = 200;
export const TOO_DEEP = `it nests deeper than ${MAX_DEPTH} levels`;

export function faultAt(source: Source, offset: number, syntax: string, cause: string): string {
  const { line, column } = positionOf(source, offset);
  return `it is not valid ${syntax}: ${cause} at line ${line}, column ${column}`;
}

export const stringNode = (
  source: Source,
  value: string,
  start: number,
  end: number,
  escapes: boolean,
): StringNode => ({
  kind: "string",
  value,
  span: { source, start, end: Math.max(start, end) },
  escapes,
});
