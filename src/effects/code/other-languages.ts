// Perl, Ruby, PHP, Lua and AppleScript have no parser here. What they share is enough to follow simple scripts: strings
// with variables in them, assignments, and calls with or without brackets.
import {
  assignment,
  builtInCall,
  call,
  collection,
  type Expression,
  type Extent,
  type Item,
  member,
  NOTHING,
  name,
  operation,
  sequence,
  text,
  unescaped,
} from "./syntax.ts";

interface Token extends Extent {
  readonly written: string;
}

const TOKEN =
  /(?<comment>(?<!\S)(?:#(?!\{)|\/\/|-- ).*)|\\.|'(?:[^'\\\n]|\\.)*'|(["`])(?:(?!\2)[^\\]|\\[\s\S])*\2|(?:\bqx|%x)[({[/][^)}\]/]*.|[$@%]?[A-Za-z_]\w*|\d+|::|->|[=!<>.+]=+|=[>~]|\|\||&&|\n|\S/g;
const INTERPOLATED = /(#\{[^{}\n]{1,200}\}|\$ENV\{\w+\}|\{?\$[A-Za-z_]\w*\}?)/;
const STARTS_VALUE = /^(?:["'`][\s\S]|\d|[$@%]?[A-Za-z_])/;
const ENDS_STATEMENT = /^(?:[;\n)\]}]|if|unless|or|and|do|then|end)?$/;
const BINARY = /^(?:[-+*/.<>]|[=!<>]=+|=~|\|\||&&)$/;
const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };

export const parseOtherLanguage = (source: string): Expression => new LooseReader(source).statements();

class LooseReader {
  readonly #tokens: Token[] = [];
  #at = 0;

  /** With `within`, all tokens are located there. */
  constructor(source: string, within?: Extent) {
    for (const { 0: written, index, groups } of source.matchAll(TOKEN)) {
      if (!groups?.comment) this.#tokens.push({ from: index, to: index + written.length, ...within, written });
    }
  }

  statements(): Expression {
    return sequence(this.#itemsUntil("").map(({ value }) => value));
  }

  #peek(ahead = 0): string {
    return this.#tokens[this.#at + ahead]?.written ?? "";
  }

  #skip(written: RegExp): boolean {
    const found = written.test(this.#peek());
    if (found) this.#at++;
    return found;
  }

  #itemsUntil(closer: string): Item[] {
    const items: Item[] = [];
    while (this.#peek() !== closer && this.#peek() !== "") {
      if (STARTS_VALUE.test(this.#peek()) || Object.hasOwn(CLOSERS, this.#peek())) items.push(this.#item());
      else this.#at++;
    }
    this.#at++;
    return items;
  }

  #item(): Item {
    const first = this.#expression();
    if (!this.#skip(/^(?:=>|:)$/)) return { value: first };
    return { key: first.type === "name" ? text(first.name) : first, value: this.#expression() };
  }

  #expression(): Expression {
    let left = this.#term();
    for (let operator = this.#peek(); this.#skip(BINARY); operator = this.#peek()) {
      // Lua joins strings with two dots.
      this.#skip(/^\.$/);
      left = operation(operator === "." ? "concat" : operator, [left, this.#term()]);
    }
    if (this.#skip(/^[.+]=$/)) return assignment(left, operation("concat", [left, this.#expression()]));
    return this.#skip(/^=$/) ? assignment(left, this.#expression()) : left;
  }

  #term(): Expression {
    this.#skip(/^(?:my|our|local)$/);
    const token = this.#tokens[this.#at];
    if (!token || ENDS_STATEMENT.test(token.written)) {
      this.#skip(/^\w/);
      return NOTHING;
    }
    this.#at++;
    let value = this.#atom(token);
    const called = (args: Item[]): Expression =>
      call(value, args, { from: token.from, to: this.#tokens[this.#at - 1]?.to ?? token.to });
    for (let last = token.written; ; last = this.#peek(-1)) {
      if (this.#skip(/^\($/)) value = called(this.#itemsUntil(")"));
      else if (this.#peek() === "[" || (this.#peek() === "{" && last.startsWith("$"))) value = this.#subscript(value);
      else if (/^[A-Za-z_]/.test(this.#peek(1)) && this.#isAccessor()) {
        value = member(value, text(this.#peek(1)));
        this.#at += 2;
      } else if (/^[A-Za-z_]/.test(last) && STARTS_VALUE.test(this.#peek()) && !ENDS_STATEMENT.test(this.#peek())) {
        const args = [this.#item()];
        while (this.#skip(/^,$/)) args.push(this.#item());
        return called(args);
      } else return value;
    }
  }

  /** A dot with a space after it joins strings. */
  #isAccessor(): boolean {
    const [dot, next] = this.#tokens.slice(this.#at, this.#at + 2);
    return /^(?:::|->)$/.test(this.#peek()) || (dot?.written === "." && (next?.from ?? 0) <= dot.to);
  }

  #subscript(object: Expression): Expression {
    this.#at++;
    const [{ value: key } = { value: NOTHING }] = this.#itemsUntil(CLOSERS[this.#peek(-1)] ?? "");
    return member(object, key.type === "name" && /^[A-Z_]+$/.test(key.name) ? text(key.name) : key);
  }

  #atom(token: Token): Expression {
    const { written } = token;
    const closer = Object.hasOwn(CLOSERS, written) && CLOSERS[written];
    if (closer) {
      const items = this.#itemsUntil(closer);
      return closer === ")" && items.length === 1 ? sequence(items.map(({ value }) => value)) : collection(items);
    }
    if (written.startsWith("'")) return text(written.slice(1, -1));
    if (written.startsWith('"')) return interpolated(written.slice(1, -1), token);
    const opening = /^(?:`|(?:qx|%x)\W)/.exec(written)?.[0];
    if (opening) return builtInCall("system", [interpolated(written.slice(opening.length, -1), token)], token);
    return /^\d/.test(written) ? text(written) : name(written.replace(/^[$@%]_?ENV$/, "ENV").replace(/^[@%]/, "$"));
  }
}

function interpolated(written: string, token: Token): Expression {
  const { from, to } = token;
  const parts = written.split(INTERPOLATED).map((part, index) => {
    if (index % 2 === 0) return text(unescaped(part));
    return new LooseReader(part.replace(/^#?\{(.*)\}$/, "$1"), { from, to }).statements();
  });
  return operation("concat", parts);
}
