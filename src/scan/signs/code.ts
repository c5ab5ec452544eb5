import { lineAt, type Span } from "../../surface/source.ts";
import type { Code, Surface } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { matchesIn } from "../../text/search.ts";

export interface Hit {
  readonly code: Code;
  readonly found: RegExpExecArray;
  readonly span: Span;
  /** The start of the line up to the match, and the match with the rest of its line. Both are bounded. */
  readonly before: string;
  readonly rest: string;
}

const REACH = 300;

/** Matches of a global pattern in scripts and shown code, outside comment lines. */
export function* hitsIn({ code: all }: Pick<Surface, "code">, pattern: RegExp): Iterable<Hit> {
  for (const code of all) {
    for (const found of matchesIn(code.value, pattern)) {
      const span = locate(code, found.index, found.index + found[0].length);
      const line = lineAt(span.source, span.start);
      const { content } = span.source;
      if (/^\s*(?:#|\/\/|\* )/.test(content.slice(line.start, Math.min(span.start, line.start + REACH)))) continue;
      const before = content.slice(Math.max(line.start, span.start - REACH), span.start);
      yield { code, found, span, before, rest: content.slice(span.start, Math.min(line.end, span.start + REACH)) };
    }
  }
}

/** Whether a hit stands inside a string that opened on its line, as in a linter's message about `eval(`. */
export function isQuoted({ before }: Hit): boolean {
  let open = "";
  for (const [mark] of before.matchAll(/\\.|["'`]/g)) {
    if (mark.length === 1) open = open === "" ? mark : open === mark ? "" : open;
  }
  return open !== "";
}
