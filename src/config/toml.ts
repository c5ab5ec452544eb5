import { closest, distance } from "fastest-levenshtein";
import { type AST, ParseError, parseTOML } from "toml-eslint-parser";
import type * as z from "zod";
import { Failure } from "../text/failure.ts";

type Table = Record<string | number, unknown>;
type Step = string | number;

const stepsOf = ({ keys }: AST.TOMLKey): string[] =>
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
function plainValue(node: AST.TOMLContentNode | AST.TOMLTopLevelTable): unknown {
  if (node.type === "TOMLValue") return node.value;
  return node.type === "TOMLArray" ? node.elements.map(listItem) : fill(Object.create(null), node.body);
}

type KeyPath = readonly PropertyKey[];

function showStep(step: PropertyKey): string {
  if (typeof step === "number") return `[${step}]`;
  return `.${/^[\w-]+$/.test(String(step)) ? String(step) : JSON.stringify(step)}`;
}

const showKey = (path: KeyPath): string => path.map(showStep).join("").slice(1);

/** Each key of a document, with the line that it stands on. */
function* keysIn(nodes: readonly AST.TOMLNode[], parent: KeyPath): Generator<readonly [KeyPath, number]> {
  for (const node of nodes) {
    if (node.type !== "TOMLTable" && node.type !== "TOMLKeyValue") continue;
    const path = node.type === "TOMLTable" ? node.resolvedKey : [...parent, ...stepsOf(node.key)];
    yield [path, node.loc.start.line];
    const holder = node.type === "TOMLTable" ? node : node.value;
    if ("body" in holder) yield* keysIn(holder.body, path);
  }
}

/** Names a character that cannot be seen, since the parser's message would point at a line that looks right. */
function unseenAt(text: string, offset: number): string | undefined {
  const near = text.slice(Math.max(offset - 1, 0), offset + 2);
  if (/\r[^\n]/.test(near)) return "a line ends in a carriage return alone; save it with LF or CRLF";
  const unseen = /[\p{Cf}\p{Zs}]/u.exec(near.replaceAll(" ", ""))?.[0];
  return (
    unseen && `it holds the invisible character U+${unseen.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`
  );
}

function parse(file: string, text: string): { program: AST.TOMLProgram; value: unknown } {
  try {
    const program = parseTOML(text);
    return { program, value: plainValue(program.body[0]) };
  } catch (error) {
    if (!(error instanceof ParseError))
      throw new Failure(`${file}: it nests too deeply, or a value is too long, to read`);
    throw new Failure(
      `${file}:${error.lineNumber}:${error.column + 1}: not valid TOML: ${unseenAt(text, error.index) ?? error.message}`,
    );
  }
}

/** The line of the first key that shares the longest start with `wanted`, which may itself be missing. */
function lineOf(program: AST.TOMLProgram, wanted: KeyPath): number {
  let best = { shared: 0, line: 1 };
  for (const [path, line] of keysIn(program.body[0].body, [])) {
    const differs = wanted.findIndex((step, index) => step !== path[index]);
    const shared = differs < 0 ? wanted.length : differs;
    if (shared > best.shared) best = { shared, line };
  }
  return best.line;
}

/** The keys that a schema knows at a path. */
function knownKeys(schema: z.core.$ZodType | undefined, path: KeyPath): string[] {
  const definition = (schema as z.core.$ZodTypes | undefined)?._zod.def;
  if (!definition) return [];
  if ("innerType" in definition) return knownKeys(definition.innerType, path);
  if (definition.type === "pipe") return knownKeys(definition.in, path);
  if (definition.type === "record") return knownKeys(definition.valueType, path.slice(1));
  if (definition.type === "array") return knownKeys(definition.element, path.slice(1));
  if (definition.type === "union") return definition.options.flatMap((option) => knownKeys(option, path));
  if (definition.type !== "object") return [];
  return path.length === 0
    ? Object.keys(definition.shape)
    : knownKeys(definition.shape[String(path[0])], path.slice(1));
}

function suggestion(word: string, known: readonly string[]): string {
  const near = known.length > 0 ? closest(word.toLowerCase(), known) : "";
  return near && distance(word.toLowerCase(), near) <= Math.max(2, word.length / 2)
    ? `did you mean "${near}"?`
    : `expected one of: ${known.join(", ")}`;
}

function describe(issue: z.core.$ZodIssue, schema: z.ZodType): readonly [KeyPath, string] {
  if (issue.code === "unrecognized_keys") {
    const key = issue.keys[0] ?? "";
    return [[...issue.path, key], `unknown key; ${suggestion(key, knownKeys(schema, issue.path))}`];
  }
  if (issue.code === "invalid_type" && issue.input === undefined) return [issue.path, "it is missing"];
  if (issue.code === "invalid_key") return [issue.path, issue.issues[0]?.message ?? issue.message];
  if (issue.code === "invalid_value" && typeof issue.input === "string") {
    return [issue.path, `unknown value; ${suggestion(issue.input, issue.values.map(String))}`];
  }
  return [issue.path, issue.message.replace(/^Invalid input: /, "")];
}

/** Parses TOML against a schema. A fault is reported with its file, its line and, for a misspelling, the near word. */
export function readToml<T>(file: string, text: string, schema: z.ZodType<T>): T {
  const { program, value } = parse(file, text);
  // The schema would silently skip this key, and lose whatever limit it sets.
  for (const [path, line] of keysIn(program.body[0].body, []))
    if (path.includes("__proto__")) throw new Failure(`${file}:${line}: __proto__ cannot be a key`);
  const parsed = schema.safeParse(value, { reportInput: true, jitless: true });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.slice(0, 10).map((issue) => describe(issue, schema));
  throw new Failure(
    faults.map(([path, reason]) => `${file}:${lineOf(program, path)}: ${showKey(path)}: ${reason}`).join("\n"),
  );
}
