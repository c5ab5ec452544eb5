import type { Command } from "commander";
import { type Config, loadConfig } from "../config/config.ts";
import { DEFAULT_TENANT, type Ledger, type TenantLedger } from "../ledger/ledger.ts";
import { openLedger } from "../ledger/open.ts";
import { log, withExamples } from "./command.ts";

export interface StoreFlags {
  readonly config?: string;
  readonly tenant: string;
}

export const withConfigFlag = (command: Command): Command =>
  command.option("--config <file>", "the config to use (default: your own)");

export const withTenantFlag = (command: Command): Command =>
  command.option("--tenant <name>", "the tenant, on a gateway's ledger", DEFAULT_TENANT);

export const withStoreFlags = (command: Command): Command => withTenantFlag(withConfigFlag(command));

type AddSubcommand = (usage: string, summary: string, example: string, isDefault?: boolean) => Command;

/** Gives a function that adds subcommands which work on one tenant's ledger. */
export const storeSubcommands =
  (parent: Command): AddSubcommand =>
  (usage, summary, example, isDefault = false): Command =>
    withExamples(
      withStoreFlags(parent.command(usage, { isDefault }).description(summary)),
      `toolfence ${parent.name()} ${example}`,
    );

/** Runs `work` on the configured ledger, and closes it. */
export async function withStore(
  flags: StoreFlags,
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
