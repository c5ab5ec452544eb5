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
