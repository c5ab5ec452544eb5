import { isSecretValue } from "../../knowledge/secret-values.ts";
import { redactionOf, redactSecrets } from "../../knowledge/secrets.ts";
import { findHiddenText, type HiddenTextKind, removeHiddenText } from "../../text/hidden-text.ts";
import { isArray, isObject, type Json, type JsonObject } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";

/** Hidden text always goes. These take legitimate text too, so a tool's config has to ask for them. */
export interface ContentOptions {
  readonly stripHtmlComments?: boolean;
  readonly stripCodeFences?: boolean;
  readonly redactSecrets?: boolean;
}

type RemovedKind = HiddenTextKind | "html-comment" | "code-fence" | "secret" | "nested";

export interface Cleaned<T extends Json> {
  /** The very value that came in, if nothing was removed. */
  readonly value: T;
  /** How many stretches of each kind went. */
  readonly removed: Readonly<Partial<Record<RemovedKind, number>>>;
}

// Removing one thing can close the gap in another. Honest text settles at once; text built not to is dropped.
const MOST_PASSES = 6;
const DEEPEST_JSON_TEXT = 6;
const WITHHELD = "[removed: text hidden in too many layers]";

// A block that never closes takes the rest of the text, as it does when rendered.
const HTML_COMMENT = /<!(?=--).*?(?:-->|$)/gs;
const CODE_FENCE = /(`{3,}).*?(?:(?<!`)\1`*|(?!.))|^ {0,3}(~{3,}).*?(?:^ {0,3}\2~*|(?!.))/gms;

/** An escaped control character is plain to see and inert, and JSON files hold them for good reasons. */
const hidesMessage = (text: string): boolean =>
  findHiddenText(text).some(({ kind }) => kind !== "control" && kind !== "terminal-escape");

const STARTS_LIKE_JSON = /^\s*[{["]/;
const isDocument = (text: string): boolean => parseJson(text.trim(), { lenient: true }).ok;

/** Whether a text is one JSON document, or one on each line. */
const isJsonText = (text: string): boolean =>
  STARTS_LIKE_JSON.test(text) && (isDocument(text) || text.trim().split("\n").every(isDocument));

/** Passes each string of a JSON text through `change`, decoded. Everything that is not changed keeps its bytes. */
function changeStrings(jsonText: string, change: (value: string) => string): string {
  let kept = "";
  let from = 0;
  let start = jsonText.indexOf('"');
  while (start >= 0) {
    let end = start + 1;
    while (jsonText[end] !== '"') end += jsonText[end] === "\\" ? 2 : 1;
    end++;
    const written = jsonText.slice(start + 1, end - 1);
    const value = written.includes("\\") ? (JSON.parse(`"${written}"`) as string) : written;
    const changed = change(value);
    if (changed !== value) {
      kept += jsonText.slice(from, start) + JSON.stringify(changed);
      from = end;
    }
    start = jsonText.indexOf('"', end);
  }
  return kept + jsonText.slice(from);
}

class Cleaner {
  readonly removed: Partial<Record<RemovedKind, number>> = {};
  readonly #options: ContentOptions;
  readonly #hasOptions: boolean;

  constructor(options: ContentOptions) {
    this.#options = options;
    this.#hasOptions = Boolean(options.stripHtmlComments || options.stripCodeFences || options.redactSecrets);
  }

  json(json: Json): Json {
    if (typeof json === "string") return this.#text(json, 0);
    if (isObject(json)) return this.#object(json);
    if (!isArray(json)) return json;
    const items = json.map((item) => this.json(item));
    return items.every((item, index) => item === json[index]) ? json : items;
  }

  /** Gives what stands in the place of the stretch. */
  #count(kind: RemovedKind): "" {
    this.removed[kind] = (this.removed[kind] ?? 0) + 1;
    return "";
  }

  /** Copies only from the first change on: nearly every object has none. */
  #object(object: JsonObject): JsonObject {
    let cleaned: Map<string, Json> | undefined;
    let [untouched, clashes] = [0, 0];
    object.forEach((value, key) => {
      let name = this.#text(key, 0);
      // A cleaned key must not take the place of another, or cleaning would be a way to overwrite it.
      while (name !== key && (object.has(name) || cleaned?.has(name))) name = `(repeated key ${++clashes})`;
      const item = this.#member(name, this.json(value));
      if (name !== key || item !== value) cleaned ??= new Map([...object].slice(0, untouched));
      if (cleaned) cleaned.set(name, item);
      else untouched++;
    });
    return cleaned ?? object;
  }

  #member(key: string, value: Json): Json {
    if (!this.#options.redactSecrets || typeof value !== "string" || !isSecretValue(key, value)) return value;
    this.#count("secret");
    return redactionOf("secret");
  }

  #text(original: string, depth: number): string {
    let text = original;
    for (let pass = 0; pass < MOST_PASSES && depth <= DEEPEST_JSON_TEXT; pass++) {
      const next = this.#pass(text, depth);
      if (next === text) return text;
      text = next;
    }
    if (original !== WITHHELD) this.#count("nested");
    return WITHHELD;
  }

  #pass(original: string, depth: number): string {
    let text = original;
    if (depth === 0 || hidesMessage(text)) text = removeHiddenText(text, (kind) => this.#count(kind));
    if ((this.#hasOptions || text.includes("\\u")) && isJsonText(text)) {
      text = changeStrings(text, (value) => this.#text(value, depth + 1));
    } else {
      if (this.#options.stripHtmlComments) text = text.replace(HTML_COMMENT, () => this.#count("html-comment"));
      if (this.#options.stripCodeFences) text = text.replace(CODE_FENCE, () => this.#count("code-fence"));
    }
    return this.#options.redactSecrets ? redactSecrets(text, () => this.#count("secret")) : text;
  }
}

/** The content fence: cleans every string and key, and the strings of JSON held in a string. */
export function cleanContent<T extends Json>(
  json: T,
  options: ContentOptions = {},
): Cleaned<T extends string ? string : T> {
  const cleaner = new Cleaner(options);
  return { value: cleaner.json(json) as T extends string ? string : T, removed: cleaner.removed };
}

/** What is removed may have split a secret, so whatever cleaning has changed is masked again. */
export function maskAndClean(
  json: Json,
  mask: (json: Json) => Json,
  options?: ContentOptions,
): Cleaned<Json> & { readonly masked: Json } {
  const masked = mask(json);
  const { value, removed } = cleanContent(masked, options);
  return { masked, value: value === masked ? value : mask(value), removed };
}
