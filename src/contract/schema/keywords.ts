import { isArray, isObject, type Json, JsonNumber, type JsonObject, pointerTo } from "../../text/json.ts";
import { type Decimal, decimal, isWhole } from "../decimal.ts";
import { BadContract } from "../fault.ts";
import type { Pattern } from "../pattern.ts";
import type { SchemaNode } from "./node.ts";

/** With no `$schema`, a schema may use the keywords of either draft, as published tools do. */
export type SchemaDialect = "draft-07" | "2020-12" | "either";

export interface Compiler {
  readonly dialect: SchemaDialect;
  node(schema: Json, pointer: string): SchemaNode;
  resolve(reference: string, from: JsonObject, dynamic: boolean): SchemaNode;
  pattern(source: string): Pattern;
}

const ONLY_IN: Readonly<Record<string, SchemaDialect>> = {
  additionalItems: "draft-07",
  dependencies: "draft-07",
  $dynamicRef: "2020-12",
  dependentRequired: "2020-12",
  dependentSchemas: "2020-12",
  maxContains: "2020-12",
  minContains: "2020-12",
  prefixItems: "2020-12",
  unevaluatedItems: "2020-12",
  unevaluatedProperties: "2020-12",
};

/** Reads the keywords of one schema object, and says where one is malformed. */
export class Keywords {
  readonly compiler: Compiler;
  readonly source: JsonObject;
  readonly pointer: string;

  constructor(compiler: Compiler, source: JsonObject, pointer: string) {
    this.compiler = compiler;
    this.source = source;
    this.pointer = pointer;
  }

  bad(keyword: string, problem: string): never {
    throw new BadContract(`${keyword} at #${this.pointer}: ${problem}`);
  }

  /** Generators write `null` for a keyword that is not set. */
  get(keyword: string): Json | undefined {
    const { dialect } = this.compiler;
    if (dialect !== "either" && (ONLY_IN[keyword] ?? dialect) !== dialect) return undefined;
    return this.source.get(keyword) ?? undefined;
  }

  #as<T extends Json>(keyword: string, is: (value: Json) => value is T, kind: string): T | undefined {
    const value = this.get(keyword);
    return value === undefined || is(value) ? value : this.bad(keyword, `it must be ${kind}`);
  }

  text(keyword: string): string | undefined {
    return this.#as(keyword, (value) => typeof value === "string", "a string");
  }

  list(keyword: string): readonly Json[] | undefined {
    return this.#as(keyword, isArray, "an array");
  }

  entries(keyword: string): JsonObject | undefined {
    const value = this.get(keyword);
    // PHP writes an empty object as an empty list.
    return isArray(value) && value.length === 0 ? new Map() : this.#as(keyword, isObject, "an object");
  }

  number(keyword: string): { readonly text: string; readonly exact: Decimal } | undefined {
    const number = this.#as(keyword, (value) => value instanceof JsonNumber, "a number");
    return number && { text: number.text, exact: decimal(number.text) };
  }

  count(keyword: string): number | undefined {
    const number = this.number(keyword);
    if (number && (number.exact.sign < 0 || !isWhole(number.exact))) this.bad(keyword, "it must be a count");
    return number && Number(number.text);
  }

  names(keyword: string, list: readonly Json[]): string[] {
    return list.map((name) => (typeof name === "string" ? name : this.bad(keyword, "it must list strings")));
  }

  /** The schema that stands at `steps` below this one. */
  child(schema: Json, ...steps: readonly (string | number)[]): SchemaNode {
    return this.compiler.node(schema, steps.reduce<string>(pointerTo, this.pointer));
  }

  schema(keyword: string): SchemaNode | undefined {
    const schema = this.get(keyword);
    return schema === undefined ? undefined : this.child(schema, keyword);
  }

  schemas(keyword: string): SchemaNode[] | undefined {
    return this.list(keyword)?.map((schema, index) => this.child(schema, keyword, index));
  }

  /** Names the keyword in any complaint that `read` makes. */
  at<T>(keyword: string, read: () => T): T {
    try {
      return read();
    } catch (error) {
      if (error instanceof BadContract) this.bad(keyword, error.message);
      throw error;
    }
  }
}
