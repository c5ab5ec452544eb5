import { remembered } from "../text/lookup.ts";
import type { Source, Span } from "./source.ts";

/** A string as its reader sees it, and where it is written. */
export interface Text {
  /** Decoded: escapes are resolved, and YAML's folding and indentation are applied. */
  readonly value: string;
  /** What stands between the quotes, if there are any. */
  readonly span: Span;
  /** Whether a backslash in the span begins an escape. */
  readonly escapes?: boolean;
}

/** A stretch of a source that reads as it is written. */
export const verbatim = (source: Source, start = 0, end = source.content.length): Text => ({
  value: source.content.slice(start, end),
  span: { source, start, end },
});

/** Where `text.value.slice(start, end)` is written. */
export function locate(text: Text, start: number, end: number): Span {
  const { source, start: base, end: limit } = text.span;
  if (limit - base === text.value.length) return { source, start: base + start, end: base + end };
  const offsets = offsetsOf(text);
  return { source, start: offsets[start] ?? base, end: offsets[end] ?? limit };
}

/** A part of a text, which keeps its way back to the source. */
export const sliceOf = (text: Text, start: number, end: number): Text => ({
  value: text.value.slice(start, end),
  span: locate(text, start, end),
  escapes: text.escapes,
});

const offsetsOf = remembered(align);

const ESCAPE_LENGTHS: Readonly<Record<string, number>> = { x: 4, u: 6, U: 10 };
const isBlank = (character: string): boolean => character !== "" && " \t\r\n".includes(character);

/**
 * The source offset of each code unit, found in one pass. Decoding only resolves escapes, drops characters and
 * exchanges white space, in JSON, TOML and YAML alike, so no parser has to keep a map.
 */
function align({ value, span, escapes }: Text): Uint32Array {
  const { content } = span.source;
  const offsets = new Uint32Array(value.length + 1).fill(span.end);
  let index = 0;
  for (let at = span.start; at < span.end && index < value.length; ) {
    const [written, read] = [content.charAt(at), value.charAt(index)];
    if (escapes && written === "\\") {
      const kind = content.charAt(at + 1);
      if (kind !== "\n" && kind !== "\r") offsets[index++] = at;
      if (kind === "U" && (value.codePointAt(index - 1) ?? 0) > 0xffff) offsets[index++] = at;
      at += ESCAPE_LENGTHS[kind] ?? 2;
    } else {
      if (written === read || (isBlank(written) && isBlank(read))) offsets[index++] = at;
      at++;
    }
  }
  return offsets;
}
