import * as z from "zod";
import { TYPE_NAMES } from "../contract/argument-type.ts";
import { typeProblem } from "../contract/contract.ts";
import { DESTINATION_KINDS, EFFECTS } from "../kernel/operation.ts";
import type { DestinationScope } from "../lineage/scope.ts";
import { FACT_TYPES, type FactTypes } from "../policy/facts.ts";
import type { PolicySource } from "../policy/parse.ts";
import { PRESET_NAMES, type PresetName } from "../policy/presets.ts";
import { gatewayTable } from "./gateway.ts";
import { scanTable } from "./scan-table.ts";

const words = z.array(z.string().min(1));
const hosts = z.array(
  z.string().regex(/^[^\s/@]+(\/\d{1,3})?$/, 'write a host such as "*.example.com", with no scheme or path'),
);

const argument = z
  .strictObject({
    type: z.enum([...TYPE_NAMES, "shell"]).describe("What the value must be, on top of the tool's own schema."),
    allowed: z.array(z.union([z.string(), z.number(), z.boolean()])).describe("The only values that pass."),
    pattern: z.string().describe("A regular expression that must match somewhere in the value."),
    min: z.number().describe("The least number that passes."),
    max: z.number().describe("The greatest number that passes."),
    schemes: words.describe("The schemes of a url; http and https unless set."),
    destination: z
      .union([z.boolean(), z.enum(DESTINATION_KINDS)])
      .describe("Whether it says who or what is acted on, or as what kind."),
    max_total: z.number().nonnegative().describe("The most that it may add up to in one session."),
    audit: z.boolean().describe("Keep its value in the audit log."),
  })
  .partial()
  .superRefine(({ type, ...constraints }, context) => {
    const message = typeProblem({ ...constraints, type: type === "shell" ? undefined : type });
    if (message !== undefined) context.addIssue({ code: "custom", message });
  });

const tool = z
  .strictObject({
    effects: z.array(z.enum(EFFECTS)).min(1).describe("What the tool can do. Inferred unless set."),
    args: z.record(z.string(), argument),
    trusted_output: z
      .union([z.boolean(), z.array(z.string().startsWith("/", 'write a field as a path such as "/*/email"'))])
      .describe("Trust all of its output, or the fields that no third party can set."),
    catalogue: z.boolean().describe("Anyone can be listed in its output, so that never vouches for a payment."),
    fetch_only: z.boolean().describe("Its send only retrieves a URL, for which scope.fetch is enough."),
    ask: z.boolean().describe("Ask a person about every call."),
    max_calls: z.int().nonnegative().describe("The most calls of it in one session."),
    may_be_absent: z.boolean().describe("Its name is no misspelling, even where only a similar one is listed."),
    strip_html_comments: z.boolean().describe("Remove HTML comments from its results."),
    strip_code_fences: z.boolean().describe("Remove fenced code blocks from its results."),
    redact_secrets: z.boolean().describe("Redact credentials in its results."),
  })
  .partial();

const toolAddress = z.string().regex(/\/|^\*$/, 'name a tool as "<server>/<tool>"');

const limit = z.strictObject({
  tools: z.array(toolAddress).min(1).describe("The tools that share the limit. * stands for any text."),
  per: z
    .string()
    .regex(/^(subject|destination|tenant|facts\.\w+)$/, 'write "subject", "destination", "tenant" or "facts.NAME"')
    .describe(
      "Whose total it is: each subject's, each destination's, the tenant's, or one for each value of facts.NAME.",
    ),
  window: z
    .string()
    .regex(/^[1-9]\d{0,3}[smhd]$/, 'write a time such as "90s", "15m", "24h" or "7d"')
    .describe("How long a call counts, such as 15m, 24h or 7d."),
  sum: z.string().min(1).optional().describe("The argument to add up. Without it, calls are counted."),
  max: z.number().nonnegative().describe("The most that the total may reach."),
});

const approvals = z
  .strictObject({
    expires_seconds: z
      .int()
      .min(1)
      .max(30 * 86_400)
      .describe("How long a question stays open; 600 unless set, or a day if it goes to a group or a webhook."),
    approvers: z.string().min(1).describe('Who answers where the policy does not say: "caller", or a group.'),
    groups: z
      .record(z.string(), words)
      .describe("The members of groups, for approvers whom no identity provider signs in."),
    console_url: z
      .url({ protocol: /^https?$/ })
      .describe("The console that a webhook links to. A gateway's own unless set."),
    webhook: z
      .strictObject({
        url: z.string().min(1).describe("Where to post. ${NAME} is read from the environment."),
        secret: z
          .string()
          .min(1)
          .describe("The Standard Webhooks secret, whsec_ and base64. ${NAME} is read likewise."),
      })
      .describe("Announces each question, and its answer."),
  })
  .partial();

