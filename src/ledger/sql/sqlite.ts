import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, messageOf } from "../../text/failure.ts";
import { LedgerUnavailable, type Parameters, type SqlDialect, type SqlDriver, type Transaction } from "./driver.ts";
import { Mutex } from "./mutex.ts";
import { migrate } from "./schema.ts";
import { type Database, loadEngine, type OpenDatabase, RESULT, resultOf, type Statement } from "./sqlite-engine.ts";

const LOCK_TIMEOUT_MS = 5000;
const DAMAGED = "the file is damaged or is not a ledger; restore it, or move it aside to start a new one";
const CAUSES: Readonly<Record<number, string>> = {
  [RESULT.busy]: "another process keeps it locked",
  [RESULT.locked]: "another process keeps it locked",
  [RESULT.readOnly]: "it is read-only",
  [RESULT.io]: "the disk refused a read or a write, and may be full",
  [RESULT.full]: "the disk is full",
  [RESULT.corrupt]: DAMAGED,
  [RESULT.foreign]: DAMAGED,
};

const dialect: SqlDialect = {
  serialKey: "INTEGER PRIMARY KEY",
  clustered: "WITHOUT ROWID",
  items: (parameter) => `json_each(${parameter})`,
};

/** One open database. Its callers take mutex. */
class Connection implements Transaction {
  readonly database: Database;
  readonly #prepared = new Map<string, { statement: Statement; order: number[] }>();
  /** A statement is found by its text, and new text must be hashed first. */
  readonly #ignoring = new Map<string, string>();

  constructor(database: Database) {
    this.database = database;
  }

  #execute<T>(text: string, parameters: Parameters, use: (statement: Statement, values: Parameters) => T): T {
    let prepared = this.#prepared.get(text);
    if (!prepared) {
      const order = Array.from(text.matchAll(/\$(\d+)/g), (found) => Number(found[1]) - 1);
      prepared = { statement: this.database.prepare(text.replace(/\$\d+/g, "?")), order };
      this.#prepared.set(text, prepared);
    }
    return use(
      prepared.statement,
      prepared.order.map((index) => parameters[index] ?? null),
    );
  }

  async all<Row>(text: string, parameters: Parameters = []): Promise<Row[]> {
    return this.#execute(text, parameters, (statement, values) => statement.all(...values) as Row[]);
  }

  async run(text: string, parameters: Parameters = []): Promise<number> {
    return this.#execute(text, parameters, (statement, values) => Number(statement.run(...values).changes));
  }

  async tryInsert(text: string, parameters: Parameters): Promise<boolean> {
    const ignoring = this.#ignoring.get(text) ?? text.replace("INSERT", "INSERT OR IGNORE");
    this.#ignoring.set(text, ignoring);
    return (await this.run(ignoring, parameters)) === 1;
  }

  /** A transaction already holds the only write lock. */
  async lock(): Promise<void> {}

  async transaction<T>(work: (sql: Transaction) => Promise<T>, durable = false): Promise<T> {
    try {
      this.database.exec(durable ? "PRAGMA synchronous = FULL; BEGIN IMMEDIATE" : "BEGIN IMMEDIATE");
      try {
        const result = await work(this);
        this.database.exec("COMMIT");
        return result;
      } catch (error) {
        quietly(() => this.database.exec("ROLLBACK"));
        throw error;
      }
    } finally {
      if (durable) this.database.exec("PRAGMA synchronous = NORMAL");
    }
  }
}

/** For cleaning up after a fault, which is the thing to report. */
function quietly(action: () => unknown): void {
  try {
    action();
  } catch {}
}

class SqliteDriver implements SqlDriver {
  readonly place: string;
  readonly dialect = dialect;
  readonly chain = "local";
  readonly #engine: OpenDatabase;
  readonly #file: string | undefined;
  readonly #mutex = new Mutex();
  #connection: Connection | undefined;
  #inode: number | undefined;
  #closed = false;

  constructor(engine: OpenDatabase, file: string | undefined) {
    this.#engine = engine;
    this.#file = file;
    this.place = file ?? "memory";
  }

