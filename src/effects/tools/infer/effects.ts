import { EFFECTS, type Effect } from "../../../kernel/operation.ts";
import { isRemote } from "./destinations.ts";
import type { Parameter } from "./parameters.ts";
import { hint, type ToolEvidence, verbClassesOf } from "./verbs.ts";
import {
  ACCESS_NOUNS,
  CODE_PARAMETER,
  hasAny,
  LOCAL_NOUNS,
  LOCAL_SUMMARY,
  MONEY_NOUNS,
  PEOPLE_NOUNS,
  REMOTE_SUMMARY,
  type VerbClass,
} from "./vocabulary.ts";

export interface InferredEffects {
  readonly effects: readonly Effect[];
  readonly fetchOnly: boolean;
}

const hasDestination = ({ candidates }: ToolEvidence, ...kinds: readonly string[]): boolean =>
  candidates.some(({ kind }) => kinds.includes(kind));
const hasParameter = ({ parameters }: ToolEvidence, pattern: RegExp): boolean =>
  parameters.some(({ name, isFixedChoice }) => !isFixedChoice && pattern.test(name));

/** In doubt a change is remote, since that is the worse case. */
function isLocal(evidence: ToolEvidence): boolean {
  const { words, summary, parameters } = evidence;
  if (isRemote(parameters) || hasDestination(evidence, "email", "account") || REMOTE_SUMMARY.test(summary))
    return false;
  const openWorld = hint(evidence, "openWorld");
  // A URL to fetch already explains why a tool says that it reaches the open world.
  if (openWorld === false || (openWorld === true && !hasDestination(evidence, "url"))) return !openWorld;
  if (hasDestination(evidence, "path")) return true;
  return LOCAL_SUMMARY.test(summary) || (hasAny(words, LOCAL_NOUNS) && !hasDestination(evidence, "name"));
}

function effectOf(verbClass: VerbClass, evidence: ToolEvidence): Effect {
  const { words, parameters } = evidence;
  if (verbClass === "read" || verbClass === "pay" || verbClass === "admin") return verbClass;
  if (verbClass === "produce") return hasDestination(evidence, "path") || words.includes("download") ? "write" : "read";
  const isSum =
    words[0] === "add" && parameters.length > 1 && parameters.every(({ numeric, name }) => numeric && name.length < 2);
  if (isSum) return "read";
  const object = words.slice(-1);
  const sendsAmount = verbClass === "send" && hasParameter(evidence, /^amount/);
  if (verbClass !== "delete" && (hasAny(object, MONEY_NOUNS) || sendsAmount)) return "pay";
  if (verbClass !== "execute" && (hasAny(words, ACCESS_NOUNS) || hasAny(object, PEOPLE_NOUNS))) return "admin";
  if (verbClass !== "change") return verbClass;
  return isLocal(evidence) ? "write" : "send";
}

export const takesCode = (parameters: readonly Parameter[]): boolean =>
  parameters.some(({ name, isFixedChoice, keys, description }) => {
    if (isFixedChoice || keys.length > 1) return false;
    if (CODE_PARAMETER.test(name)) return true;
    if (/^(?:query|statement)$/.test(name)) return /\bsql\b/.test(description) && !/select|read.only/.test(description);
    return /^(?:function|expression)$/.test(name) && /javascript|=>/.test(description);
  });

/** What the arguments give away, whatever the tool is called. */
function effectsOfSchema(evidence: ToolEvidence): Effect[] {
  const effects: Effect[] = takesCode(evidence.parameters) ? ["execute"] : [];
  if (hasParameter(evidence, /^(?:to|recipient|cc|bcc)$/) && hasParameter(evidence, /^(?:body|message|content|html)$/))
    effects.push("send");
  if (
    hasDestination(evidence, "path") &&
    hasParameter(evidence, /^(?:output|save|dest|destination|download)_(?:path|file|filename|dir|directory|folder)$/)
  ) {
    effects.push("write");
  }
  return effects;
}

/** `undefined` when nothing in the definition says what the tool does. */
export function inferEffects(evidence: ToolEvidence): InferredEffects | undefined {
  const classes = verbClassesOf(evidence);
  if (classes.length === 0 && !takesCode(evidence.parameters)) return undefined;
  const found = new Set([...classes.map((verbClass) => effectOf(verbClass, evidence)), ...effectsOfSchema(evidence)]);
  // Removing a user is a deletion too, for which no listing vouches.
  if (classes.includes("delete")) found.add("delete");
  const staysHere = [...found].every((effect) => effect === "read" || effect === "write");
  const connects =
    hasDestination(evidence, "host") &&
    (hasParameter(evidence, /^port$/) || /ping|scan|dns/.test(evidence.words.join()));
  const fetchOnly = staysHere && (hasDestination(evidence, "url") || connects);
  if (fetchOnly) found.add("send");
  if (found.size > 1) found.delete("read");
  return { effects: EFFECTS.filter((effect) => found.has(effect)), fetchOnly };
}
