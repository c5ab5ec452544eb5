import { canonical, isObject, type Json, type JsonObject, member } from "../../text/json.ts";
import { BadContract, fault } from "../fault.ts";
import { compilePattern, type Pattern } from "../pattern.ts";
import { compileArray, compileUnevaluatedItems } from "./arrays.ts";
import { compileCombinators, compileReferences } from "./combinators.ts";
import { type Compiler, Keywords, type SchemaDialect } from "./keywords.ts";
import { SchemaNode } from "./node.ts";
import { compileObject, compileUnevaluatedProperties } from "./objects.ts";
import { References } from "./references.ts";
import { compileChoices, compileNumber, compileString, compileType } from "./scalars.ts";

const LIMITS = { characters: 2 * 1024 * 1024, schemas: 20_000, patterns: 256, patternSeconds: 1, chain: 200 } as const;

const STEPS = [
  compileType,
  compileChoices,
  compileNumber,
  compileString,
  compileArray,
  compileObject,
  compileReferences,
  compileCombinators,
  compileUnevaluatedItems,
  compileUnevaluatedProperties,
];

const NOTHING_FITS = fault("ARG_NOT_ALLOWED", "the schema allows no value here; leave it out");

function dialectOf(root: Json): SchemaDialect {
  const declared = member(root, "$schema") ?? undefined;
  if (declared === undefined) return "either";
  const name = /^https?:\/\/json-schema\.org\/(.*?)\/?schema#?$/.exec(String(declared))?.[1];
  if (name === "draft/2020-12") return "2020-12";
  if (name === "draft-07" || name === "draft-06" || name === "draft-04") return "draft-07";
  if (name === "draft/2019-09" || name === "") return "either";
  throw new BadContract("$schema names a dialect that is not supported; use draft-07 or 2020-12");
}

class SchemaCompiler implements Compiler {
  readonly dialect: SchemaDialect;
  readonly #root: Json;
  readonly #nodes = new Map<Json, { readonly node: SchemaNode; readonly pointer: string }>();
  readonly #patterns = new Map<string, Pattern>();
  #patternSeconds = 0;
  #references: References | undefined;

  constructor(root: Json) {
    this.dialect = dialectOf(root);
    this.#root = root;
  }

  node(schema: Json, pointer: string): SchemaNode {
    const known = this.#nodes.get(schema);
    if (known) return known.node;
    if (!isObject(schema) && typeof schema !== "boolean") throw new BadContract(`#${pointer} is not a schema`);
    if (this.#nodes.size >= LIMITS.schemas) throw new BadContract(`it has over ${LIMITS.schemas} subschemas`);
    const node = new SchemaNode();
    this.#nodes.set(schema, { node, pointer });
    return node;
  }

  resolve(reference: string, from: JsonObject, dynamic: boolean): SchemaNode {
    this.#references ??= new References(this.#root);
    const { schema, pointer } = this.#references.resolve(reference, from, dynamic);
    return this.node(schema, pointer);
  }

  pattern(source: string): Pattern {
    // A short pattern can be slow to compile. Processor time is counted, so that a busy machine changes nothing.
    if (this.#patternSeconds > LIMITS.patternSeconds) throw new BadContract("the patterns take too long to compile");
    const start = process.cpuUsage();
    const pattern = this.#patterns.get(source) ?? compilePattern(source);
    this.#patternSeconds += process.cpuUsage(start).user / 1e6;
    if (this.#patterns.set(source, pattern).size > LIMITS.patterns) {
      throw new BadContract(`the schema has over ${LIMITS.patterns} patterns`);
    }
    return pattern;
  }

  compile(): SchemaNode {
    const root = this.node(this.#root, "");
    // The map grows while it is read, so references need no recursion.
    for (const [schema, { node, pointer }] of this.#nodes) {
      if (schema === false) node.checks.push(() => NOTHING_FITS);
      if (!isObject(schema)) continue;
      const keywords = new Keywords(this, schema, pointer);
      const onlyReference = this.dialect === "draft-07" && schema.has("$ref");
      for (const step of onlyReference ? [compileReferences] : STEPS) step(keywords, node);
    }
    const sound = new Set<SchemaNode>();
    for (const { node } of this.#nodes.values()) refuseLoops(node, sound, 0);
    return root;
  }
}

/** A schema may refer to itself for a part of the value, but never for the same value. */
function refuseLoops(node: SchemaNode, sound: Set<SchemaNode>, depth: number): void {
  if (sound.has(node)) return;
  if (depth > LIMITS.chain) throw new BadContract(`its references form a loop, or a chain of over ${LIMITS.chain}`);
  for (const next of node.inPlace) refuseLoops(next, sound, depth + 1);
  sound.add(node);
}

/** Throws `BadContract` for a schema that cannot be enforced. */
export function compileSchema(schema: Json): SchemaNode {
  if (canonical(schema).length > LIMITS.characters)
    throw new BadContract(`it has over ${LIMITS.characters} characters`);
  return new SchemaCompiler(schema).compile();
}
