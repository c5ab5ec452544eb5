import { printParseErrorCode, visit } from "jsonc-parser";
import type { Source } from "../../surface/source.ts";
import type { Text } from "../../surface/text.ts";
import type { MapEntry, Node } from "../../surface/tree.ts";
import { faultAt, MAX_DEPTH, type Parsed, stringNode, TOO_DEEP } from "./parsed.ts";

interface OpenContainer {
  readonly span: { source: Source; start: number; end: number };
  readonly entries: MapEntry[];
  readonly items: Node[];
  key?: Text;
}

/** Reads JSON with comments and trailing commas. After a syntax error it still gives what it could read. */
export function parseJsonc(source: Source): Parsed {
  const open: OpenContainer[] = [];
  let root: Node | undefined;
  let fault: string | undefined;

  const add = (value: Node): void => {
    const parent = open.at(-1);
    if (!parent) root ??= value;
    else if (parent.key) parent.entries.push({ key: parent.key, value });
    else parent.items.push(value);
  };
  const begin = (kind: "map" | "list", start: number): void => {
    if (open.length === MAX_DEPTH) throw new RangeError(TOO_DEEP);
    const { span, entries, items }: OpenContainer = { span: { source, start, end: start + 1 }, entries: [], items: [] };
    add(kind === "map" ? { kind, span, entries } : { kind, span, items });
    open.push({ span, entries, items });
  };
  const finish = (offset: number, length: number): void => {
    const closed = open.pop();
    if (closed) closed.span.end = offset + length;
  };
  const quoted = (value: string, offset: number, length: number): Node & Text =>
    stringNode(source, value, offset + 1, offset + length - 1, true);

  try {
    visit(
      source.content,
      {
        onObjectBegin: (offset) => begin("map", offset),
        onArrayBegin: (offset) => begin("list", offset),
        onObjectEnd: finish,
        onArrayEnd: finish,
        onObjectProperty(name, offset, length): void {
          const parent = open.at(-1);
          if (parent) parent.key = quoted(name, offset, length);
        },
        onLiteralValue(value: string | number | boolean | null, start, length): void {
          if (typeof value === "string") add(quoted(value, start, length));
          else add({ kind: "scalar", value, span: { source, start, end: start + length } });
        },
        onError(code, offset): void {
          const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
          fault ??= faultAt(source, offset, "JSON", cause.toLowerCase());
        },
      },
      { allowTrailingComma: true, allowEmptyContent: true },
    );
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    fault = TOO_DEEP;
  }
  return { root, fault };
}
