import { randomBytes } from "node:crypto";
import type { Announcements } from "./api/approvals.ts";
import { tenantsOf } from "./audit/chains.ts";
import { auditStore } from "./audit/store.ts";
import { LedgerClock } from "./clock.ts";
import { HistoryIndexer } from "./history/indexer.ts";
import { HistoryStore } from "./history/store.ts";
import type { Ledger } from "./ledger.ts";
import { LATEST_TIME, LogWriter } from "./log-writer.ts";
import { headFileOf, LOSS, LossDetector } from "./loss.ts";
import { Maintenance, type TenantStores } from "./maintenance.ts";
import type { SqlDriver } from "./sql/driver.ts";
import { announcementStore } from "./stores/announcements.ts";
import { ApprovalStore } from "./stores/approvals.ts";
import { forwardingStore } from "./stores/forwarding.ts";
import { Handoffs } from "./stores/handoffs.ts";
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
  /** Audit records older than this are pruned. Without it they are kept. */
  readonly retentionDays?: number;
  /** Told of what a person should know, such as a loss of records. */
  readonly warn?: (message: string) => void;
}

const MARKS_PER_SESSION = 50_000;

class SqlLedger implements Ledger {
  readonly place: string;
  readonly announcements: Announcements;
  readonly #beforeClose: (() => Promise<void>)[] = [];
  readonly #driver: SqlDriver;
  readonly #clock: LedgerClock;
  readonly #losses: LossDetector;
  readonly #maintenance: Maintenance;
  readonly #marksPerSession: number;
  readonly #warn: (message: string) => void;
  readonly #tenants = new Map<string, TenantStores>();
  #closing: Promise<void> | undefined;

  constructor(driver: SqlDriver, options: LedgerOptions) {
    const { file, url, clock = Date.now, marksPerSession = MARKS_PER_SESSION, retentionDays } = options;
    const { warn = (): void => {} } = options;
    this.place = driver.place;
    this.#driver = driver;
    this.#clock = new LedgerClock(clock);
    this.announcements = announcementStore(driver, this.#clock);
    this.#marksPerSession = marksPerSession;
    this.#warn = warn;
    this.#losses = new LossDetector(url === undefined && file !== undefined ? headFileOf(file) : undefined, () =>
      warn(`${driver.place}: ${LOSS}; see "toolfence audit verify"`),
    );
    this.#maintenance = new Maintenance({
      driver,
      clock: this.#clock,
      inUse: (): Iterable<TenantStores> => this.#tenants.values(),
      all: async (): Promise<TenantStores[]> =>
        (await this.tenants()).map((name) => this.#tenants.get(name) ?? this.#storesOf(name)),
      retentionDays,
      warn,
    });
  }

  tenant(name: string): TenantStores {
    const stores = this.#tenants.get(name) ?? this.#storesOf(name);
    this.#tenants.set(name, stores);
    return stores;
  }

  async tenants(): Promise<string[]> {
    const expected = this.#losses.known().map(({ tenant }) => tenant);
    return [...new Set([...(await tenantsOf(this.#driver)), ...expected])];
  }

  now(): number {
    return this.#clock.now();
  }

  fromWallClock(time: number): number {
    return time + this.#clock.now() - this.#clock.wall();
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
    const [latest] = await this.#driver.all<{ time: number | null }>(`SELECT ${LATEST_TIME} AS time`);
    this.#clock.advanceTo(latest?.time ?? 0);
  }

  beforeClose(stop: () => Promise<void>): void {
    this.#beforeClose.push(stop);
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    await Promise.all(this.#beforeClose.map((stop) => stop()));
    this.#maintenance.stop();
    await Promise.all(Array.from(this.#tenants.values(), ({ spends }) => spends.close()));
    // A process may end before its first round of upkeep. Whatever fails here is left to the next one.
    if (this.#losses.hasWritten && !(await this.#driver.dropIfDeleted?.()))
      await this.#maintenance.removeExpired().catch(() => {});
    await this.#driver.close();
  }

  #storesOf(name: string): TenantStores {
    const writer = new LogWriter(this.#driver, name, this.#clock, this.#losses);
    const lineage = new LineageStore(writer, this.#marksPerSession);
    const spends = new SpendStore(writer, lineage);
    const indexer = new HistoryIndexer(writer, this.#warn);
    const flush = (): Promise<void> => spends.flush();
    return {
      spends,
      revocations: revocationStore(writer),
      approvals: new ApprovalStore(writer),
      handoffs: new Handoffs(writer),
      pins: new PinStore(writer),
      lineage,
      policies: policyStore(writer),
      forwarding: forwardingStore(writer),
      audit: auditStore(writer, flush),
      history: new HistoryStore(writer, indexer, flush),
      indexer,
    };
  }
}

/** Creates or migrates the store. Rejects with a `Failure` that names the cause and the place. */
export async function openLedger(options: LedgerOptions = {}): Promise<Ledger> {
  const { file, url, warn } = options;
  const driver =
    url === undefined
      ? await (await import("./sql/sqlite.ts")).openSqlite(file, warn)
      : await (await import("./sql/postgres.ts")).openPostgres(url);
  const ledger = new SqlLedger(driver, options);
  try {
    await ledger.ping();
  } catch (error) {
    await ledger.close();
    throw error;
  }
  return ledger;
}
