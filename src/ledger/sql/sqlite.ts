import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, messageOf } from "../../text/failure.ts";
import { LedgerUnavailable, type Parameters, type SqlDialect, type SqlDriver, type Transaction } from "./driver.ts";
import { Mutex } from "./mutex.ts";
import { migrate } from "./schema.ts";
import { type Database, isLocked, loadEngine, type OpenDatabase, type Statement } from "./sqlite-engine.ts";
import { SqliteFiles } from "./sqlite-files.ts";

const LOCK_TIMEOUT_MS = 5000;
/** A look at the files costs three system calls, so statements this close together share one, unless they write a record. */
const LOOK_EVERY_MS = 5;
const LARGEST_WAL = 4 * 1024 * 1024;
// SQLite's own checkpoints are off: see `#checkpoint`.
const SETTINGS = `PRAGMA busy_timeout = 0; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = ${LARGEST_WAL};
  PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON`;

const dialect: SqlDialect = {
  serialKey: "INTEGER PRIMARY KEY",
  clustered: "WITHOUT ROWID",
  likeAnyCase: "LIKE",
  indexOf: "instr",
  items: (parameter) => `json_each(${parameter})`,
};

/** One open database, used by one caller at a time. */
class Connection implements Transaction {
  readonly database: Database;
  readonly #prepared = new Map<string, Statement>();
  /** A statement is found by its text, and new text must be hashed first. */
  readonly #ignoring = new Map<string, string>();

  constructor(database: Database) {
    this.database = database;
  }

