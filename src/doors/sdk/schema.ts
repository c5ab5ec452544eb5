import { Failure } from "../../text/failure.ts";
import { isObject, type JsonObject } from "../../text/json.ts";
import { remembered } from "../../text/lookup.ts";
import { parseJson } from "../../text/parse-json.ts";

export interface SchemaIssue {
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}
export type SchemaVerdict<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

/** A Standard Schema that can export JSON Schema, as those of Zod and ArkType can. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => SchemaVerdict<Output> | Promise<SchemaVerdict<Output>>;
    readonly jsonSchema: { readonly input: (options: { readonly target: "draft-2020-12" }) => object };
  };
}

export interface JsonSchema {
  readonly type: "object";
  readonly [keyword: string]: unknown;
}

export type InputSchema = StandardSchema | JsonSchema;

interface Scalars {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type PropertyTypes<Properties, Needed> = {
  -readonly [Key in keyof Properties & Needed]: TypeOfSchema<Properties[Key]>;
} & {
  -readonly [Key in Exclude<keyof Properties, Needed>]?: TypeOfSchema<Properties[Key]>;
};

type TypeOfSchema<Schema> = Schema extends { enum: readonly (infer Choice)[] }
  ? Choice
  : Schema extends { type: "array"; items: infer Item }
    ? TypeOfSchema<Item>[]
    : Schema extends { type: "object"; properties: infer Properties }
      ? PropertyTypes<Properties, Schema extends { required: readonly (infer Key)[] } ? Key : never>
      : Schema extends { type: infer Name extends keyof Scalars }
        ? Scalars[Name]
        : unknown;

/** The type of the arguments that a schema lets through. */
export type ArgumentsOf<Schema> = Schema extends StandardSchema<infer Output> ? Output : TypeOfSchema<Schema>;

export const isStandard = (schema: object): schema is StandardSchema => "~standard" in schema;

function exported({ "~standard": standard }: StandardSchema, name: string): object {
  if (standard.jsonSchema) return standard.jsonSchema.input({ target: "draft-2020-12" });
  throw new Failure(`the schema of ${name} cannot export JSON Schema; convert it, or upgrade its library`);
}

export const declaredKeys: (schema: StandardSchema) => ReadonlySet<string> = remembered(
  (schema: StandardSchema) => new Set(Object.keys(Reflect.get(exported(schema, "the tool"), "properties") ?? {})),
);

const isBareShape = (schema: { readonly type?: unknown }): boolean =>
  !isStandard(schema) &&
  schema.type !== "object" &&
  Object.values(schema).some((member) => member instanceof Object && isStandard(member));

/** A private copy of a tool's definition, in MCP's shape. */
export function definitionOf(name: string, description: string | undefined, schema: object): JsonObject {
  // The MCP SDK takes a bare shape. Read as a JSON Schema, it would hold no keyword and check nothing.
  if (isBareShape(schema))
    throw new Failure(`the input of ${name} is a bare shape; make it one schema, as with z.object(...)`);
  const inputSchema = isStandard(schema) ? exported(schema, name) : schema;
  const parsed = parseJson(JSON.stringify({ name, description, inputSchema }));
  if (parsed.ok && isObject(parsed.value)) return parsed.value;
  throw new Failure(`the definition of ${name} cannot be read as JSON`);
}
