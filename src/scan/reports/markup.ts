import { inert } from "../../text/terminal.ts";

/** HTML that `html` built. Nothing else reaches a page unescaped. */
export interface Markup {
  readonly source: string;
}

type MarkupPart = string | number | Markup | readonly Markup[];

function sourceOf(part: MarkupPart): string {
  if (typeof part !== "object") return inert(String(part)).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return "source" in part ? part.source : part.map(sourceOf).join("\n");
}

export const html = (literals: TemplateStringsArray, ...parts: readonly MarkupPart[]): Markup => ({
  source: String.raw({ raw: literals }, ...parts.map(sourceOf)),
});
