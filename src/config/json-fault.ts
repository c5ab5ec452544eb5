import { positionOf } from "../surface/source.ts";

interface JsonFault {
  readonly offset: number;
  readonly message: string;
}

function causeOf(content: string, { offset, message }: JsonFault): string {
  if (content.trim() === "") return "it is empty";
  if (/^<{7} /m.test(content)) return "it holds an unresolved merge conflict";
  if (content.includes("\0")) return "it is not saved as UTF-8";
  const next = content.slice(offset, offset + 2);
  if (/^\/[/*]/.test(next)) return "it holds a comment, which JSON does not allow";
  const isTrailingComma = /^[\]}]/.test(next) && content.slice(0, offset).trimEnd().endsWith(",");
  return isTrailingComma ? "it holds a comma after the last item, which JSON does not allow" : message;
}

/** Why a file that a person may have edited is not JSON, and where. */
export const describeJsonFault = (content: string, fault: JsonFault): string =>
  `${causeOf(content, fault)} (line ${positionOf({ path: "", content }, fault.offset).line})`;
