import type { Parser, SyntaxNode } from "@lezer/common";

/** What every language is reduced to: only the forms through which a value can travel. */
export type Expression =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "name"; readonly name: string }
  | { readonly type: "member"; readonly object: Expression; readonly key: Expression }
  | CallExpression
  /** A template, or a chain of one binary operator. */
  | { readonly type: "operation"; readonly operator: string; readonly operands: readonly Expression[] }
  /** A list, a dictionary or an object. As a target, it takes a value apart. */
  | { readonly type: "collection"; readonly items: readonly Item[] }
  | FunctionExpression
  | { readonly type: "class"; readonly members: readonly Item[] }
  | { readonly type: "assignment"; readonly target: Expression; readonly value: Expression; readonly declares: boolean }
  /** Its value is the list of the body's values, as a comprehension's is. */
  | { readonly type: "loop"; readonly target: Expression; readonly over: Expression; readonly body: Expression }
  /** Any of these may run. */
  | { readonly type: "choice"; readonly options: readonly Expression[] }
  /** These run in turn, and the last gives the value. */
  | { readonly type: "sequence"; readonly steps: readonly Expression[] }
  | { readonly type: "return"; readonly value: Expression };

export interface CallExpression {
  readonly type: "call";
  readonly callee: Expression;
  readonly args: readonly Item[];
  readonly start: number;
  readonly end: number;
}

export interface FunctionExpression {
  readonly type: "function";
  readonly parameters: readonly Item[];
  /** Set for a property, which is called by being read. */
  readonly isGetter?: boolean;
  readonly body: Expression;
}

/** An element, an argument or a parameter. */
export interface Item {
  readonly value: Expression;
  readonly key?: Expression | undefined;
  /** Written with `*`, `**` or `...`. */
  readonly spread?: boolean | undefined;
  /** A parameter's default. */
  readonly fallback?: Expression | undefined;
}

export const text = (value: string): Expression => ({ type: "text", text: value });
export const name = (value: string): Expression => ({ type: "name", name: value });
export const sequence = (steps: readonly Expression[]): Expression => ({ type: "sequence", steps });
export const NOTHING: Expression = sequence([]);
export const choice = (options: readonly Expression[]): Expression => ({ type: "choice", options });
export const member = (object: Expression, key: Expression): Expression => ({ type: "member", object, key });
export const collection = (items: readonly Item[]): Expression => ({ type: "collection", items });

export const assignment = (target: Expression, value: Expression, declares = true): Expression => ({
  type: "assignment",
  target,
  value,
  declares,
});

/** Where a parser's node or a token stands. */
export interface Extent {
  readonly from: number;
  readonly to: number;
}

export const call = (callee: Expression, args: readonly Item[], { from, to }: Extent): Expression => ({
  type: "call",
  callee,
  args,
  start: from,
  end: to,
});

/** A call of a function that the analysis knows, whatever the code has bound to its name. */
export const builtInCall = (builtIn: string, args: readonly Expression[], extent: Extent): Expression =>
  call(
    name(`%${builtIn}`),
    args.map((value) => ({ value })),
    extent,
  );

