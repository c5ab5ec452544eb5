// The JSON files that configure a scan: Toolward's config, and the baseline.

import { type ParseError, parse } from "jsonc-parser";
import * as z from "zod";
import type { Accepted } from "../scan/baseline.ts";
import { SEVERITIES } from "../scan/rule.ts";
import { positionOf } from "../surface/source.ts";
import { Failure } from "../text/failure.ts";
import { causeOfJsonFault } from "./json-files.ts";
import { readTextFile } from "./read-file.ts";
import { type ScanTable, scanTable } from "./scan-table.ts";

function readJson<T>(file: string, schema: z.ZodType<T>, maxBytes?: number): T {
  const content = readTextFile(file, maxBytes);
  const errors: ParseError[] = [];
  const value: unknown = parse(content, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const { offset } = errors[0];
    const { line, column } = positionOf({ path: file, content }, offset);
    throw new Failure(`${file}:${line}:${column}: ${causeOfJsonFault(content, { offset, message: "not valid JSON" })}`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Failure(`${file}: ${issue?.path.join(".") || "top level"}: ${issue?.message}`);
}

const { allow_hosts, allow_packages, max_file_size_kb, ...sameNames } = scanTable.shape;
const toolwardConfig = z.object({
  ...sameNames,
  allowHosts: allow_hosts,
  allowPackages: allow_packages,
  maxFileSizeKb: max_file_size_kb,
});

export function readToolwardConfig(file: string): ScanTable {
  const { allowHosts, allowPackages, maxFileSizeKb, ...rest } = readJson(file, toolwardConfig);
  return { ...rest, allow_hosts: allowHosts, allow_packages: allowPackages, max_file_size_kb: maxFileSizeKb };
}

/** `baseline` writes it, at about 250 bytes a finding, so it may be far larger than a config. */
const MAX_BASELINE_BYTES = 64 * 1024 * 1024;

const baseline = z.object({
  tool: z.string().optional(),
  /** Absent in a baseline of 0.1.0. */
  fingerprints: z.number().optional(),
  version: z.literal(1, {
    error: ({ input }) =>
      Number(input) > 1 ? "this version of the baseline needs a newer Toolfence" : "expected the number 1",
  }),
  accepted: z.array(
    z.object({
      ruleId: z.string(),
      file: z.string(),
      fingerprint: z.string().optional(),
      severity: z.enum(SEVERITIES).optional().catch(undefined),
      note: z.string().optional().catch(undefined),
    }),
  ),
});

/** Toolward's fingerprints cover its own wording, so its entries are matched by rule and file. */
export function readBaseline(file: string): Accepted[] {
  const { tool, fingerprints, accepted } = readJson(file, baseline, MAX_BASELINE_BYTES);
  if (fingerprints !== undefined) return accepted.map((entry) => ({ ...entry, note: undefined }));
  return tool === "toolfence" ? accepted : accepted.map((entry) => ({ ...entry, fingerprint: undefined }));
}
