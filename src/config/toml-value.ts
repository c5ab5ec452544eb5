import type { AST } from "toml-eslint-parser";

type Table = Record<string | number, unknown>;
type Step = string | number;

export const stepsOf = ({ keys }: AST.TOMLKey): string[] =>
  keys.map((key) => (key.type === "TOMLBare" ? key.name : key.value));

function tableAt(root: Table, steps: readonly Step[]): Table {
  let table = root;
  for (const [index, step] of steps.entries()) {
    table[step] ??= typeof steps[index + 1] === "number" ? [] : Object.create(null);
    table = table[step] as Table;
  }
  return table;
}

function fill(table: Table, nodes: readonly (AST.TOMLTable | AST.TOMLKeyValue)[]): Table {
  for (const node of nodes) {
    if (node.type === "TOMLTable") fill(tableAt(table, node.resolvedKey), node.body);
    else {
      const steps = stepsOf(node.key);
      tableAt(table, steps.slice(0, -1))[steps.at(-1) ?? ""] = plainValue(node.value);
    }
  }
  return table;
}

/** A list of allowed values may hold an id that a number would round. As text it keeps its digits. */
function listItem(node: AST.TOMLContentNode): unknown {
  const digits = node.type === "TOMLValue" && node.kind === "integer" ? String(node.bigint) : undefined;
  const value = plainValue(node);
  return digits === undefined || digits === String(value) ? value : digits;
}

/**
 * Tables have no prototype. The parser's own `getStaticTOMLValue` follows inherited members, so with it
 * `constructor.prototype.mode = "observe"` in any file would set that key on every object in the process.
 */
export function plainValue(node: AST.TOMLContentNode | AST.TOMLTopLevelTable): unknown {
  if (node.type === "TOMLValue") return node.value;
  return node.type === "TOMLArray" ? node.elements.map(listItem) : fill(Object.create(null), node.body);
}
