import * as z from "zod";
import { SEVERITIES } from "../scan/rule.ts";

const names = z.array(z.string().min(1)).optional();

/** The `[scan]` table of `toolfence.toml`. */
export const scanTable = z.strictObject({
  ignore: names.describe(
    "Globs to leave out. One with a slash starts at the scanned folder; one without matches any name.",
  ),
  allow_hosts: names.describe("Hosts, with their subdomains, that no rule objects to."),
  allow_packages: names.describe("Package names, or their beginnings, that TW201, TW202 and TW204 accept."),
  rules: z
    .record(z.string().regex(/^T[WF]\d{3}$/, "expected a rule's id, such as TW201"), z.enum([...SEVERITIES, "off"]))
    .optional()
    .describe('A severity, or "off", for each rule id.'),
  hosts: z
    .array(
      z.strictObject({
        name: z.string().min(1).describe("The host's name in reports."),
        paths: z.array(z.string().min(1)).describe("The files that it loads."),
      }),
    )
    .optional()
    .describe("More agent hosts for --hosts to read."),
  max_file_size_kb: z.number().positive().optional().describe("A larger file counts as unread; 16384 unless set."),
  baseline: z.string().min(1).optional().describe("The file of accepted findings, relative to this file."),
});

export type ScanTable = z.infer<typeof scanTable>;
