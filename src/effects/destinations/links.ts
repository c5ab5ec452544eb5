import { parse as parseHost } from "tldts";
import { setOf } from "../../text/words.ts";

// Every pattern here starts at a boundary or has a bounded prefix, so a search is linear in the text.
const LINK_START =
  /(?<![a-z\d+.-])[a-z][a-z\d+.-]{0,30}:\/\/|(?:https?|mailto):(?=\S)|(?<![\w:/\\])[/\\]{2}(?=[\w-]{1,63}\.\w)/gi;
const LINK_END = /[\s<>"`|()[\]{}]|$/g;
const USER_PART = /[^\s/?#@]{0,2048}@\S{0,2048}/y;
const DOMAIN = /(?<![\p{L}\p{N}-])[\p{L}\p{N}-]{1,63}(?:[.\u3002\uff0e\uff61][\p{L}\p{N}-]{1,63}){1,126}/gu;
const MARKUP_TARGET =
  /\]\(\s{0,64}<?([^\s()<>]+)|^ {0,3}\[[^\]\n]{1,999}\]:\s{0,64}<?([^\s<>]+)|\b(?:src|srcset|href|action|poster|background)\s{0,64}=\s{0,64}(?:"([^"]+)|'([^']+)|([^\s"'<>{]+))|\burl\(\s{0,64}["']?([^()"']+)/gim;
/** What can make a target point at another host without looking like a link: escapes, or a scheme. */
const MAY_LEAVE = /&#|&\w{1,32};|[\\\t\r\n]|^\s*\/\/|^\s*[a-z][a-z\d+.-]*:./i;
const STAYS = /^(?:data:image\/(?:png|gif|jpeg|webp)[;,]|cid:|tel:)/i;

/** Top-level domains that are far more often a file's extension. */
const EXTENSIONS = setOf("md py rs sh pl pm ps cc so ml mk tf am ac in zip mov java cab");
/** Those that are never a member's name, so that a domain under them is a link even in code. */
const NEVER_CODE = setOf("com net org io");

function trimEnd(link: string): string {
  let end = link.length;
  while (end > 0 && ".,;:!?'*~".includes(link.charAt(end - 1))) end--;
  return link.slice(0, end);
}

function endOfLink(text: string, from: number): number {
  LINK_END.lastIndex = from;
  return LINK_END.exec(text)?.index ?? text.length;
}

/** Adds the links that have a scheme, and returns the text without them. */
function takeExplicit(text: string, found: Set<string>): string {
  const starts = [...text.matchAll(LINK_START)];
  let rest = "";
  let taken = 0;
  for (const [index, start] of starts.entries()) {
    const body = start.index + start[0].length;
    if (start.index < taken) {
      // A link inside another, as in a redirect, counts too.
      found.add(trimEnd(text.slice(start.index, Math.min(taken, starts[index + 1]?.index ?? taken))));
      continue;
    }
    USER_PART.lastIndex = body;
    const hasUser = !/^mailto/i.test(start[0]) && USER_PART.test(text);
    rest += `${text.slice(taken, start.index)} `;
    taken = hasUser ? USER_PART.lastIndex : endOfLink(text, body);
    if (taken > body) found.add(trimEnd(text.slice(start.index, taken)));
  }
  return rest + text.slice(taken);
}

/** Whether a chat or mail program would be likely to make a link of a name with dots in it. */
function readsAsLink(domain: string, before: string, after: string, inCode: boolean): boolean {
  const { isIcann, isIp, publicSuffix } = parseHost(domain.normalize("NFKC").replaceAll("\u3002", "."));
  const hasPath = /^(?:[/?]\S|:\d+\/)/.test(after);
  if (isIp || /^www\./i.test(domain)) return hasPath || !isIp;
  if (!isIcann) return false;
  if (hasPath) return true;
  if (after.startsWith("@") || /\w@$/.test(before)) return false;
  if (NEVER_CODE.has(publicSuffix ?? "")) return true;
  if (inCode || after.startsWith("(")) return false;
  return !EXTENSIONS.has(publicSuffix ?? "") || (domain.split(".").length > 2 && !before.endsWith("/"));
}

/** For offsets in rising order: whether each stands between a pair of backtick runs. */
function codeTest(text: string): (offset: number) => boolean {
  const runs = Array.from(text.matchAll(/`+/g), ({ index }) => index);
  let passed = 0;
  return (offset) => {
    while ((runs[passed] ?? text.length) < offset) passed++;
    return passed % 2 === 1 && passed < runs.length;
  };
}

function addBare(text: string, found: Set<string>): void {
  const inCode = codeTest(text);
  let taken = 0;
  for (const { 0: domain, index } of text.matchAll(DOMAIN)) {
    const end = index + domain.length;
    const after = text.slice(end, end + 8);
    if (index < taken || !readsAsLink(domain, text.slice(Math.max(0, index - 2), index), after, inCode(index)))
      continue;
    taken = /^[/?#:]/.test(after) ? endOfLink(text, end) : end;
    found.add(trimEnd(text.slice(index, taken)));
  }
}

/** Everything in a text that a reader's program may fetch or offer to open, as it is written. */
export function linksIn(text: string): string[] {
  if (!/[.:(=\u3002\uff0e\uff61]/.test(text)) return [];
  const found = new Set<string>();
  addBare(takeExplicit(text, found), found);
  for (const match of text.matchAll(MARKUP_TARGET)) {
    const target = match.slice(1).find((group) => group !== undefined) ?? "";
    if (MAY_LEAVE.test(target) && !STAYS.test(target)) found.add(trimEnd(target.replaceAll("&amp;", "&")));
  }
  return [...found];
}
