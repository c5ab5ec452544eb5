import type { Command } from "commander";
import { type Config, loadConfig } from "../config/config.ts";
import { type Ledger, openLedger } from "../ledger/ledger.ts";
import { LOSS } from "../ledger/loss.ts";
import { DEFAULT_TENANT, type TenantLedger } from "../ledger/tenant.ts";
import { type ConfigFlags, configOption, subcommand } from "./command.ts";
import { log } from "./terminal.ts";

export interface LedgerFlags extends ConfigFlags {
  readonly tenant: string;
}

export const withLedgerOptions = (command: Command): Command =>
  command.addOption(configOption()).option("--tenant <name>", "the tenant, on a gateway's ledger", DEFAULT_TENANT);

/** A subcommand that works on one tenant's ledger. */
export const ledgerSubcommand = (...definition: Parameters<typeof subcommand>): Command =>
  withLedgerOptions(subcommand(...definition));

/** Runs `work` on the configured ledger, and closes it. */
export async function withLedger(
  flags: LedgerFlags,
  work: (store: TenantLedger, more: { ledger: Ledger; config: Config }) => Promise<void>,
): Promise<void> {
  const config = await loadConfig(flags.config);
  const ledger = await openLedger({ ...config.ledger, warn: log });
  try {
    await work(ledger.tenant(flags.tenant), { ledger, config });
  } finally {
    await ledger.close();
  }
}

export async function warnOfLoss({ history }: TenantLedger): Promise<void> {
  if (await history.hasLoss()) log(`${LOSS}, so calls may be missing here; see \`toolfence audit verify\``);
}
