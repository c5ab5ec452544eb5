/**
 * The attribute paths under `context` that a policy reads. Cedar is given only those arguments, since a large one
 * costs it tens of milliseconds, and a decision can be reused whenever they repeat.
 */
export type Reads = readonly AttributeRead[];
export interface AttributeRead {
  readonly path: readonly string[];
  /** `has` looks at no value. */
  readonly presenceOnly: boolean;
  /** Set if it is compared with a decimal. */
  readonly asDecimal?: boolean;
}

type SyntaxNode = Readonly<Record<string, unknown>>;
interface AttributeAccess {
  readonly left: SyntaxNode;
  readonly attr: string | readonly string[];
}

const isNode = (value: unknown): value is SyntaxNode => typeof value === "object" && value !== null;

/** Whether any node of a policy's syntax tree passes `test`. */
export const someNode = (tree: unknown, test: (node: SyntaxNode) => boolean): boolean =>
  isNode(tree) && (test(tree) || Object.values(tree).some((child) => someNode(child, test)));

function pathOf(node: SyntaxNode): string[] | undefined {
  if (node.Var === "context") return [];
  const access = (node["."] ?? node.has) as AttributeAccess | undefined;
  return access?.left && pathOf(access.left)?.concat(access.attr);
}

const isDecimal = (node: unknown): boolean =>
  isNode(node) && ("decimal" in node || (Array.isArray(node.Set) && node.Set.some(isDecimal)));

export function readsOf(tree: unknown, asDecimal = false): AttributeRead[] {
  if (!isNode(tree)) return [];
  const path = pathOf(tree);
  if (path) return [{ path, presenceOnly: "has" in tree, asDecimal }];
  const operands = Object.values(tree);
  const hasDecimal = operands.some(isDecimal);
  return operands.flatMap((operand) => readsOf(operand, hasDecimal));
}

/** What is read beneath one attribute. An empty path means all of it. */
export const readsUnder = (reads: Reads, attribute: string): AttributeRead[] =>
  reads.flatMap((read) => {
    if (read.path.length === 0) return read.presenceOnly ? [] : [read];
    return read.path[0] === attribute ? [{ ...read, path: read.path.slice(1) }] : [];
  });
