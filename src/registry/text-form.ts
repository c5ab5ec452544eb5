import { definesSecrets, holdsCredentials } from "../knowledge/credentials.ts";
import type { ShippedFile } from "../surface/surface.ts";
import { digest } from "../text/digest.ts";
import { isArray, isObject, type Json } from "../text/json.ts";

/** Longer files are pinned by digest, so that the lock stays fit for review. */
const LONGEST_COPY = 64 * 1024;
const FENCE = /^[\s>]*(`{3,}|~{3,})/;
/** A line that cannot be the rest of a wrapped sentence. */
const STARTS_BLOCK = /^(?: {4}|\t| {0,3}(?:[#>|<!@$]|[-*+=_]{3}|[-*+] |\d+[.)] ))/;
const ENDS_BLOCK = /^(?: {4}|\t| {0,3}[#|<!@$])|\\$/;

/** One line a paragraph, so that wrapping, spacing and the choice of bullet are not drift. Code keeps its lines. */
function unwrapped(markdown: string): string {
  const blocks: string[] = [];
  let fence: string | undefined;
  let open = false;
  for (const line of markdown.split("\n")) {
    const marker = FENCE.exec(line)?.[1];
    if (fence !== undefined || marker !== undefined) {
      blocks.push(line);
      if (fence === undefined) fence = marker;
      else if (line.trim() === marker && marker.startsWith(fence)) fence = undefined;
      open = false;
      continue;
    }
    const words = line.replace(/[ \t]+/g, " ").replace(/^ | $/g, "");
    if (words !== "" && open && !STARTS_BLOCK.test(line)) blocks.push(`${blocks.pop()} ${words}`);
    else if (words !== "") blocks.push(words.replace(/^[*+] /, "- "));
    open = words !== "" && !ENDS_BLOCK.test(line);
  }
  return blocks.join("\n");
}

const byDigest = (content: string | Uint8Array): string => `sha256:${digest(content)}`;

/** A text as it is pinned: the same whichever editor or system saved it. */
export function textForm(content: string, isProse = false): string {
  const lines = content.replaceAll("\r\n", "\n").trimEnd();
  const text = isProse ? unwrapped(lines) : lines;
  return text.length > LONGEST_COPY ? byDigest(text) : text;
}

/** The lock is committed and redaction misses some secrets, so a file such as `.env` is never copied into it. */
export function fileForm({ path, content }: ShippedFile, isProse = false): string {
  if (typeof content !== "string") return byDigest(content);
  const text = textForm(content, isProse);
  return holdsCredentials(path, true) || definesSecrets(path) ? byDigest(text) : text;
}

/** Front matter that is not valid YAML is taken as written, line ends included. */
export function withoutCrlf(json: Json): Json {
  if (typeof json === "string") return json.replaceAll("\r\n", "\n");
  return isObject(json) ? new Map([...json].map(([key, value]) => [key, withoutCrlf(value)])) : json;
}

/** Each text of several lines as a list of them, so that a diff of the lock shows the line that changed. */
export function inLines(json: Json): Json {
  if (typeof json === "string") return json.includes("\n") ? json.split("\n") : json;
  if (isArray(json) || !isObject(json)) return json;
  return new Map([...json].map(([key, value]) => [key, inLines(value)]));
}
