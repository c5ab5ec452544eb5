import { textsIn } from "../effects/tools/operations.ts";
import { isArray, isObject, type Json, type JsonLike, member, toJson } from "../text/json.ts";
import { parseJson } from "../text/parse-json.ts";
import { addressesIn } from "./keys.ts";

/** Longer text is not parsed as YAML, which is slow, and so vouches for nothing. */
const LONGEST_YAML = 256 * 1024;

/** The documents of an MCP result, or else the output itself. Structure is preferred: text may come from a template. */
function documentsOf(output: Json): readonly Json[] {
  const content = member(output, "content");
  if (!isArray(content) || !content.every((block) => typeof member(block, "type") === "string")) return [output];
  const structured = member(output, "structuredContent");
  if (structured === undefined) return content.map((block) => member(block, "text") ?? null);
  const wrapped = isObject(structured) && structured.size === 1 ? structured.get("result") : undefined;
  return wrapped === undefined ? [structured] : [structured, wrapped];
}

async function structureOf(text: string): Promise<Json | undefined> {
  // Brackets that are not JSON may be Python's, whose escapes YAML misreads: a string could then close itself.
  if (/^\s*[[{]/.test(text)) {
    const parsed = parseJson(text.trim());
    return parsed.ok ? parsed.value : undefined;
  }
  if (text.length > LONGEST_YAML) return undefined;
  // The package is CommonJS, so a bundle gives it only as the default export.
  const { parseDocument, visit } = (await import("yaml")).default;
  try {
    // The parser's own search for a repeated key compares every pair.
    const document = parseDocument(text, {
      schema: "failsafe",
      prettyErrors: false,
      stringKeys: true,
      uniqueKeys: false,
    });
    let sound = document.errors.length === 0;
    visit(document, {
      Map(_, { items }): void {
        sound &&= new Set(items.map(({ key }) => String(key))).size === items.length;
      },
    });
    const value: unknown = sound ? document.toJS() : undefined;
    return typeof value === "object" ? toJson(value as JsonLike) : undefined;
  } catch {
    return undefined;
  }
}

function addTrusted(document: Json, pointers: readonly string[], values: Set<string>): void {
  const patterns = pointers.map((pointer) => pointer.split("/"));
  for (const { text, field } of textsIn(document)) {
    const steps = field.split("/");
    const covers = (pattern: readonly string[]): boolean =>
      pattern.length <= steps.length && pattern.every((step, at) => step === "*" || step === steps[at]);
    if (patterns.some(covers)) values.add(text);
  }
}

/** The whole values in the parts of an output that the config trusts. A link inside a sentence is not one. */
export async function trustedValues(output: Json, trusted: true | readonly string[]): Promise<Set<string>> {
  const values = new Set<string>();
  for (const document of documentsOf(output)) {
    const structure = typeof document === "string" ? await structureOf(document) : document;
    if (structure !== undefined) addTrusted(structure, trusted === true ? [""] : trusted, values);
    else if (trusted === true && typeof document === "string") {
      for (const line of document.split(/\r?\n/)) values.add(line.replace(/^[^:]{1,80}: /, ""));
    }
  }
  if (trusted === true) for (const value of [...values]) for (const address of addressesIn(value)) values.add(address);
  return values;
}
