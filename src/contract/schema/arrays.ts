import { isArray, type Json } from "../../text/json.ts";
import { type ArgumentFault, fault, within } from "../fault.ts";
import type { Keywords } from "./keywords.ts";
import type { SchemaNode, Validation } from "./node.ts";
import { compileSize, equalityKey } from "./scalars.ts";

const REPEATED = fault("ARG_SCHEMA_MISMATCH", "send each item only once");

function onArrays(
  node: SchemaNode,
  check: (items: readonly Json[], run: Validation) => ArgumentFault | undefined,
): void {
  node.checks.push((value, run) => (isArray(value) ? check(value, run) : undefined));
}

function checkItems(
  items: readonly Json[],
  run: Validation,
  schemaFor: (index: number, item: Json) => SchemaNode | undefined,
): ArgumentFault | undefined {
  for (const [index, item] of items.entries()) {
    const schema = schemaFor(index, item);
    const found = schema && run.apply(schema, item);
    if (found) return within(index, found);
  }
  return undefined;
}

function compileItems(keywords: Keywords, node: SchemaNode): void {
  const oldTuple = isArray(keywords.get("items")) && keywords.compiler.dialect !== "2020-12";
  const leading = keywords.schemas(oldTuple ? "items" : "prefixItems") ?? [];
  const rest = keywords.schema(oldTuple ? "additionalItems" : "items");
  node.itemsJudged = rest ? Infinity : leading.length;
  if (node.itemsJudged > 0) onArrays(node, (items, run) => checkItems(items, run, (index) => leading[index] ?? rest));
}

function compileContains(keywords: Keywords, node: SchemaNode): void {
  const wanted = keywords.schema("contains");
  if (!wanted) return;
  node.contains = wanted;
  const least = keywords.count("minContains") ?? 1;
  const most = keywords.count("maxContains") ?? Infinity;
  onArrays(node, (items, run) => {
    const count = items.filter((item) => run.test(wanted, item)).length;
    if (count >= least && count <= most) return undefined;
    const bound = count < least ? `at least ${least}` : `at most ${most}`;
    return fault("ARG_SCHEMA_MISMATCH", `send ${bound} of the items that the schema's "contains" describes`);
  });
}

export function compileArray(keywords: Keywords, node: SchemaNode): void {
  compileSize(keywords, node, ["Items", "items"], (value) => (isArray(value) ? value.length : undefined));
  compileItems(keywords, node);
  compileContains(keywords, node);
  if (keywords.get("uniqueItems") !== true) return;
  onArrays(node, (items, run) => {
    const seen = new Set<string>();
    const repeat = items.findIndex((item, index) => seen.add(equalityKey(item, run.budget)).size <= index);
    return repeat < 0 ? undefined : within(repeat, REPEATED);
  });
}

/** Must come after every keyword that applies a schema in place. */
export function compileUnevaluatedItems(keywords: Keywords, node: SchemaNode): void {
  const rest = keywords.schema("unevaluatedItems");
  if (!rest) return;
  const ownItems = node.itemsJudged;
  node.itemsJudged = Infinity;
  onArrays(node, (items, run) => {
    const beneath = run.beneath(node, items);
    const judged = beneath.reduce((most, schema) => Math.max(most, schema.itemsJudged), ownItems);
    const wanted = [node, ...beneath].flatMap((schema) => schema.contains ?? []);
    return checkItems(items, run, (index, item) =>
      index < judged || wanted.some((schema) => run.test(schema, item)) ? undefined : rest,
    );
  });
}
