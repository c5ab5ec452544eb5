import * as z from "zod";
import { EFFECTS } from "../kernel/operation.ts";

const RISK_TIERS = ["info", "low", "medium", "high", "critical"] as const;
const METHODS = ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD"] as const;
const LONGEST_TIMEOUT = 7 * 24 * 3600;
const MOST_OUTPUT = 32 * 1024 * 1024;

const name = z.string().regex(/^[A-Za-z_][\w-]{0,63}$/, "use letters, digits, _ and -, and start with a letter");
const scalar = z.union([z.string(), z.number(), z.boolean()], "expected a string, number or boolean");
const strings = z.array(z.string());
const textByName = z.record(z.string(), z.string());
/** A string is split as its command is; a list is already split. */
const words = z.union([z.string(), strings], "expected a string or a list of strings");

const constraints = {
  allowed: z.array(scalar).optional(),
  pattern: z.string().optional(),
  min: z.number().optional(),
  max: z.number().optional(),
  min_float: z.number().optional(),
  max_float: z.number().optional(),
  schemes: strings.optional(),
};

const sandbox = z.strictObject({
  read: strings.default([]),
  write: strings.default([]),
  hosts: strings.optional(),
  network: z.boolean().default(false),
});

const customType = z.object({ base: z.string(), ...constraints });

export const PROJECT_FORMAT = z.object({
  types: z.record(z.string(), customType).default({}),
  servers: z
    .record(z.string(), z.strictObject({ command: z.string(), args: strings.default([]), env: textByName.default({}) }))
    .default({}),
});

const argument = z.looseObject({
  type: z.string(),
  required: z.boolean().default(false),
  position: z.number().default(0),
  default: scalar.optional(),
  description: z.string().optional(),
  clamp: z.boolean().default(false),
  scope_check: z.boolean().optional(),
  destination: z.boolean().optional(),
  sanitize: strings.optional(),
  ...constraints,
});

const tool = z.looseObject({
  name: z.string().regex(/^[\w.-]{1,128}$/, "use up to 128 letters, digits, _, - and ."),
  version: z.string(),
  description: z.string(),
  binary: z.string().optional(),
  mode: z.string().optional(),
  timeout_seconds: z.number().min(0).max(LONGEST_TIMEOUT).default(60),
  risk_tier: z.enum(RISK_TIERS).default("low"),
  human_approval: z.boolean().default(false),
  dispatch: z.enum(["exec", "callback"]).default("exec"),
  effects: z.array(z.enum(EFFECTS)).min(1).optional(),
  cedar: z.looseObject({ resource: z.string(), action: z.string() }).optional(),
  evidence: z
    .looseObject({
      output_dir: z.string().optional(),
      capture: z.boolean().default(false),
      hash: z.string().optional(),
    })
    .optional(),
});

const command = z.looseObject({
  exec: strings.min(1).optional(),
  template: z.string().optional(),
  executor: z.string().optional(),
  env: textByName.default({}),
  defaults: z.record(z.string(), scalar).default({}),
  mappings: z.record(z.string(), z.record(z.string(), words)).default({}),
  conditionals: z.record(z.string(), z.looseObject({ when: z.string(), template: words })).default({}),
});

const http = z.looseObject({
  method: z.string().toUpperCase().pipe(z.enum(METHODS)),
  url: z.string(),
  headers: textByName.default({}),
  body_template: z.string().optional(),
  success_status: z.array(z.int()).default([]),
  error_status: z.array(z.int()).default([]),
});

const output = z.looseObject({
  format: z.string(),
  parser: z.string().optional(),
  envelope: z.boolean().default(true),
  max_bytes: z.int().min(1).max(MOST_OUTPUT).optional(),
  schema: z.record(z.string(), z.json()).optional(),
});

/** ToolClad ignores unknown keys, so they load here too; `validate` points them out. */
export const MANIFEST_FORMAT = z.looseObject({
  tool,
  args: z.record(name, argument).default({}),
  command: command.prefault({}),
  http: http.optional(),
  mcp: z.looseObject({ server: z.string(), tool: z.string(), field_map: textByName.default({}) }).optional(),
  session: z.record(z.string(), z.unknown()).optional(),
  browser: z.record(z.string(), z.unknown()).optional(),
  output: output.optional(),
  sandbox: sandbox.optional(),
});

/** The same keys, closed. It is used only to find likely misspellings. */
export const KNOWN_KEYS = z.strictObject({
  ...MANIFEST_FORMAT.shape,
  tool: z.strictObject(tool.shape),
  args: z.record(name, z.strictObject(argument.shape)).optional(),
  command: z.strictObject(command.shape).optional(),
  http: z.strictObject(http.shape).optional(),
  output: z.strictObject(output.shape).optional(),
});

export const KNOWN_PROJECT_KEYS = z.looseObject({
  types: z.record(z.string(), z.strictObject({ ...customType.shape, description: z.unknown().optional() })).optional(),
});

export type ManifestDocument = z.output<typeof MANIFEST_FORMAT>;
export type ProjectDocument = z.output<typeof PROJECT_FORMAT>;

/** A fault in a manifest, with the keys that lead to it, from which its line is found. */
export class ManifestFault extends Error {
  readonly path: readonly string[];
  constructor(path: readonly string[], message: string) {
    super(message);
    this.path = path;
  }
}
