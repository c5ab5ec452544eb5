import { canonical, isArray, isObject, type Json, JsonNumber, type JsonObject, member } from "../../text/json.ts";
import { BadContract, fault, TooComplex } from "../fault.ts";
import { compilePattern, type Pattern } from "../pattern.ts";
import { compileArray, compileUnevaluatedItems } from "./arrays.ts";
import { compileCombinators, compileReferences } from "./combinators.ts";
import { type Compiler, Keywords, type SchemaDialect } from "./keywords.ts";
import { SchemaNode } from "./node.ts";
import { compileObject, compileUnevaluatedProperties } from "./objects.ts";
import { References } from "./references.ts";
import { compileChoices, compileNumber, compileString, compileType } from "./scalars.ts";

const LIMITS = { characters: 2 * 1024 * 1024, schemas: 20_000, patterns: 256, patternSeconds: 1, chain: 200 } as const;

type Step = readonly [compile: (keywords: Keywords, node: SchemaNode) => void, judges?: (value: Json) => boolean];

/** Each group of keywords, with the values that it judges if not all. */
const STEPS: readonly Step[] = [
  [compileType],
  [compileChoices],
  [compileNumber, (value): boolean => value instanceof JsonNumber],
  [compileString, (value): boolean => typeof value === "string"],
  [compileArray, isArray],
  [compileObject, isObject],
  [compileReferences],
  [compileCombinators],
  [compileUnevaluatedItems, isArray],
  [compileUnevaluatedProperties, isObject],
];
const ONLY_REFERENCES: readonly Step[] = [[compileReferences]];

export interface CompiledSchema {
  readonly root: SchemaNode;
  /** The first part that cannot be enforced. Checking a value that meets any such part throws. */
  readonly flaw: BadContract | undefined;
}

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
  #flaw: BadContract | undefined;

  constructor(root: Json) {
    this.dialect = dialectOf(root);
    this.#root = root;
  }

  node(schema: Json, pointer: string): SchemaNode {
    const known = this.#nodes.get(schema);
    if (known) return known.node;
    if (this.#nodes.size >= LIMITS.schemas) throw new TooComplex(`it has over ${LIMITS.schemas} subschemas`);
    const node = new SchemaNode();
    if (!isObject(schema) && typeof schema !== "boolean")
      this.#markFlawed(node, new BadContract(`#${pointer} is not a schema`));
    this.#nodes.set(schema, { node, pointer });
    return node;
  }

  resolve(reference: string, from: JsonObject, dynamic: boolean): SchemaNode {
    try {
      this.#references ??= new References(this.#root);
    } catch (error) {
      // No reference can be followed then, and trying again for each would take quadratic time.
      throw error instanceof BadContract ? new TooComplex(error.message) : error;
    }
    const { schema, pointer } = this.#references.resolve(reference, from, dynamic);
    return this.node(schema, pointer);
  }

  pattern(source: string): Pattern {
    // A short pattern can be slow to compile. Processor time is counted, so that a busy machine changes nothing.
    if (this.#patternSeconds > LIMITS.patternSeconds) throw new TooComplex("the patterns take too long to compile");
    const start = process.cpuUsage();
    let pattern: Pattern;
    try {
      pattern = this.#patterns.get(source) ?? compilePattern(source);
    } finally {
      this.#patternSeconds += process.cpuUsage(start).user / 1e6;
    }
    if (this.#patterns.set(source, pattern).size > LIMITS.patterns) {
      throw new TooComplex(`the schema has over ${LIMITS.patterns} patterns`);
    }
    return pattern;
  }

  compile(): CompiledSchema {
    const root = this.node(this.#root, "");
    // The map grows while it is read, so references need no recursion.
    for (const [schema, { node, pointer }] of this.#nodes) {
      if (schema === false) node.checks.push(() => NOTHING_FITS);
      if (!isObject(schema)) continue;
      const keywords = new Keywords(this, schema, pointer);
      for (const [step, judges] of this.dialect === "draft-07" && schema.has("$ref") ? ONLY_REFERENCES : STEPS) {
        try {
          step(keywords, node);
        } catch (error) {
          if (!(error instanceof BadContract)) throw error;
          this.#markFlawed(node, error, judges);
        }
      }
    }
    const done = new Set<SchemaNode>();
    for (const { node } of this.#nodes.values()) this.#markLoops(node, done, new Set());
    return { root, flaw: this.#flaw };
  }

  #markFlawed(node: SchemaNode, flaw: BadContract, judges?: Step[1]): SchemaNode {
    this.#flaw ??= flaw;
    node.checks.unshift((value) => {
      if (judges?.(value) !== false) throw flaw;
      return undefined;
    });
    return node;
  }

  /** A schema may refer to itself for a part of the value, but never for the same value. */
  #markLoops(node: SchemaNode, done: Set<SchemaNode>, path: Set<SchemaNode>): void {
    if (done.has(node)) return;
    if (path.has(node) || path.size > LIMITS.chain) {
      this.#markFlawed(node, new BadContract(`its references form a loop, or a chain of over ${LIMITS.chain}`));
    } else {
      path.add(node);
      for (const next of node.inPlace) this.#markLoops(next, done, path);
      path.delete(node);
    }
    done.add(node);
  }
}

/** Throws for a schema that is past a limit, or in an unknown dialect. */
export function compileSchema(schema: Json): CompiledSchema {
  if (canonical(schema).length > LIMITS.characters)
    throw new BadContract(`it has over ${LIMITS.characters} characters`);
  return new SchemaCompiler(schema).compile();
}