  #statement(text: string): Statement {
    const statement = this.#prepared.get(text) ?? this.database.prepare(text.replace(/\$(?=\d)/g, "?"));
    this.#prepared.set(text, statement);
    return statement;
  }

  async all<Row>(text: string, parameters: Parameters = []): Promise<Row[]> {
    return this.#statement(text).all(...parameters) as Row[];
  }

  async run(text: string, parameters: Parameters = []): Promise<number> {
    return Number(this.#statement(text).run(...parameters).changes);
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
  readonly #open: OpenDatabase;
  /** Absent for a ledger in memory. */
  readonly #files: SqliteFiles | undefined;
  readonly #warn: (message: string) => void;
  readonly #mutex = new Mutex();
  #connection: Connection | undefined;
  #lookedAt = 0;
  #closed = false;

  constructor(open: OpenDatabase, file: string | undefined, warn: (message: string) => void) {
    this.#open = open;
    this.#files = file === undefined ? undefined : new SqliteFiles(path.resolve(file));
    this.#warn = warn;
    this.place = this.#files?.database ?? "memory";
  }

  all<Row>(statement: string, parameters?: Parameters): Promise<Row[]> {
    return this.#use((connection) => connection.all(statement, parameters));
  }

  run(statement: string, parameters?: Parameters): Promise<number> {
    return this.#use((connection) => connection.run(statement, parameters));
  }

  tryInsert(statement: string, parameters: Parameters): Promise<boolean> {
    return this.#use((connection) => connection.tryInsert(statement, parameters), true);
  }

  transaction<T>(work: (sql: Transaction) => Promise<T>, durable?: boolean): Promise<T> {
    return this.#use((connection) => connection.transaction(work, durable), true);
  }

  /** A reader in another process can prevent this; the log is then overwritten as it is reused. */
  async truncateWal(): Promise<void> {
    const truncate = async ({ database }: Connection): Promise<void> => {
      this.#checkpoint(database);
      try {
        // The first write after a checkpoint starts the log afresh, and cuts it to the limit.
        database.exec("PRAGMA journal_size_limit = 0; PRAGMA user_version = 0");
      } finally {
        database.exec(`PRAGMA journal_size_limit = ${LARGEST_WAL}`);
      }
    };
    if (this.#files) await this.#use(truncate, true).catch(() => {});
  }

  dropIfDeleted(): Promise<boolean> {
    return this.#mutex.run(() => {
      const deleted = this.#files?.exist() === false;
      if (deleted && this.#connection) this.#leaveReplacedFile();
      return deleted;
    });
  }

  close(): Promise<void> {
    return this.#mutex.run(() => {
      quietly(() => this.#lookAtFiles());
      this.#closed = true;
      this.#disconnect();
    });
  }

  /** Waits for a lock between turns of the event loop; SQLite's own waiting would stop every other call. */
  #use<T>(job: (connection: Connection) => Promise<T>, writesRecord = false): Promise<T> {
    const started = performance.now();
    return this.#mutex.run(async () => {
      for (let attempt = 0; ; attempt++) {
        try {
          if (writesRecord || started - this.#lookedAt > LOOK_EVERY_MS) {
            this.#lookAtFiles();
            this.#lookedAt = started;
          }
          return await job(this.#connection ?? (await this.#connect()));
        } catch (error) {
          if (!isLocked(error) || performance.now() - started > LOCK_TIMEOUT_MS) throw this.#explain(error);
          await sleep(1 + Math.random() * Math.min(attempt, 20));
        }
      }
    });
  }

  #explain(error: unknown): Failure {
    if (error instanceof Failure) return error;
    if (!this.#files) return new LedgerUnavailable(this.place, messageOf(error));
    // The next use opens the file afresh, and so finds it mended or replaced. That also drops
    // a statement that libsql left unfinished, which would keep every later write from committing.
    this.#disconnect();
    return new LedgerUnavailable(this.place, this.#files.causeOf(error));
  }

  /** SQLite goes on writing to a file that was deleted or replaced, and those records would be lost unnoticed. */
  #lookAtFiles(): void {
    if (!this.#files || !this.#connection) return;
    const { database } = this.#connection;
    const { gone, walSize } = this.#files.look();
    if (gone === "database") this.#leaveReplacedFile();
    else if (gone) this.#rescueWal(database, gone, walSize);
    else if (walSize > LARGEST_WAL) quietly(() => this.#checkpoint(database));
  }

  #rescueWal(database: Database, gone: "wal" | "shm" | "wal and shm", walSize: number): void {
    // Our open copy of the log still holds its records. They can be saved unless another process has begun a new one.
    if (gone === "shm" || walSize === 0) database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    // SQLite would give a new connection the old shared memory, whose locks no other process sees.
    if (gone !== "wal")
      throw new LedgerUnavailable(
        this.place,
        "its -shm file was deleted while in use; restart the agent, and run `toolfence daemon stop`",
      );
    this.#disconnect();
    this.#warn(`${this.place}-wal was deleted while in use; it is part of the ledger, so leave it in place`);
  }

  #leaveReplacedFile(): void {
    this.#files?.removeLeftovers();
    this.#disconnect();
  }

  /**
   * Copies the write-ahead log into the database. Before version 3.51.3, SQLite can damage the database if another
   * process starts the log afresh during a checkpoint (sqlite.org/wal.html#walresetbug). No kind of checkpoint insists
   * on the write lock, so a second connection makes it while this one holds that lock.
   */
  #checkpoint(database: Database): void {
    database.exec("BEGIN IMMEDIATE");
    let second: Database | undefined;
    try {
      second = this.#open(this.place);
      second.exec("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(PASSIVE)");
    } finally {
      second?.close();
      database.exec("ROLLBACK");
    }
  }

  async #connect(): Promise<Connection> {
    if (this.#closed) throw new LedgerUnavailable(this.place, "it has been closed");
    this.#files?.createPrivately();
    const connection = new Connection(this.#open(this.#files?.database ?? ":memory:"));
    try {
      connection.database.exec(SETTINGS);
      await migrate(connection, dialect, this.place);
    } catch (error) {
      quietly(() => connection.database.close());
      throw error;
    }
    this.#files?.noteOpened();
    this.#connection = connection;
    return connection;
  }

  #disconnect(): void {
    quietly(() => this.#connection?.database.close());
    this.#connection = undefined;
  }
}

export const openSqlite = async (
  file: string | undefined,
  warn: (message: string) => void = () => {},
): Promise<SqlDriver> => new SqliteDriver(await loadEngine(), file, warn);
