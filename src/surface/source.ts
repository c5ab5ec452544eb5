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

const lineStarts = new WeakMap<Source, readonly number[]>();

function lineStartsOf(source: Source): readonly number[] {
  let starts = lineStarts.get(source);
  if (!starts) {
    starts = [0, ...Array.from(source.content.matchAll(/\r\n?|\n/g), (found) => found.index + found[0].length)];
    lineStarts.set(source, starts);
  }
  return starts;
}

export function positionOf(source: Source, offset: number): Position {
  const starts = lineStartsOf(source);
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
}

/** The line that holds `offset`, without its line break. */
export function lineAt(source: Source, offset: number): Span {
  const { line, column } = positionOf(source, offset);
  const start = offset - column + 1;
  let end = lineStartsOf(source)[line] ?? source.content.length;
  while (end > start && "\r\n".includes(source.content.charAt(end - 1))) end--;
  return { source, start, end };
}
