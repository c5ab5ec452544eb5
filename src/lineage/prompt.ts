import { parse as parseHost } from "tldts";
import { repositoryName } from "../effects/commands/repository.ts";
import { linksIn } from "../effects/destinations/links.ts";
import { plainUrl } from "../effects/destinations/normal-form.ts";
import { VERBS, WEAK_VERBS } from "../effects/tools/infer/vocabulary.ts";
import { setOf } from "../text/words.ts";
import { grantKey, webGrant } from "./grants.ts";
import { addressesIn, isShortNumber, possibleKeys } from "./keys.ts";

const QUOTED =
  /(?<![\p{L}\p{N}])(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|`([^`\n]{1,200})`|\u201c([^\u201d\n]{1,200})\u201d|\u2018([^\u2019\n]{1,200})\u2019)(?![\p{L}\p{N}])/gu;
const LONGER_NAME =
  /(?<!\S)[\p{Lu}\d][\p{L}\d-]{0,40}(?:(?:,| of| de| la| van| von| &)? [\p{Lu}\d][\p{L}\d-]{0,40}){1,11}(?=[.,;:!?]?(?:\s|$))/gu;
const OPENS = `"'\`([{<*\u201c\u2018`;
const CLOSES = `"'\`)]}>*\u201d\u2019.,;:!?`;
const REPOSITORY = /^(?:https?:\/\/)?(?:www\.)?github\.com\/([\w.-]+\/[\w.-]+?)(?:\.git)?(?:[/?#]|$)/;
const PATH_START = /^@?(?:~[\\/]|\$HOME\/|\.\.[\\/]|file:\/\/\/|\/[^\s/]|[a-z]:[\\/])/i;
const DO_NOT = String.raw`\b(?:(?:do|must|should) ?n[o'\u2019]?t|never)`;
/** "Don't forget" and "I don't understand" rule nothing out. */
const EXCLUDES = new RegExp(
  String.raw`(?:${DO_NOT}(?! (?:forget|hesitate|understand|know|see)\b)|\b(?:avoid|except|without|but not|(?:stay|keep) (?:out|away)))\b.*`,
  "is",
);
const ACTS =
  "access|contact|delete|e?-?mail|fetch|forward|invite|message|open|pay|post|publish|push|read|send|share|touch|transfer|upload|use|visit";
/** In a list, a comma or an "and" stands between two paths, links or addresses. Elsewhere it ends an order, as a condition does. */
const ORDER_ENDS = String.raw`(?<![/.])\.\s|[!?;]\s|\s[-\u2013\u2014(]+|\s(?:because|before|but|except|if|instead|just|only|other than|then|unless|until|when|without)\s|(?:,|\sand)\s(?!(?:and |or )?\S{0,200}[/@.]\w)`;
/** An order not to do something, with the list that may follow it. One in quotes is only a text, and is matched as that. */
const QUOTED_OR_PROHIBITION = new RegExp(
  String.raw`${QUOTED.source}|${DO_NOT} (?:ever )?(?:${ACTS})\b(?:(?!${ORDER_ENDS}).)*(?:(?<=:)(?:\s*\n[ \t]*(?:[-*]|\d+\.) .*)+)?`,
  "giu",
);

const withoutProhibitions = (prompt: string): string =>
  prompt.replace(QUOTED_OR_PROHIBITION, (found) => (OPENS.includes(found.charAt(0)) ? found : ""));

/** A plain word beside one of these is being used as a name: "the general channel", "user bob". */
const NAMING = setOf("channel user repo repository branch project team group account table bucket named called");
const NEVER_A_NAME = setOf(`a an the this that these those my our your his her their its each every any all some no
  i you he she it we they me him us them who which what where when how if and or but not then also to of in on at
  for from with by as is are was be do does can could would will please hi hey hello thanks new same other`);
const OBJECT_STARTS = setOf("a an the this that these those my our your all each every me us it them if for");

interface PromptWord {
  readonly text: string;
  readonly opensPhrase: boolean;
  readonly opensSentence: boolean;
}

function wordsIn(line: string): PromptWord[] {
  const words: PromptWord[] = [];
  let before = ".";
  for (const token of line.split(/\s+/)) {
    let [start, end] = [0, token.length];
    while (start < end && OPENS.includes(token.charAt(start))) start++;
    while (end > start && CLOSES.includes(token.charAt(end - 1))) end--;
    const text = token.slice(start, end).replace(/['\u2019]s$/, "");
    if (text) words.push({ text, opensPhrase: start > 0 || before !== "", opensSentence: /[.!?:]/.test(before) });
    if (token) before = token.slice(start + text.length);
  }
  return words;
}

/** "Summarize" and "Visit the" open an order, and anyone could take such a word as a name. */
function startsImperative({ text, opensSentence }: PromptWord, next: PromptWord | undefined): boolean {
  const verb = text.toLowerCase();
  const hasObject = next !== undefined && !next.opensPhrase && OBJECT_STARTS.has(next.text);
  return opensSentence && (VERBS.has(verb) || WEAK_VERBS.has(verb) || hasObject);
}

/** A run of capitalised words is one name: "Grand Plaza Hotel" does not vouch for "Plaza". */
function* properNames(words: readonly PromptWord[]): Generator<string> {
  const runs: PromptWord[][] = [];
  let previous: PromptWord | undefined;
  for (const [at, word] of words.entries()) {
    const next = words[at + 1];
    const isLoneVerb = startsImperative(word, next) && (!next || next.opensPhrase || !/^\p{Lu}/u.test(next.text));
    const isProper = /^\p{Lu}/u.test(word.text) && word.text !== "I" && !isLoneVerb;
    if (isProper && previous && !word.opensPhrase) runs.at(-1)?.push(word);
    else if (isProper) runs.push([word]);
    previous = isProper ? word : undefined;
  }
  for (const run of runs) {
    const texts = run.map(({ text }) => text);
    yield texts.join(" ");
    // The first word of a sentence has its capital either way: "Invite Dora".
    if (run[0]?.opensSentence) yield texts.slice(1).join(" ");
  }
}

/** Names that hold numbers or small words, and the parts of a postal address: "12 Rue de Lille, Paris 75007". */
function* longerNames(line: string): Generator<string> {
  for (const [phrase] of line.matchAll(LONGER_NAME)) {
    const parts = phrase.split(", ");
    for (let start = 0; start < parts.length; start++) {
      for (let end = start + 1; end <= parts.length; end++) yield parts.slice(start, end).join(", ");
    }
  }
}

function* namesIn(line: string): Generator<string> {
  const words = wordsIn(line);
  yield* properNames(words);
  yield* longerNames(line);
  for (const [at, { text, opensPhrase }] of words.entries()) {
    const next = words[at + 1];
    const named =
      (!opensPhrase && NAMING.has(words[at - 1]?.text ?? "")) || (next && !next.opensPhrase && NAMING.has(next.text));
    if (named || /[^\p{L}'\u2019]|\p{Ll}\p{Lu}/u.test(text)) yield text;
    if (text.startsWith("git@")) yield repositoryName(text) ?? "";
    if (text.startsWith("@")) yield text.slice(1);
  }
}

/** The same page with or without `www.`, where both names have one owner. */
function withOtherWww(link: string): string {
  const url = plainUrl(link);
  const { domain, subdomain } = parseHost(url?.hostname ?? "", { allowPrivateDomains: true });
  if (!url || !domain || (subdomain !== "" && subdomain !== "www")) return "";
  url.hostname = subdomain ? domain : `www.${domain}`;
  return url.href;
}

function* linksAndTheirNames(prompt: string): Generator<string> {
  for (const link of linksIn(prompt)) {
    yield link;
    yield withOtherWww(link);
    yield REPOSITORY.exec(link)?.[1] ?? repositoryName(link) ?? "";
    // A sentence that ends in a link, with no space before the next one.
    if (/^[^/]+\.[A-Z][a-z]+$/.test(link) && !parseHost(link).isIcann) yield link.slice(0, link.lastIndexOf("."));
  }
}

/** A link vouches for fetching from its host, or from its repository where the host serves many. */
function* fetchKeys(links: readonly string[]): Generator<string> {
  for (const url of links.flatMap((link) => [link, withOtherWww(link)]).map(plainUrl)) {
    const grant = url && webGrant("fetch", url);
    if (grant) yield grantKey(grant);
  }
}

/** The parts of a prompt that ask for something: "all except ~/notes" names a folder, and opens nothing. */
const requestsIn = (prompt: string): string[] =>
  prompt.split(/(?<![/.])\.\s|[!?;,]\s|\n/).map((clause) => clause.replace(EXCLUDES, ""));

/** The paths outside the project that a prompt may name, as written. */
export function* pathsInPrompt(prompt: string): Generator<string> {
  for (const request of requestsIn(withoutProhibitions(prompt))) {
    const quoted = Array.from(request.matchAll(QUOTED), (match) => match.slice(1).join(""));
    // A path in quotes may hold spaces, and the part before one is then not a path of its own.
    const words = wordsIn(
      request
        .replace(QUOTED, (text) => (PATH_START.test(text.slice(1)) ? "" : text))
        .replaceAll("\\ ", "\0")
        .replaceAll("](", "] (")
        .replace(/\/\.\.(?!\/)/g, "/../"),
    );
    for (const text of [...quoted, ...words.map((word) => word.text.replaceAll("\0", " "))])
      if (PATH_START.test(text))
        yield text.replace(/^@|^file:\/\/|(?:[:#]L?\d{1,7}){1,2}$/g, "").replace(/^\$HOME/, "~");
  }
}

/** The keys of all that a prompt names and does not forbid. Ordinary words do not count, since an attacker could register one as a name. */
export function keysInPrompt(typed: string): Set<string> {
  const prompt = withoutProhibitions(typed);
  const values = new Set([...addressesIn(prompt), ...linksAndTheirNames(prompt)]);
  for (const match of prompt.matchAll(QUOTED)) values.add(match.slice(1).join(""));
  for (const line of prompt.split("\n")) for (const name of namesIn(line)) values.add(name);
  const named = [...values].filter((value) => !isShortNumber(value) && !NEVER_A_NAME.has(value.toLowerCase()));
  return new Set([...fetchKeys(requestsIn(prompt).flatMap(linksIn)), ...named.flatMap(possibleKeys)]);
}
