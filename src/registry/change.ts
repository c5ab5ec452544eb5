import { diffArrays } from "diff";
import { canonical, isArray, isObject, type Json } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import { comparable, toolDigest } from "./normal.ts";
import { redacted } from "./redact.ts";

const CONTEXT_WORDS = 4;
const LONGEST_EDIT = 400;
const LONGEST_FIELD = 1200;
const MOST_FIELDS = 12;
// Past this many edits the search is quadratic, and the result unreadable anyway.
const MOST_EDITS = 500;

const wordsOf = (text: string): string[] => text.match(/\s*\S+|\s+/g) ?? [];
// Padding must not push the words that matter out of sight.
const shown = (text: string): string =>
  inert(
    text.replace(/\s{9,}/g, (gap) => ` (${gap.length} blanks) `),
    LONGEST_EDIT,
  );

function marked(words: readonly string[], open: string, close: string): string {
  const text = words.join("");
  const lead = /^ \S/.test(text) ? " " : "";
  return `${lead}${open}${shown(text.slice(lead.length))}${close}`;
}

function context(words: readonly string[], first: boolean, last: boolean): string {
  const head = first ? [] : words.slice(0, CONTEXT_WORDS);
  const tail = last ? [] : words.slice(-CONTEXT_WORDS);
  if (head.length + tail.length >= words.length) return shown(words.join(""));
  return `${shown(head.join(""))}${first ? "" : " "}…${shown(tail.join(""))}`;
}

function wordDiff(before: string, after: string): string {
  const old = wordsOf(before);
  const current = wordsOf(after);
  const parts = diffArrays(old, current, { maxEditLength: MOST_EDITS }) ?? rewritten(old, current);
  return parts
    .map(({ value, added, removed }, index) => {
      if (removed) return marked(value, "[-", "-]");
      return added ? marked(value, "{+", "+}") : context(value, index === 0, index === parts.length - 1);
    })
    .join("");
}

/** Too many edits to tell apart: all that follows the shared beginning counts as replaced. */
function rewritten(old: string[], current: string[]): { value: string[]; added?: true; removed?: true }[] {
  let shared = 0;
  while (shared < old.length && old[shared] === current[shared]) shared++;
  const parts = [
    { value: old.slice(0, shared) },
    { value: old.slice(shared), removed: true as const },
    { value: current.slice(shared), added: true as const },
  ];
  return parts.filter(({ value }) => value.length > 0);
}

const asJson = (json: Json | undefined): string => (json === undefined ? "" : canonical(json));

function asText(json: Json | undefined): string {
  if (json === undefined || typeof json === "string") return json ?? "";
  return isArray(json) && json.every((item) => typeof item === "string") ? json.join(" ") : canonical(json);
}

function* changedFields(before: Json | undefined, after: Json | undefined, path: string): Generator<string> {
  const under = (step: string | number): string => (path === "" ? String(step) : `${path}.${step}`);
  if (isObject(before) && isObject(after)) {
    for (const key of new Set([...before.keys(), ...after.keys()])) {
      yield* changedFields(before.get(key), after.get(key), under(key));
    }
  } else if (isArray(before) && isArray(after) && before.length === after.length && before.some(isObject)) {
    for (const [index, item] of before.entries()) yield* changedFields(item, after[index], under(index));
  } else {
    if (asJson(before) === asJson(after)) return;
    // `["a b"]` and `["a", "b"]` read the same as text.
    const written = asText(before) === asText(after) ? asJson : asText;
    const diff = wordDiff(written(before), written(after));
    yield `${path === "" ? "" : `${inert(path, 200)}: `}${inert(diff, LONGEST_FIELD)}`;
  }
}

/**
 * What differs, field by field and word by word, as `[-gone-]` and `{+new+}`: one line, inert and without secrets.
 * Empty when only formatting differs. It quotes untrusted text, so it is for people and never for a model.
 */
export function describeChange(before: Json, after: Json): string {
  const fields = [...changedFields(comparable(redacted(before)), comparable(redacted(after)), "")];
  if (fields.length === 0) return toolDigest(before) === toolDigest(after) ? "" : "a redacted value changed";
  const more = fields.length - MOST_FIELDS;
  return [...fields.slice(0, MOST_FIELDS), ...(more > 0 ? [`and ${more} more`] : [])].join("; ");
}
