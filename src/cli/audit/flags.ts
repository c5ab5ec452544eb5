import { type Command, InvalidArgumentError, Option } from "commander";
import type { Config } from "../../config/config.ts";
import { FENCES } from "../../kernel/refusal.ts";
import { DEFAULT_TENANT, type Ledger } from "../../ledger/ledger.ts";
import { Failure } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { withExamples } from "../command.ts";
import { withConfigFlag, withStore } from "../with-store.ts";

export interface AuditFlags {
  readonly config?: string;
  readonly tenant?: string;
  readonly format?: "text" | "json";
}

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 } as const;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** An age, or an ISO date or time, which is in UTC unless it names its zone. */
export function parseTime(text: string): number {
  const [, amount, unit] = /^(\d{1,5})([smhdw])$/.exec(text) ?? [];
  if (unit) return Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const [, day = "", time = "00:00", zone = "Z"] = ISO_TIME.exec(text) ?? [];
  const parsed = Date.parse(`${day}T${time}${zone}`);
  // The parser takes 30 February for a day in March.
  if (day && !Number.isNaN(parsed) && new Date(day).toISOString().startsWith(day)) return parsed;
  throw new InvalidArgumentError("Give an age such as 90m, 12h or 30d, or a date such as 2027-01-31.");
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 99999.");
  return Number(text);
}

export const subcommand = (parent: Command, usage: string, summary: string, example: string): Command =>
  withConfigFlag(withExamples(parent.command(usage).description(summary), `toolfence audit ${example}`));

export const tenantOption = (): Option => new Option("--tenant <name>", "only this tenant (default: all)");

export const withFilters = (command: Command): Command =>
  command
    .addOption(tenantOption())
    .addOption(new Option("--verdict <verdict>", "only calls with this verdict").choices(["allow", "ask", "deny"]))
    .addOption(new Option("--fence <fence>", "only what this fence stopped").choices(FENCES))
    .option("--server <name>", "only this server")
    .option("--tool <name>", "only this tool")
    .option("--subject <name>", "only this person")
    .option("--session <id>", "only this session")
    .option("--text <text>", "only what contains this, in any letter case")
    .option("--since <time>", "an age such as 12h, or an ISO date", parseTime)
    .option("--until <time>", "the end of the period, written like --since", parseTime);

/** Runs `work` with the tenant that was named, or else all that have records. */
export const withTenants = (
  flags: AuditFlags,
  work: (ledger: Ledger, tenants: string[], config: Config) => Promise<void>,
): Promise<void> =>
  withStore({ config: flags.config, tenant: DEFAULT_TENANT }, async (_, { ledger, config }) => {
    const { tenant } = flags;
    const tenants = await ledger.tenants();
    if (tenant !== undefined && tenant !== DEFAULT_TENANT && !tenants.includes(tenant))
      throw new Failure(
        `the ledger at ${ledger.place} has no records of a tenant ${inert(tenant, 100)}; check --tenant`,
      );
    await work(ledger, tenant === undefined ? tenants : [tenant], config);
  });
