import { randomBytes } from "node:crypto";
import { tenantsOf } from "./audit/chains.ts";
import { LedgerClock } from "./clock.ts";
import { LATEST_TIME, LogWriter } from "./log-writer.ts";
import { headFileOf, LOSS, LossDetector } from "./loss.ts";
import { Maintenance } from "./maintenance.ts";
import type { SqlDriver } from "./sql/driver.ts";
import { Announcements } from "./stores/announcements.ts";
import { TenantLedger } from "./tenant.ts";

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

export class Ledger {
  /** The file, or the database's address without its password. */
  readonly place: string;
  readonly announcements: Announcements;
  readonly #beforeClose: (() => Promise<void>)[] = [];
  readonly #driver: SqlDriver;
  readonly #clock: LedgerClock;
  readonly #losses: LossDetector;
  readonly #maintenance: Maintenance;
  readonly #marksPerSession: number | undefined;
  readonly #warn: (message: string) => void;
  readonly #tenants = new Map<string, TenantLedger>();
  #closing: Promise<void> | undefined;

  constructor(driver: SqlDriver, options: LedgerOptions) {
    const { file, url, clock = Date.now, marksPerSession, retentionDays } = options;
    const { warn = (): void => {} } = options;
    this.place = driver.place;
    this.#driver = driver;
    this.#clock = new LedgerClock(clock);
    this.announcements = new Announcements(driver, this.#clock);
    this.#marksPerSession = marksPerSession;
    this.#warn = warn;
    this.#losses = new LossDetector(url === undefined && file !== undefined ? headFileOf(file) : undefined, () =>
      warn(`${driver.place}: ${LOSS}; see \`toolfence audit verify\``),
    );
    this.#maintenance = new Maintenance({
      driver,
      clock: this.#clock,
      announcements: this.announcements,
      inUse: (): Iterable<TenantLedger> => this.#tenants.values(),
      all: async (): Promise<TenantLedger[]> =>
        (await this.tenants()).map((name) => this.#tenants.get(name) ?? this.#storesOf(name)),
      retentionDays,
      warn,
    });
  }

  tenant(name: string): TenantLedger {
    const stores = this.#tenants.get(name) ?? this.#storesOf(name);
    this.#tenants.set(name, stores);
    return stores;
  }

  /** Those that have records, or should have. */
  async tenants(): Promise<string[]> {
    const expected = this.#losses.known().map(({ tenant }) => tenant);
    return [...new Set([...(await tenantsOf(this.#driver)), ...expected])];
  }

  /** Ledger time, in milliseconds since 1970: never less than a time that this process has read from the ledger or given out. */
  now(): number {
    return this.#clock.now();
  }

  /** The ledger time that is as far off as this wall-clock time. The two differ after a clock has jumped ahead and back. */
  fromWallClock(time: number): number {
    return time + this.#clock.now() - this.#clock.wall();
  }

  /** 32 random bytes, the same for every process on this ledger. */
  async secret(name: string): Promise<Buffer> {
    const [row] = await this.#driver.all<{ secret: string }>("SELECT secret FROM secrets WHERE name = $1", [name]);
    if (row) return Buffer.from(row.secret, "hex");
    await this.#driver.run("INSERT INTO secrets VALUES ($1, $2) ON CONFLICT DO NOTHING", [
      name,
      randomBytes(32).toString("hex"),
    ]);
    return this.secret(name);
  }

  /** Rejects unless the store answers. It also catches up with the time of the latest record. */
  async ping(): Promise<void> {
    const [latest] = await this.#driver.all<{ time: number | null }>(`SELECT ${LATEST_TIME} AS time`);
    this.#clock.advanceTo(latest?.time ?? 0);
  }

  /** For background work that needs the ledger until it has stopped. */
  beforeClose(stop: () => Promise<void>): void {
    this.#beforeClose.push(stop);
  }

  /** Writes what is batched, and records calls that are still running as `unknown`. */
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

  #storesOf(name: string): TenantLedger {
    const writer = new LogWriter(this.#driver, name, this.#clock, this.#losses);
    return new TenantLedger(writer, this.#marksPerSession, this.#warn);
  }
}

/** Creates or migrates the store. Rejects with a `Failure` that names the cause and the place. */
export async function openLedger(options: LedgerOptions = {}): Promise<Ledger> {
  const { file, url, warn } = options;
  const driver =
    url === undefined
      ? await (await import("./sql/sqlite.ts")).openSqlite(file, warn)
      : await (await import("./sql/postgres.ts")).openPostgres(url);
  const ledger = new Ledger(driver, options);
  try {
    await ledger.ping();
  } catch (error) {
    await ledger.close();
    throw error;
  }
  return ledger;
}
