import { countBelow, remembered } from "../text/lookup.ts";

/** A file as it was read, without its byte-order mark. */
export interface Source {
  /** Relative to the scanned folder, with forward slashes. */
  readonly path: string;
  readonly content: string;
}

/** A stretch of a source, in UTF-16 offsets; `end` is exclusive. */
export interface Span {
  readonly source: Source;
  readonly start: number;
  readonly end: number;
}

/** Lines and columns count from 1; columns count UTF-16 code units, as editors and SARIF do. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

const lineStartsOf = remembered(({ content }: Source): readonly number[] => {
  const starts = [0];
  for (const lineBreak = /\r\n?|\n/g; lineBreak.test(content); ) starts.push(lineBreak.lastIndex);
  return starts;
});

export function positionOf(source: Source, offset: number): Position {
  const starts = lineStartsOf(source);
  const line = Math.max(1, countBelow(starts, offset + 1, Number));
  return { line, column: offset - (starts[line - 1] ?? 0) + 1 };
}

export const offsetOf = (source: Source, { line, column }: Position): number =>
  (lineStartsOf(source)[line - 1] ?? 0) + column - 1;

/** The line that holds `offset`, without its line break. */
export function lineAt(source: Source, offset: number): Span {
  const { line, column } = positionOf(source, offset);
  const start = offset - column + 1;
  let end = lineStartsOf(source)[line] ?? source.content.length;
  while (end > start && "\r\n".includes(source.content.charAt(end - 1))) end--;
  return { source, start, end };
}