  all<Row>(statement: string, parameters?: Parameters): Promise<Row[]> {
    return this.#use((connection) => connection.all(statement, parameters));
  }

  run(statement: string, parameters?: Parameters): Promise<number> {
    return this.#use((connection) => connection.run(statement, parameters));
  }

  tryInsert(statement: string, parameters: Parameters): Promise<boolean> {
    return this.#use((connection) => connection.tryInsert(statement, parameters));
  }

  transaction<T>(work: (sql: Transaction) => Promise<T>, durable?: boolean): Promise<T> {
    return this.#use((connection) => connection.transaction(work, durable), true);
  }

  /** A reader in another process can prevent this; the log is then overwritten as it is reused. */
  async truncateWal(): Promise<void> {
    await this.#mutex.run(() => this.#connection?.database.exec("PRAGMA wal_checkpoint(TRUNCATE)")).catch(() => {});
  }

  dropIfDeleted(): Promise<boolean> {
    return this.#mutex.run(() => {
      const deleted = this.#file !== undefined && !fs.existsSync(this.#file);
      if (deleted) this.#disconnect();
      return deleted;
    });
  }

  close(): Promise<void> {
    return this.#mutex.run(() => {
      this.#closed = true;
      this.#disconnect();
    });
  }

  /** Waits for a lock between turns of the event loop; SQLite's own waiting would stop every other call. */
  #use<T>(job: (connection: Connection) => Promise<T>, checkFile = false): Promise<T> {
    const giveUpAt = performance.now() + LOCK_TIMEOUT_MS;
    return this.#mutex.run(async () => {
      for (let attempt = 0; ; attempt++) {
        try {
          if (checkFile && this.#inode !== this.#inodeNow()) this.#disconnect();
          return await job(this.#connection ?? (await this.#connect()));
        } catch (error) {
          const result = resultOf(error);
          const locked = result === RESULT.busy || result === RESULT.locked;
          if (!locked || performance.now() > giveUpAt) throw this.#explain(error);
          await sleep(1 + Math.random() * Math.min(attempt, 20));
        }
      }
    });
  }

  #explain(error: unknown): Failure {
    if (error instanceof Failure) return error;
    // The next use opens the file afresh, and so finds it mended or replaced. That also drops
    // a statement that libsql left unfinished, which would keep every later write from committing.
    if (this.#file) this.#disconnect();
    return new LedgerUnavailable(this.place, CAUSES[resultOf(error) ?? 0] ?? messageOf(error));
  }

  /** Records written to a file that was deleted or replaced would be lost unnoticed. */
  #inodeNow(): number | undefined {
    return this.#file ? fs.statSync(this.#file, { throwIfNoEntry: false })?.ino : undefined;
  }

  async #connect(): Promise<Connection> {
    if (this.#closed) throw new LedgerUnavailable(this.place, "it has been closed");
    if (this.#file) createPrivately(this.#file);
    const connection = new Connection(this.#engine(this.#file ?? ":memory:"));
    try {
      connection.database.exec(
        "PRAGMA busy_timeout = 0; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON",
      );
      await migrate(connection, dialect, this.place);
    } catch (error) {
      quietly(() => connection.database.close());
      throw error;
    }
    this.#inode = this.#inodeNow();
    this.#connection = connection;
    return connection;
  }

  #disconnect(): void {
    quietly(() => this.#connection?.database.close());
    this.#connection = undefined;
  }
}

/** SQLite gives its side files the mode of this one. */
function createPrivately(file: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const found = fs.statSync(file, { throwIfNoEntry: false });
  // Closing any descriptor of a database drops this process's locks on it, so an existing file is never opened here.
  if (!found) fs.closeSync(fs.openSync(file, "a", 0o600));
  else if (!found.isFile()) throw new LedgerUnavailable(file, "it is not a file");
  else if (found.mode & 0o077) fs.chmodSync(file, found.mode & 0o700);
}

export const openSqlite = async (file: string | undefined): Promise<SqlDriver> =>
  new SqliteDriver(await loadEngine(), file && path.resolve(file));
