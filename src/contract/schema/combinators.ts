import { isArray, isObject, type Json } from "../../text/json.ts";
import { type ArgumentFault, BadContract, fault, wrongType } from "../fault.ts";
import type { Keywords } from "./keywords.ts";
import type { SchemaNode, SchemaVisit, Validation } from "./node.ts";

const NO_FORM = fault("ARG_SCHEMA_MISMATCH", "send a value in one of the forms that the schema lists");
const SEVERAL_FORMS = fault("ARG_SCHEMA_MISMATCH", "send a value that fits exactly one of the schema's forms");
const RULED_OUT = fault("ARG_SCHEMA_MISMATCH", "the schema rules this value out");

/** If only one form is for a value of this type, as with "a string or null", its fault is the most useful one. */
function mostSpecificFault(faults: readonly ArgumentFault[]): ArgumentFault {
  const [only, second] = faults.filter((found) => found.code !== "ARG_WRONG_TYPE" || found.field !== undefined);
  if (!only) return faults.length > 0 ? wrongType([...new Set(faults.flatMap(({ types = [] }) => types))]) : NO_FORM;
  return second ? NO_FORM : only;
}

/** For each value, how many of the alternatives validated it. */
function formsByValue(
  forms: readonly (readonly SchemaVisit[])[],
  counts: (visit: SchemaVisit) => boolean,
): Map<Json, number> {
  const tally = new Map<Json, number>();
  for (const visits of forms) {
    for (const value of new Set(visits.filter(counts).map((visit) => visit.value)))
      tally.set(value, (tally.get(value) ?? 0) + 1);
  }
  return tally;
}

/** Any one form suffices, so an object stays closed only if every form that fits closes it. */
function keepOpenForms(forms: readonly (readonly SchemaVisit[])[]): void {
  const closers = formsByValue(forms, ({ holds, closes }) => holds && closes);
  // A form that says nothing of a nested object, such as `{required: ["a"]}`, does not open it.
  const describers = formsByValue(forms, ({ holds }) => holds);
  for (const visit of forms.flat()) if (closers.get(visit.value) !== describers.get(visit.value)) visit.closes = false;
}

function anyOf(forms: readonly SchemaNode[], value: Json, run: Validation): ArgumentFault | undefined {
  const faults: ArgumentFault[] = [];
  const fitting: SchemaVisit[][] = [];
  let flaw: BadContract | undefined;
  for (const form of forms) {
    const start = run.visits.length;
    const found = run.attemptIfSound(form, value);
    if (found instanceof BadContract) flaw = found;
    else if (found) faults.push(found);
    else if (!isObject(value) && !isArray(value)) return undefined;
    else fitting.push(run.since(start));
  }
  if (flaw && fitting.length === 0) throw flaw;
  if (fitting.length > 1) keepOpenForms(fitting);
  return fitting.length > 0 ? undefined : mostSpecificFault(faults);
}

function oneOf(forms: readonly SchemaNode[], value: Json, run: Validation): ArgumentFault | undefined {
  const faults = forms.flatMap((form) => run.attempt(form, value) ?? []);
  const fitting = forms.length - faults.length;
  if (fitting === 1) return undefined;
  return fitting === 0 ? mostSpecificFault(faults) : SEVERAL_FORMS;
}

function applyAlways(node: SchemaNode, schema: SchemaNode): void {
  node.inPlace.push(schema);
  node.checks.push((value, run) => run.apply(schema, value));
}

export function compileReferences(keywords: Keywords, node: SchemaNode): void {
  if (keywords.get("$recursiveRef") !== undefined) keywords.bad("$recursiveRef", "it is not supported");
  for (const keyword of ["$ref", "$dynamicRef"]) {
    const reference = keywords.text(keyword);
    if (reference === undefined) continue;
    const resolve = (): SchemaNode => keywords.compiler.resolve(reference, keywords.source, keyword !== "$ref");
    applyAlways(node, keywords.at(keyword, resolve));
  }
}

function compileCondition(keywords: Keywords, node: SchemaNode): void {
  const condition = keywords.schema("if");
  if (!condition) return;
  const then = keywords.schema("then");
  const otherwise = keywords.schema("else");
  node.inPlace.push(...[condition, then, otherwise].filter((schema) => schema !== undefined));
  node.checks.push((value, run) => {
    const branch = run.test(condition, value) ? then : otherwise;
    return branch && run.apply(branch, value);
  });
}

export function compileCombinators(keywords: Keywords, node: SchemaNode): void {
  for (const schema of keywords.schemas("allOf") ?? []) applyAlways(node, schema);
  for (const [keyword, check] of Object.entries({ anyOf, oneOf })) {
    const forms = keywords.schemas(keyword);
    if (!forms) continue;
    node.inPlace.push(...forms);
    node.checks.push((value, run) => check(forms, value, run));
  }
  compileCondition(keywords, node);
  const excluded = keywords.schema("not");
  if (!excluded) return;
  node.inPlace.push(excluded);
  node.checks.push((value, run) => (run.attempt(excluded, value) ? undefined : RULED_OUT));
}
