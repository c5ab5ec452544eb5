import { type Json, JsonNumber } from "./json.ts";

export const JSON_LIMITS = { characters: 64 * 1024 * 1024, depth: 128, values: 2_000_000 } as const;

type JsonFaultCode = "syntax" | "duplicate-key" | "lone-surrogate" | "too-large" | "too-deep" | "too-many-values";
interface JsonFault {
  readonly code: JsonFaultCode;
  readonly offset: number;
  /** Never quotes the input. */
  readonly message: string;
}
export type ParsedJson =
  { readonly ok: true; readonly value: Json } | { readonly ok: false; readonly fault: JsonFault };

export interface JsonParseOptions {
  /** For text that carries no authority, such as a result: the last duplicate key wins and half a surrogate pair stays. */
  readonly lenient?: boolean;
}

const REASONS: Readonly<Record<JsonFaultCode, string>> = {
  syntax: "it is not valid JSON",
  "duplicate-key": "an object repeats a key",
  "lone-surrogate": "a string holds half of a surrogate pair",
  "too-large": `it is longer than ${JSON_LIMITS.characters} characters`,
  "too-deep": `it nests deeper than ${JSON_LIMITS.depth} levels`,
  "too-many-values": `it holds more than ${JSON_LIMITS.values} values`,
};

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids exactly these inside a string
const NEEDS_DECODING = /[\\\u0000-\u001f]/;
const LITERALS = [
  ["true", true],
  ["false", false],
  ["null", null],
] as const;

class Stop {
  readonly code: JsonFaultCode;
  constructor(code: JsonFaultCode) {
    this.code = code;
  }
}

class JsonParser {
  offset = 0;
  #values = 0;
  readonly #text: string;
  readonly #strict: boolean;

  constructor(text: string, strict: boolean) {
    this.#text = text;
    this.#strict = strict;
  }

  document(): Json {
    if (this.#text.length > JSON_LIMITS.characters) throw new Stop("too-large");
    const value = this.#value(0);
    if (this.#peek() !== undefined) throw new Stop("syntax");
    return value;
  }

  #peek(): string | undefined {
    for (; ; this.offset++) {
      const next = this.#text[this.offset];
      if (next !== " " && next !== "\n" && next !== "\r" && next !== "\t") return next;
    }
  }

  #takes(token: string): boolean {
    if (this.#peek() !== token) return false;
    this.offset++;
    return true;
  }

  #expect(token: string): void {
    if (!this.#takes(token)) throw new Stop("syntax");
  }

  #value(depth: number): Json {
    if (++this.#values > JSON_LIMITS.values) throw new Stop("too-many-values");
    const next = this.#peek();
    if (next === '"') return this.#string();
    if (next !== "{" && next !== "[") return this.#scalar();
    if (depth === JSON_LIMITS.depth) throw new Stop("too-deep");
    this.offset++;
    return next === "{" ? this.#object(depth + 1) : this.#array(depth + 1);
  }

  #object(depth: number): Json {
    const object = new Map<string, Json>();
    if (this.#takes("}")) return object;
    do {
      if (this.#peek() !== '"') throw new Stop("syntax");
      const key = this.#string();
      if (this.#strict && object.has(key)) throw new Stop("duplicate-key");
      this.#expect(":");
      object.set(key, this.#value(depth));
    } while (this.#takes(","));
    this.#expect("}");
    return object;
  }

  #array(depth: number): Json {
    const array: Json[] = [];
    if (this.#takes("]")) return array;
    do array.push(this.#value(depth));
    while (this.#takes(","));
    this.#expect("]");
    // An array that grew by pushes keeps room for 17, which a message of many short ones would hold on to.
    return array.length < 8 ? array.slice() : array;
  }

  #string(): string {
    const end = this.#closingQuote();
    let text = this.#text.slice(this.offset + 1, end);
    if (NEEDS_DECODING.test(text)) text = JSON.parse(this.#text.slice(this.offset, end + 1)) as string;
    if (this.#strict && !text.isWellFormed()) throw new Stop("lone-surrogate");
    this.offset = end + 1;
    return text;
  }

  #closingQuote(): number {
    for (let end = this.#text.indexOf('"', this.offset + 1); end >= 0; end = this.#text.indexOf('"', end + 1)) {
      let backslashes = 0;
      while (this.#text[end - 1 - backslashes] === "\\") backslashes++;
      if (backslashes % 2 === 0) return end;
    }
    throw new Stop("syntax");
  }

  #scalar(): Json {
    NUMBER.lastIndex = this.offset;
    const digits = NUMBER.exec(this.#text)?.[0];
    if (digits !== undefined) {
      this.offset += digits.length;
      return new JsonNumber(digits);
    }
    const literal = LITERALS.find(([word]) => this.#text.startsWith(word, this.offset));
    if (!literal) throw new Stop("syntax");
    this.offset += literal[0].length;
    return literal[1];
  }
}

/** Parses without loss, and refuses what two parsers could read differently. */
export function parseJson(text: string, { lenient = false }: JsonParseOptions = {}): ParsedJson {
  const parser = new JsonParser(text, !lenient);
  try {
    return { ok: true, value: parser.document() };
  } catch (error) {
    if (!(error instanceof Stop || error instanceof SyntaxError)) throw error;
    const code = error instanceof Stop ? error.code : "syntax";
    return { ok: false, fault: { code, offset: parser.offset, message: REASONS[code] } };
  }
}