const FOREVER = /^(?:while ?\(? ?(?:[Tt]rue|1)\b|for ?\( ?; ?; ?\))/;
/** Calls that take up memory, disk or processes, and wait for nothing. */
const GROWS =
  "append|extend|push|write|fork|Process|Thread|Worker|start|range|list|str|bytearray|urandom|alloc|Array|fill|repeat";
const USES_UP = new RegExp(String.raw`\b(?:${GROWS})\(|[+*]=`);
const MAY_END_OR_WAIT = new RegExp(
  String.raw`\b(?:break|return|raise|throw|yield|await|assert)\b|(?<=\w)(?<!\b(?:${GROWS}|print|log|len))\(`,
);

/** A loop with a condition. One that never ends and never waits only uses up the machine. */
export function whileLoop(parts: readonly Expression[], written: string, extent: Extent): Expression {
  const body = FOREVER.test(written) ? written.replace(FOREVER, "") : "";
  const isRunaway = USES_UP.test(body) && !MAY_END_OR_WAIT.test(body);
  return choice(isRunaway ? [...parts, builtInCall("runaway", [], extent)] : parts);
}

const COMPARISON = /^(?:[=!]==?|[<>]=?|in|is|not|instanceof)$/;

export function operation(operator: string, operands: readonly Expression[]): Expression {
  if (/^(?:\|\||&&|\?\?|or|and)$/.test(operator)) return choice(operands);
  // The result of a comparison holds nothing of what was compared.
  return COMPARISON.test(operator) ? sequence([...operands, NOTHING]) : { type: "operation", operator, operands };
}

const ESCAPE = /\\(?:x([\da-f]{2})|u\{([\da-f]{1,5})\}|u(?:0000(?=[\da-f]{4}))?([\da-f]{4})|([0-7]{1,3})|(\r?\n|.))/gi;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", "\n": "", "\r\n": "" };

/** The inside of a string literal, as the program sees it. An unknown escape keeps its backslash, as in Python. */
export const unescaped = (written: string): string =>
  written.replace(ESCAPE, (whole, byte?: string, point?: string, unit?: string, octal?: string, other?: string) => {
    if (other !== undefined) return SHORT_ESCAPES[other] ?? (/\w/.test(other) ? whole : other);
    return String.fromCodePoint(Number.parseInt(octal ?? byte ?? point ?? unit ?? "", octal ? 8 : 16));
  });

/** The code needs more work than its size warrants. */
export class TooMuchWork extends Error {}

const PARSE_MICROSECONDS = { base: 1_000_000, perCharacter: 6 } as const;
const STEPS_BETWEEN_CHECKS = 256;

/**
 * Recovering from errors in deep nesting takes a parser quadratic time, so it is given a limit. Processor time is
 * counted, so that a busy machine changes nothing.
 */
export function parseTree(parser: Parser, source: string): SyntaxNode {
  const [parse, start] = [parser.startParse(source), process.cpuUsage()];
  const allowed = PARSE_MICROSECONDS.base + PARSE_MICROSECONDS.perCharacter * source.length;
  for (let steps = 1; ; steps++) {
    const tree = parse.advance();
    if (tree) return tree.topNode;
    if (steps % STEPS_BETWEEN_CHECKS === 0 && process.cpuUsage(start).user > allowed) throw new TooMuchWork();
  }
}

export type Nodes = readonly SyntaxNode[];

const IGNORED = /Comment$|^Type(?:Def|Annotation|ParamList|ArgList)$|^[()[\]{};]$/;

/** A node's children, without brackets, comments and types. */
export function childrenOf(node: SyntaxNode | undefined): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node?.firstChild; child; child = child.nextSibling) {
    if (!IGNORED.test(child.name)) children.push(child);
  }
  return children;
}

/** The stretches between the nodes that are called `separator`. */
export function splitAt(nodes: readonly SyntaxNode[], separator: string): SyntaxNode[][] {
  const groups: SyntaxNode[][] = [[]];
  for (const node of nodes) {
    if (node.name === separator) groups.push([]);
    else groups.at(-1)?.push(node);
  }
  return groups;
}

export const commaSeparated = (nodes: readonly SyntaxNode[]): SyntaxNode[][] =>
  splitAt(nodes, ",").filter((group) => group.length > 0);

/** A string with expressions in it, which stand in the children called `hole`. */
export function template(
  { from, to }: Extent,
  holes: readonly SyntaxNode[],
  literal: (from: number, to: number) => string,
  read: (hole: SyntaxNode) => Expression,
): Expression {
  const parts = holes.flatMap((hole, index) => [text(literal(holes[index - 1]?.to ?? from, hole.from)), read(hole)]);
  return operation("concat", [...parts, text(literal(holes.at(-1)?.to ?? from, to))]);
}
