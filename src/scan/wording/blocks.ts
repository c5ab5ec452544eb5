import type { Stretch } from "../../text/search.ts";

/** A stretch of Markdown that no sentence runs out of. Plain text is paragraphs. */
export interface TextBlock {
  readonly kind: "paragraph" | "heading" | "item" | "code";
  readonly start: number;
  end: number;
}

const FENCE = /^[ \t>]*(`{3,}(?!.*`)|~{3,})/;
const ITEM = /^[ \t]*(?:[-*+\u2022][ \t]|\d{1,3}[.)][ \t]|\|)/;
const HEADING = /^ {0,3}#{1,6}[ \t]/;

/** Joins wrapped lines. List items, table rows and block quotations are all items; each line of code stands alone. */
export function blocksOf(text: string): TextBlock[] {
  const blocks: TextBlock[] = [];
  let open: TextBlock | undefined;
  let fence: string | undefined;
  let wasQuotation = false;
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = text.indexOf("\n", start);
    if (end < 0) end = text.length;
    const line = text.slice(start, end).trimEnd();
    // A line's first mark rules out most of the patterns, and most lines begin with a letter.
    const first = line.trimStart()[0] ?? "";
    const marker = first === "`" || first === "~" || first === ">" ? FENCE.exec(line)?.[1] : undefined;
    const isFence = marker !== undefined && (!fence || (marker.startsWith(fence) && line.endsWith(marker)));
    const isProse = !fence && line !== "";
    const isQuotation = isProse && first === ">";
    const bullet = isProse && !(first >= "A" && first <= "z") ? ITEM.exec(line)?.[0] : undefined;
    const isHeading = isProse && first === "#" && HEADING.test(line);
    const breaks = isFence || line === "" || bullet || isHeading || (isQuotation && !wasQuotation);
    wasQuotation = isQuotation;
    if (breaks) open = undefined;
    if (isFence) fence = fence ? undefined : marker;
    if (isFence || line === "") continue;
    const kind = fence ? "code" : isHeading ? "heading" : bullet || isQuotation ? "item" : "paragraph";
    if (open) open.end = end;
    else {
      open = { kind, start: start + (bullet?.length ?? 0), end };
      blocks.push(open);
    }
    if (isHeading || (fence && !line.endsWith("\\"))) open = undefined;
  }
  return blocks;
}

/** A line break ends a sentence when the next line begins like one, or like an entry in a list of arguments. */
const STOP =
  /[.!?](?<!e\.g\.|i\.e\.)["')*_]{0,4}(?![^\s<])|[\u3002\uFF01\uFF1F]|\n(?=[ \t]{0,40}(?:[A-Z][a-z]|\w{1,40}(?::| \()))/g;
/** A line of code is read only if it holds three words in a row, as a comment or a prompt does. */
const WORDY = / (?<=[a-z] )[a-z]{1,20} [a-z]{2}|[\u0400-\u1FFF\u3040-\uD7AF]/i;

export function sentenceSpans(text: string, { kind, start, end }: TextBlock): Stretch[] {
  const content = text.slice(start, end);
  if (kind === "code" && !WORDY.test(content)) return [];
  const spans: Stretch[] = [];
  let from = start;
  for (STOP.lastIndex = 0; STOP.test(content); from = start + STOP.lastIndex)
    spans.push([from, start + STOP.lastIndex]);
  if (from < end) spans.push([from, end]);
  return spans;
}
