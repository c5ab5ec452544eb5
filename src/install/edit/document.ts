import { parseDocument, type Syntax, syntaxOf } from "../../discover/syntax/syntax.ts";
import type { Span } from "../../surface/source.ts";
import type { Node } from "../../surface/tree.ts";
import { Failure } from "../../text/failure.ts";

/** The keys that lead from the top of a document to a value. */
export type Keys = readonly string[];

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** Puts `text` in the place of a range. */
export interface Splice extends Range {
  readonly text: string;
}

export const insertion = (at: number, text: string): Splice => ({ start: at, end: at, text });

/** A JSON, TOML or YAML file. It is only ever changed by splices, so all else in it stays as it was. */
export class Document {
  readonly path: string;
  /** Without a byte-order mark. */
  readonly text: string;
  readonly syntax: Syntax;
  readonly root: Node | undefined;
  readonly newline: string;

  /** Throws a `Failure` on text that is not valid. */
  constructor(path: string, text: string) {
    this.path = path;
    this.text = text;
    this.syntax = syntaxOf(path) ?? "json";
    const { root, fault } = parseDocument({ path, content: text }, this.syntax);
    if (fault) throw new Failure(fault);
    this.root = root;
    this.newline = /\r?\n/.exec(text)?.[0] ?? "\n";
  }

  with(splices: readonly Splice[]): Document {
    if (splices.length === 0) return this;
    let text = "";
    let done = 0;
    for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
      if (splice.start < done) throw new Failure("two of its entries share their text");
      text += this.text.slice(done, splice.start) + splice.text;
      done = splice.end;
    }
    return new Document(this.path, text + this.text.slice(done));
  }

  /** Where a key or a value stands, with its quotes. */
  rangeOf({ span: { start, end }, ...rest }: { readonly span: Span }): Range {
    const isText = !("kind" in rest) || rest.kind === "string";
    const quotes = ['"""', "'''", '"', "'"].find(
      (mark) => isText && this.text.startsWith(mark, end) && this.text.endsWith(mark, start),
    );
    return { start: start - (quotes?.length ?? 0), end: end + (quotes?.length ?? 0) };
  }

  textOf(part: { readonly span: Span }): string {
    const { start, end } = this.rangeOf(part);
    return this.text.slice(start, end);
  }

  replacing(part: { readonly span: Span }, text: string): Splice {
    return { ...this.rangeOf(part), text };
  }

  /** Whether a map or a list is written in brackets. */
  isBracketed({ span }: Node): boolean {
    return /[[{]/.test(this.text.charAt(span.start));
  }

  /** The part of its line that comes before an offset. */
  lineBefore(offset: number): string {
    return this.text.slice(this.text.lastIndexOf("\n", offset - 1) + 1, offset);
  }

  lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end - Number(this.text[end - 1] === "\r");
  }

  /** The white space before a new sibling of the element at `offset`: a line break and its indent, or one space. */
  separatorAt(offset: number): string {
    const before = this.lineBefore(offset);
    return before.trim() === "" ? this.newline + before : " ";
  }
}

/**
 * What `uninstall` needs to undo an edit to the byte, by the keys that lead to the edited member: `null` if it was not
 * there before, else how it was written. It holds only names of keys and transports, digests and white space, so no
 * secret. Without it an edit is still undone, but the layout may differ.
 */
export type UndoLog = Map<string, string | null>;

export const undoKey = (...steps: readonly (string | number)[]): string => JSON.stringify(steps);
