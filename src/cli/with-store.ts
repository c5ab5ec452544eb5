import type { Command } from "commander";
import { type Config, loadConfig } from "../config/config.ts";
import { DEFAULT_TENANT, type Ledger, type TenantLedger } from "../ledger/ledger.ts";
import { openLedger } from "../ledger/open.ts";

export interface StoreFlags {
  readonly config?: string;
  readonly tenant: string;
}

export const withStoreFlags = (command: Command): Command =>
  command
    .option("--config <file>", "the config to use (default: your own)")
    .option("--tenant <name>", "the tenant, on a gateway's ledger", DEFAULT_TENANT);

/** Runs `work` on the configured ledger, and closes it. */
export async function withStore(
  flags: StoreFlags,
  work: (store: TenantLedger, more: { ledger: Ledger; config: Config }) => Promise<void>,
): Promise<void> {
  const config = await loadConfig(flags.config);
  const ledger = await openLedger(config.ledger);
  try {
    await work(ledger.tenant(flags.tenant), { ledger, config });
  } finally {
    await ledger.close();
  }
}
