import * as z from "zod";
import { SEVERITIES } from "../scan/rule.ts";

const names = z.array(z.string().min(1)).optional();

/** The `[scan]` table of `toolfence.toml`. */
export const scanTable = z.strictObject({
  ignore: names,
  allow_hosts: names,
  allow_packages: names,
  rules: z
    .record(z.string().regex(/^T[WF]\d{3}$/, "expected a rule's id, such as TW201"), z.enum([...SEVERITIES, "off"]))
    .optional(),
  hosts: z.array(z.strictObject({ name: z.string().min(1), paths: z.array(z.string().min(1)) })).optional(),
  max_file_size_kb: z.number().positive().optional(),
  baseline: z.string().min(1).optional(),
});

export type ScanTable = z.infer<typeof scanTable>;
