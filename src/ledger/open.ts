import { randomBytes } from "node:crypto";
import { tenantsOf } from "./audit/chains.ts";
import { auditStore } from "./audit/store.ts";
import { LedgerClock } from "./clock.ts";
import type { Ledger, TenantLedger } from "./ledger.ts";
import { LogWriter } from "./log-writer.ts";
import type { SqlDriver } from "./sql/driver.ts";
import { ApprovalStore } from "./stores/approvals.ts";
import { forwardingStore } from "./stores/forwarding.ts";
import { LineageStore } from "./stores/lineage.ts";
import { PinStore } from "./stores/pins.ts";
import { policyStore } from "./stores/policies.ts";
import { revocationStore } from "./stores/revocations.ts";
import { SpendStore } from "./stores/spends.ts";

/** With neither `file` nor `url`, the ledger is in memory. */
export interface LedgerOptions {
  readonly file?: string;
  /** A PostgreSQL URL. It wins over `file`. */
  readonly url?: string;
  /** The wall clock. */
  readonly clock?: () => number;
  /** Lineage marks kept of each type for each session. */
  readonly marksPerSession?: number;
}

const MARKS_PER_SESSION = 50_000;
const CLEANUP_EVERY_MS = 60_000;
/** Expired marks are found by a scan, and do no harm meanwhile. */
const CLEANUPS_PER_SCAN = 30;

interface Stores extends TenantLedger {
  readonly spends: SpendStore;
  readonly approvals: ApprovalStore;
  readonly lineage: LineageStore;
}

class SqlLedger implements Ledger {
  readonly place: string;
  readonly #driver: SqlDriver;
  readonly #clock: LedgerClock;
  readonly #marksPerSession: number;
  readonly #tenants = new Map<string, Stores>();
  readonly #cleanupTimer: NodeJS.Timeout;
  #cleanups = 0;
  #closing: Promise<void> | undefined;

  constructor(driver: SqlDriver, clock: LedgerClock, marksPerSession: number) {
    this.place = driver.place;
    this.#driver = driver;
    this.#clock = clock;
    this.#marksPerSession = marksPerSession;
    // A fault here also reaches the next call, which reports it.
    this.#cleanupTimer = setInterval(() => this.#removeExpired().catch(() => {}), CLEANUP_EVERY_MS).unref();
  }

  tenant(name: string): TenantLedger {
    const known = this.#tenants.get(name);
    if (known) return known;
    const writer = new LogWriter(this.#driver, name, this.#clock);
    const lineage = new LineageStore(writer, this.#marksPerSession);
    const spends = new SpendStore(writer, lineage);
    const stores = {
      spends,
      revocations: revocationStore(writer),
      approvals: new ApprovalStore(writer),
      pins: new PinStore(writer),
      lineage,
      policies: policyStore(writer),
      forwarding: forwardingStore(writer),
      audit: auditStore(writer, () => spends.flush()),
    };
    this.#tenants.set(name, stores);
    return stores;
  }

  tenants(): Promise<string[]> {
    return tenantsOf(this.#driver);
  }

  now(): number {
    return this.#clock.now();
  }

  async secret(name: string): Promise<Buffer> {
    const [row] = await this.#driver.all<{ secret: string }>("SELECT secret FROM secrets WHERE name = $1", [name]);
    if (row) return Buffer.from(row.secret, "hex");
    await this.#driver.run("INSERT INTO secrets VALUES ($1, $2) ON CONFLICT DO NOTHING", [
      name,
      randomBytes(32).toString("hex"),
    ]);
    return this.secret(name);
  }

  /** Also catches up with the time of the latest record. */
  async ping(): Promise<void> {
    const [latest] = await this.#driver.all<{ at: number }>("SELECT at FROM records ORDER BY place DESC LIMIT 1");
    if (latest) this.#clock.advanceTo(latest.at);
  }

  close(): Promise<void> {
    clearInterval(this.#cleanupTimer);
    this.#closing ??= Promise.all(Array.from(this.#tenants.values(), ({ spends }) => spends.close())).then(() =>
      this.#driver.close(),
    );
    return this.#closing;
  }

  async #removeExpired(): Promise<void> {
    const scan = this.#cleanups++ % CLEANUPS_PER_SCAN === 0;
    for (const { spends, approvals, lineage } of this.#tenants.values()) {
      await spends.flush();
      await spends.inFlight.endAbandoned();
      await approvals.removeExpired();
      if (scan) await lineage.eraseExpired();
    }
  }
}

/** Creates or migrates the store. Rejects with a `Failure` that names the cause and the place. */
export async function openLedger(options: LedgerOptions = {}): Promise<Ledger> {
  const { file, url, clock = Date.now, marksPerSession = MARKS_PER_SESSION } = options;
  const driver =
    url === undefined
      ? await (await import("./sql/sqlite.ts")).openSqlite(file)
      : await (await import("./sql/postgres.ts")).openPostgres(url);
  const ledger = new SqlLedger(driver, new LedgerClock(clock), marksPerSession);
  try {
    await ledger.ping();
  } catch (error) {
    await ledger.close();
    throw error;
  }
  return ledger;
}
