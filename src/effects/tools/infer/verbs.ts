import { type JsonObject, member } from "../../../text/json.ts";
import type { DestinationArgument } from "./destinations.ts";
import type { Parameter } from "./parameters.ts";
import {
  ACTION_PARAMETER,
  ALSO_NOUNS,
  hasAny,
  LOOKED_UP,
  NEVER_A_TOPIC,
  OPEN_UNTIL_RESOLVED,
  singular,
  VERBS,
  type VerbClass,
  WEAK_VERBS,
  wordsOf,
} from "./vocabulary.ts";

const READS_IN_CJK = /^.{0,24}(?:获取|查询|搜索|查找|计算|取得|조회|검색)/;

/** What inference may look at. */
export interface ToolEvidence {
  readonly definition: JsonObject;
  readonly words: readonly string[];
  /** The start of the description. */
  readonly summary: string;
  readonly parameters: readonly Parameter[];
  readonly candidates: readonly DestinationArgument[];
}

export const hint = ({ definition }: ToolEvidence, name: string): unknown =>
  member(definition, "annotations", `${name}Hint`);

const RARELY_A_TOPIC = /^(?:post|push|share|forward|run|transfer|store|clear)$/;

const classOfWord = (word = ""): VerbClass | undefined => VERBS.get(word) ?? WEAK_VERBS.get(word);

/** Whether the last word is a noun, as in `get_tweet`, and not a second verb. In doubt, the description decides. */
function endsInObject(words: readonly string[], summary: string): boolean {
  const verb = words.findIndex((word) => VERBS.has(word));
  const isGetSet = words.slice(verb).join(" ") === "get set";
  if (!ALSO_NOUNS.has(words.at(-1) ?? "") || isGetSet) return false;
  return NEVER_A_TOPIC.has(words[verb] ?? "") || classOfSummary(summary) === "read";
}

/** The first verb decides, but `find_and_delete` and `search_replace` are not reads. */
function classesOfVerbs(words: readonly string[], summary = ""): VerbClass[] {
  const classes: VerbClass[] = [];
  for (const [at, word] of words.entries()) {
    const joined = /^(?:and|or|then)$/.test(words[at - 1] ?? "") && words[at - 2] !== "drag";
    const verbClass = joined ? classOfWord(word) : words[at - 1] === "and" ? undefined : VERBS.get(word);
    const endsRead = at === words.length - 1 && classes[0] === "read" && !endsInObject(words, summary);
    if (verbClass !== undefined && (classes.length === 0 || joined || endsRead)) classes.push(verbClass);
  }
  return classes;
}

function classOfSummary(summary: string): VerbClass | undefined {
  if (READS_IN_CJK.test(summary)) return "read";
  const opening = summary.replace(/^(?:use this(?: tool)? to|this tool|(?:an? )?tool (?:to|that|for))\s+/i, "");
  const [first = "", second = "", third = ""] = wordsOf(opening.slice(0, 60)).map(singular);
  if (/^(?:return|provide|display|give|print)$/.test(first)) return "read";
  return (
    (second === "and" && classOfWord(first) === "read" ? classOfWord(third) : undefined) ??
    classOfWord(first) ??
    VERBS.get(second)
  );
}

function classesOfWords(evidence: ToolEvidence): VerbClass[] {
  const { words, summary } = evidence;
  // A name is resolved by looking it up, but a thread or an incident by closing it.
  if (words.some((word) => /^(?:un)?resolve$/.test(word)) && hasAny(words.slice(-1), OPEN_UNTIL_RESOLVED))
    return ["change"];
  const leading = WEAK_VERBS.get(words[0] ?? "");
  const plain = classesOfVerbs(words, summary);
  // In `post_search_results` the first word is the verb; in `email_search_all` it is not.
  const leads =
    leading !== undefined && words.length > 2 && (!VERBS.has(words[1] ?? "") || RARELY_A_TOPIC.test(words[0] ?? ""));
  if (plain.length > 0) return leads ? [leading, ...plain] : plain;
  const described = classOfSummary(summary);
  if (leading !== undefined && leading !== "read") return [leading];
  // Further into a name, a word like "store" or "build" is a noun unless nothing else says what the tool does.
  const inner = words.map((word) => WEAK_VERBS.get(word)).find((verbClass) => verbClass !== undefined);
  if (inner !== undefined && inner !== "read" && described !== "read" && hint(evidence, "readOnly") !== true)
    return [inner];
  if (hint(evidence, "readOnly") === true) return ["read"];
  const looksUp = hasAny(words.slice(-1), LOOKED_UP) || /(?:thinking|reasoning)$/.test(words.join(""));
  const verbClass = described ?? inner ?? (looksUp ? "read" : classesOfVerbs(wordsOf(summary.slice(0, 50)))[0]);
  return verbClass === undefined ? [] : [verbClass];
}

/** What the name, the description, the annotations and any `action` argument say that a tool does. */
export function verbClassesOf(evidence: ToolEvidence): VerbClass[] {
  const classes = classesOfWords(evidence);
  const changes =
    hint(evidence, "readOnly") === false && (classes.length > 0 || hint(evidence, "destructive") === false);
  if (changes && !classes.some((verbClass) => verbClass !== "read")) classes.push("change");
  if (classes.length === 0) return [];
  const actions = evidence.parameters.filter(({ name, keys }) => keys.length === 1 && ACTION_PARAMETER.test(name));
  return [
    ...classes,
    ...actions.flatMap(({ choices }) => choices.flatMap((choice) => classesOfVerbs(wordsOf(choice)).slice(0, 1))),
  ];
}