const mode = z.enum(["enforce", "observe"]).describe("Observe records what would be refused, and refuses nothing.");
const tools = z.record(toolAddress, tool);
const scope = z
  .strictObject({
    paths: words.describe("Folders that may be read and written, relative to this file."),
    extra_paths: words.describe("More such folders, on top of paths or of the default ones."),
    read: words.describe("Folders that may only be read."),
    hosts: hosts.describe("Hosts that may be sent to."),
    fetch: hosts.describe("Hosts that may only be read."),
    emails: words.describe("Addresses that may be sent to."),
    names: words.describe("Repositories, channels and accounts that may be acted on."),
  })
  .partial();

const project = z.strictObject({ mode, scope, tools }).partial();

/** `toolfence.toml`. Every key is optional. */
export const settingsSchema = z
  .strictObject({
    version: z.literal(1, "this Toolfence reads version 1; upgrade it").describe("The version of this format."),
    mode,
    preset: z.enum(PRESET_NAMES).describe("The built-in policy; balanced unless set."),
    policies: words.describe("Cedar files of your own, relative to this file. Globs work."),
    contracts: z
      .enum(["off", "on", "only"])
      .describe("Whether argument types are ignored, enforced, or required of every tool."),
    scope,
    tools,
    projects: z
      .record(
        z.string().regex(/^(?:~|[A-Za-z]:)?[\\/]/, 'name a project by its whole path, such as "~/code/site"'),
        project,
      )
      .describe("Settings for one project, by its folder. Its lists add to those above."),
    limits: z.array(limit).describe("Totals and counts over a time window, across all sessions."),
    facts: z
      .record(z.string().regex(/^[A-Za-z_]\w*$/, "name a fact with letters, digits and _"), z.enum(FACT_TYPES))
      .describe("The facts that the host passes to Cedar, and the type of each."),
    scan: scanTable,
    gateway: gatewayTable,
    audit: z
      .strictObject({
        commands: z
          .boolean()
          .describe("Keep each command and refusal, redacted. Unless set: on, but off in the library and the gateway."),
        retention_days: z.int().min(1).describe("Prune records older than this. Unless set, they are kept."),
        forward: z
          .strictObject({
            endpoint: z.url({ protocol: /^https?$/ }).describe("The collector's URL. One with no path gets /v1/logs."),
            headers: z
              .record(z.string(), z.string())
              .optional()
              .describe("Headers to send to it. ${NAME} is read from the environment."),
          })
          .describe("An OTLP/HTTP logs endpoint that gets a copy of every record."),
      })
      .partial(),
    approvals,
    ledger: z
      .strictObject({
        url: z
          .string()
          .regex(/^postgres(ql)?:\/\//, "expected a postgres:// URL")
          .describe("A PostgreSQL ledger, in place of the local one."),
      })
      .partial(),
  })
  .partial();

export type Settings = z.infer<typeof settingsSchema>;
export type ToolConfig = z.infer<typeof tool>;
export type ProjectSettings = z.infer<typeof project>;
export type WindowLimit = z.infer<typeof limit>;

/** The settings in force, with defaults filled in and paths made absolute. */
export interface Config {
  /** The file that they came from, if any. The lock stands beside it. */
  readonly file: string | undefined;
  /** Set when no file was named, and the user's own was taken. */
  readonly implied?: boolean;
  readonly mode: "enforce" | "observe";
  readonly preset: PresetName;
  readonly contracts: "off" | "on" | "only";
  readonly policies: readonly PolicySource[];
  /** Paths are absolute folders or files. With no `paths`, the default scope applies. */
  readonly scope: DestinationScope & {
    readonly paths?: readonly string[];
    readonly extra_paths?: readonly string[];
    readonly read?: readonly string[];
  };
  readonly tools: Readonly<Record<string, ToolConfig>>;
  readonly limits: readonly WindowLimit[];
  readonly facts: FactTypes;
  readonly approvals: Omit<NonNullable<Settings["approvals"]>, "expires_seconds">;
  readonly questionLifetimeMs: number;
  /** For a question that goes to someone who is not watching: a group, or whoever reads the webhook. */
  readonly remoteQuestionLifetimeMs: number;
  /** With neither a file nor a URL, it is in memory. */
  readonly ledger: { readonly file?: string; readonly url?: string; readonly retentionDays?: number };
  /** Not faults, but worth telling the person. */
  readonly notices: readonly string[];
  /** As written, for the tables that belong to one command. */
  readonly settings: Settings;
  /** Set under an administrator's config: it, and the config that may only tighten it. */
  readonly managed?: { readonly base: Config; readonly own: Config };
}
