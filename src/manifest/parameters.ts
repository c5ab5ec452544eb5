import { closest } from "fastest-levenshtein";
import { type ArgumentType, TYPE_NAMES, type TypeName } from "../contract/argument-type.ts";
import { typeProblem } from "../contract/contract.ts";
import { type JsonLike, JsonNumber, type JsonObject, toJson } from "../text/json.ts";
import { type ManifestDocument, ManifestFault, type ProjectDocument } from "./format.ts";

/** One of a manifest's arguments, with any custom type resolved. */
export interface ManifestParameter extends ArgumentType {
  readonly name: string;
  readonly type: TypeName;
  readonly description: string | undefined;
  /** Whether a call must give it. */
  readonly required: boolean;
  readonly default: string | undefined;
  readonly clamp: boolean;
  /** Whether the scope file judges it. */
  readonly scoped: boolean;
  readonly destination: boolean | undefined;
  /** The argument's own pattern, where its custom type has another. Both must match. */
  readonly ownPattern: string | undefined;
}

const TARGET_TYPES: readonly TypeName[] = ["scope_target", "hostname", "ip_address", "cidr", "url"];
// ToolClad projects define these two for themselves, and their definitions win.
const REDEFINABLE: readonly string[] = ["hostname", "email"];

export const namesTarget = ({ type }: Pick<ManifestParameter, "type">): boolean => TARGET_TYPES.includes(type);
export const isScopeChecked = (parameter: ManifestParameter): boolean => namesTarget(parameter) || parameter.scoped;
export const isNumeric = ({ type }: Pick<ManifestParameter, "type">): boolean =>
  ["integer", "number", "port"].includes(type);
const builtIn = (name: string): TypeName | undefined => TYPE_NAMES.find((type) => type === name);

function common<T>(custom: readonly T[] | undefined, own: readonly T[] | undefined): readonly T[] | undefined {
  return custom && own ? custom.filter((item) => own.map(String).includes(String(item))) : (custom ?? own);
}

function tightest(pick: typeof Math.min, ...bounds: (number | undefined)[]): number | undefined {
  const given = bounds.filter((bound) => bound !== undefined);
  return given.length > 1 ? pick(...given) : given[0];
}

/** An argument can narrow its custom type, and never widen it. */
function parameterOf(
  name: string,
  written: ManifestDocument["args"][string],
  document: ManifestDocument,
  project: ProjectDocument,
): ManifestParameter {
  const isCustom =
    Object.hasOwn(project.types, written.type) && (!builtIn(written.type) || REDEFINABLE.includes(written.type));
  const custom = isCustom ? project.types[written.type] : undefined;
  const type = builtIn(custom?.base ?? written.type);
  if (!type) {
    const near = closest(written.type, [...TYPE_NAMES, ...Object.keys(project.types)]);
    const problem = custom
      ? "its base in toolclad.toml is not a built-in type"
      : `unknown type; did you mean "${near}"? Custom types are defined in toolclad.toml`;
    throw new ManifestFault(["args", name, "type"], problem);
  }
  const pattern = custom?.pattern ?? written.pattern;
  const bounded = isNumeric({ type });
  const fallback =
    written.default ?? (Object.hasOwn(document.command.defaults, name) ? document.command.defaults[name] : undefined);
  const parameter: ManifestParameter = {
    name,
    type,
    description: written.description,
    required: written.required && fallback === undefined,
    default: fallback?.toString(),
    clamp: written.clamp && bounded,
    scoped: written.scope_check ?? namesTarget({ type: builtIn(written.type) ?? type }),
    destination: written.destination,
    allowed: common(custom?.allowed, written.allowed),
    pattern,
    ownPattern: written.pattern === pattern ? undefined : written.pattern,
    schemes: common(custom?.schemes, written.schemes),
    min: bounded ? tightest(Math.max, custom?.min_float ?? custom?.min, written.min_float ?? written.min) : undefined,
    max: bounded ? tightest(Math.min, custom?.max_float ?? custom?.max, written.max_float ?? written.max) : undefined,
  };
  const problem = typeProblem(parameter) ?? typeProblem({ pattern: parameter.ownPattern });
  if (problem) throw new ManifestFault(["args", name], problem);
  return parameter;
}

export function parametersOf(document: ManifestDocument, project: ProjectDocument): ManifestParameter[] {
  const written = Object.entries(document.args).sort(([, a], [, b]) => a.position - b.position);
  const seen = new Set<string>();
  return written.map(([name, argument]) => {
    // They would share an environment variable.
    const variable = variableName(name);
    if (seen.has(variable)) throw new ManifestFault(["args", name], "another argument has nearly the same name");
    seen.add(variable);
    return parameterOf(name, argument, document, project);
  });
}

export const variableName = (name: string): string => name.toUpperCase().replaceAll("-", "_");

const HINTS: Partial<Record<TypeName, string>> = {
  scope_target: "One host name, IP address or CIDR range.",
  path: "A relative path.",
  credential_file: "A relative path to an existing file.",
  duration: "Seconds, or a time such as 1h30m.",
  msf_options: "KEY VALUE pairs, separated by semicolons.",
};

const LONG_INTEGER = /^-?[1-9]\d{15,}$/;

function schemaOf(parameter: ManifestParameter): JsonLike {
  const { type, description, clamp, min, max, allowed } = parameter;
  const typed = (text: string): JsonLike => {
    if (isNumeric(parameter)) return LONG_INTEGER.test(text) ? new JsonNumber(text) : Number(text);
    return type === "boolean" ? text === "true" : text;
  };
  const jsonType = isNumeric(parameter) || type === "boolean" ? type : "string";
  const sentences = [description, HINTS[type]].filter(Boolean);
  return {
    type: type === "port" ? "integer" : jsonType,
    description: sentences.join(description?.endsWith(".") ? " " : ". ") || undefined,
    format: type === "url" ? "uri" : undefined,
    enum: allowed?.map((choice) => typed(String(choice))),
    pattern: parameter.pattern,
    allOf: parameter.ownPattern === undefined ? undefined : [{ pattern: parameter.ownPattern }],
    minimum: clamp ? undefined : ((min as number | undefined) ?? (type === "port" ? 1 : undefined)),
    maximum: clamp ? undefined : ((max as number | undefined) ?? (type === "port" ? 65535 : undefined)),
    default: parameter.default === undefined ? undefined : typed(parameter.default),
  };
}

export const inputSchemaOf = (parameters: readonly ManifestParameter[]): JsonObject =>
  toJson({
    type: "object",
    properties: new Map(parameters.map((parameter) => [parameter.name, toJson(schemaOf(parameter))])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  }) as JsonObject;
