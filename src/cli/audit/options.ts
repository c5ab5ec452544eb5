import { type Command, Option } from "commander";
import type { Config } from "../../config/config.ts";
import { FENCES } from "../../kernel/refusal.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { DEFAULT_TENANT } from "../../ledger/tenant.ts";
import { Failure } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { configOption, parseTime, subcommand } from "../command.ts";
import { withLedger } from "../ledger-options.ts";

export interface AuditFlags {
  readonly config?: string;
  readonly tenant?: string;
  readonly format?: "text" | "json";
}

/** A subcommand that works on every tenant, unless one is named. */
export const auditSubcommand = (...definition: Parameters<typeof subcommand>): Command =>
  subcommand(...definition)
    .addOption(configOption())
    .option("--tenant <name>", "only this tenant (default: all)");

export const withFilters = (command: Command): Command =>
  command
    .addOption(new Option("--verdict <verdict>", "only calls with this verdict").choices(["allow", "ask", "deny"]))
    .addOption(new Option("--fence <fence>", "only what this stage of the guard stopped").choices(FENCES))
    .option("--server <name>", "only this server")
    .option("--tool <name>", "only this tool")
    .option("--subject <name>", "only this person")
    .option("--session <id>", "only this session")
    .option("--text <text>", "only what contains this, in any letter case")
    .option("--since <time>", "an age such as 12h, or an ISO date", parseTime)
    .option("--until <time>", "the end of the period, written like --since", parseTime);

type AuditWork<Flags> = (ledger: Ledger, tenants: readonly string[], flags: Flags, config: Config) => Promise<void>;

/** An action that runs `work` with the tenant that was named, or else all that have records. */
export const onTenants =
  <Flags extends AuditFlags>(work: AuditWork<Flags>) =>
  (flags: Flags): Promise<void> =>
    withLedger({ config: flags.config, tenant: DEFAULT_TENANT }, async (_, { ledger, config }) => {
      const { tenant } = flags;
      const tenants = await ledger.tenants();
      if (tenant !== undefined && tenant !== DEFAULT_TENANT && !tenants.includes(tenant))
        throw new Failure(
          `the ledger at ${ledger.place} has no records of a tenant ${inert(tenant, 100)}; check --tenant`,
        );
      await work(ledger, tenant === undefined ? tenants : [tenant], flags, config);
    });
