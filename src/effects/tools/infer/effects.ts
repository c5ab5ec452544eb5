import { EFFECTS, type Effect } from "../../../kernel/operation.ts";
import { isRemote } from "./destinations.ts";
import type { Parameter } from "./parameters.ts";
import { type Evidence, hint, verbClassesOf } from "./verbs.ts";
import {
  ACCESS_NOUNS,
  CODE_PARAMETER,
  LOCAL_NOUNS,
  LOCAL_SUMMARY,
  MONEY_NOUNS,
  PEOPLE_NOUNS,
  REMOTE_SUMMARY,
  type VerbClass,
} from "./vocabulary.ts";
import { hasAny } from "./words.ts";

export interface Inferred {
  readonly effects: readonly Effect[];
  readonly fetchOnly: boolean;
}

const names = ({ named }: Evidence, ...kinds: readonly string[]): boolean =>
  named.some(({ kind }) => kinds.includes(kind));
const takes = ({ parameters }: Evidence, pattern: RegExp): boolean =>
  parameters.some(({ name, closed }) => !closed && pattern.test(name));

/** In doubt a change is remote, since that is the worse case. */
function isLocal(evidence: Evidence): boolean {
  const { words, summary, parameters } = evidence;
  if (isRemote(parameters) || names(evidence, "email", "account") || REMOTE_SUMMARY.test(summary)) return false;
  const openWorld = hint(evidence, "openWorld");
  // A URL to fetch already explains why a tool says that it reaches the open world.
  if (openWorld === false || (openWorld === true && !names(evidence, "url"))) return !openWorld;
  if (names(evidence, "path")) return true;
  return LOCAL_SUMMARY.test(summary) || (hasAny(words, LOCAL_NOUNS) && !names(evidence, "name"));
}

function effectOf(verbClass: VerbClass, evidence: Evidence): Effect {
  const { words, parameters } = evidence;
  if (verbClass === "read" || verbClass === "pay" || verbClass === "admin") return verbClass;
  if (verbClass === "produce") return names(evidence, "path") || words.includes("download") ? "write" : "read";
  const isSum =
    words[0] === "add" && parameters.length > 1 && parameters.every(({ numeric, name }) => numeric && name.length < 2);
  if (isSum) return "read";
  const object = words.slice(-1);
  const sendsAmount = verbClass === "send" && takes(evidence, /^amount/);
  if (verbClass !== "delete" && (hasAny(object, MONEY_NOUNS) || sendsAmount)) return "pay";
  if (verbClass !== "execute" && (hasAny(words, ACCESS_NOUNS) || hasAny(object, PEOPLE_NOUNS))) return "admin";
  if (verbClass !== "change") return verbClass;
  return isLocal(evidence) ? "write" : "send";
}

export const takesCode = (parameters: readonly Parameter[]): boolean =>
  parameters.some(({ name, closed, keys, description }) => {
    if (closed || keys.length > 1) return false;
    if (CODE_PARAMETER.test(name)) return true;
    if (/^(?:query|statement)$/.test(name)) return /\bsql\b/.test(description) && !/select|read.only/.test(description);
    return /^(?:function|expression)$/.test(name) && /javascript|=>/.test(description);
  });

/** What the arguments give away, whatever the tool is called. */
function effectsOfSchema(evidence: Evidence): Effect[] {
  const effects: Effect[] = takesCode(evidence.parameters) ? ["execute"] : [];
  if (takes(evidence, /^(?:to|recipient|cc|bcc)$/) && takes(evidence, /^(?:body|message|content|html)$/))
    effects.push("send");
  if (
    names(evidence, "path") &&
    takes(evidence, /^(?:output|save|dest|destination|download)_(?:path|file|filename|dir|directory|folder)$/)
  ) {
    effects.push("write");
  }
  return effects;
}

/** `undefined` when nothing in the definition says what the tool does. */
export function inferEffects(evidence: Evidence): Inferred | undefined {
  const classes = verbClassesOf(evidence);
  if (classes.length === 0 && !takesCode(evidence.parameters)) return undefined;
  const found = new Set([...classes.map((verbClass) => effectOf(verbClass, evidence)), ...effectsOfSchema(evidence)]);
  // Removing a user is a deletion too, for which no listing vouches.
  if (classes.includes("delete")) found.add("delete");
  const staysHere = [...found].every((effect) => effect === "read" || effect === "write");
  const connects =
    names(evidence, "host") && (takes(evidence, /^port$/) || /ping|scan|dns/.test(evidence.words.join()));
  const fetchOnly = staysHere && (names(evidence, "url") || connects);
  if (fetchOnly) found.add("send");
  if (found.size > 1) found.delete("read");
  return { effects: EFFECTS.filter((effect) => found.has(effect)), fetchOnly };
}
