import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { codeOf, Failure, messageOf } from "../../text/failure.ts";
import { LedgerUnavailable, type Parameters, type SqlDialect, type SqlDriver, type Transaction } from "./driver.ts";
import { migrate } from "./schema.ts";

const WAIT_TIMEOUT_MS = 5000;
const STATEMENT_TIMEOUT_MS = 30_000;
const MOST_ATTEMPTS = 20;
const UNIQUE_VIOLATION = "23505";
const NULL_VIOLATION = "23502";
const DEADLOCK = "40P01";
/** The first half of the advisory locks that number the writers. */
const WRITER_LOCKS = 0x74666e63;
const CAUSES: Readonly<Record<string, string>> = {
  ECONNREFUSED: "the database is not accepting connections",
  "53100": "the database's disk is full",
  "55P03": "another session keeps it locked",
};

const dialect: SqlDialect = {
  serialKey: "BIGSERIAL PRIMARY KEY",
  clustered: "",
  items: (parameter) => `json_array_elements_text(${parameter}::json)`,
};

/** Statements on the pool, or on one of its connections. */
class PostgresSession implements Transaction {
  static readonly #names = new Map<string, string>();
  readonly #client: pg.Pool | pg.PoolClient;

  constructor(client: pg.Pool | pg.PoolClient) {
    this.#client = client;
  }

  #query(text: string, parameters: Parameters | undefined): Promise<pg.QueryResult> {
    if (!parameters) return this.#client.query(text);
    const name = PostgresSession.#names.get(text) ?? hash("sha256", text).slice(0, 32);
    PostgresSession.#names.set(text, name);
    return this.#client.query({ name, text, values: [...parameters] });
  }

  async all<Row>(text: string, parameters?: Parameters): Promise<Row[]> {
    return (await this.#query(text, parameters)).rows;
  }

  async run(text: string, parameters?: Parameters): Promise<number> {
    return (await this.#query(text, parameters)).rowCount ?? 0;
  }

  async tryInsert(statement: string, parameters: Parameters): Promise<boolean> {
    const inserted = this.run(`${statement} ON CONFLICT DO NOTHING`, parameters);
    return (await inserted.catch((error) => (codeOf(error) === NULL_VIOLATION ? 0 : Promise.reject(error)))) === 1;
  }

  /** In sorted order, so that two callers never wait for each other. */
  async lock(names: readonly string[]): Promise<void> {
    if (names.length === 0) return;
    await this.run(`SELECT pg_advisory_xact_lock(hashtextextended(value, 0)) FROM ${dialect.items("$1")}`, [
      JSON.stringify(names.toSorted()),
    ]);
  }
}

class PostgresDriver implements SqlDriver {
  readonly place: string;
  readonly dialect = dialect;
  chain = "1";
  readonly #pool: pg.Pool;
  readonly #session: PostgresSession;

  constructor(url: string) {
    this.place = placeOf(url);
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    this.#pool = new pg.Pool({
      connectionString: url,
      types,
      application_name: "toolfence",
      connectionTimeoutMillis: WAIT_TIMEOUT_MS,
      lock_timeout: WAIT_TIMEOUT_MS,
      query_timeout: STATEMENT_TIMEOUT_MS,
      idle_in_transaction_session_timeout: STATEMENT_TIMEOUT_MS,
      idleTimeoutMillis: 0,
      keepAlive: true,
      allowExitOnIdle: true,
    });
    // A broken connection fails the statement that uses it, and the pool replaces it.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
    this.#session = new PostgresSession(this.#pool);
  }

  /**
   * Takes the lowest writer number that no live connection holds, so that restarts add no chains.
   * Two writers that come to share a chain only slow each other: a unique index keeps it whole.
   */
  async claimChain(): Promise<void> {
    const [free] = await this.all<{ n: number }>(
      "SELECT n FROM generate_series(1, 1000) AS n WHERE pg_try_advisory_lock($1, n) LIMIT 1",
      [WRITER_LOCKS],
    );
    this.chain = String(free?.n ?? 1);
  }

  all<Row>(statement: string, parameters?: Parameters): Promise<Row[]> {
    return this.#session.all<Row>(statement, parameters).catch((error) => this.#fail(error));
  }

  run(statement: string, parameters?: Parameters): Promise<number> {
    return this.#session.run(statement, parameters).catch((error) => this.#fail(error));
  }

  /** Not on the pool itself, which drops a connection after any error. */
  tryInsert(statement: string, parameters: Parameters): Promise<boolean> {
    return this.#withClient((session) => session.tryInsert(statement, parameters)).catch((error) => this.#fail(error));
  }

  /** Every commit is as durable as the server is set to make it. */
  async transaction<T>(work: (sql: Transaction) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#withClient(async (session) => {
          await session.run("BEGIN ISOLATION LEVEL READ COMMITTED");
          const result = await work(session);
          await session.run("COMMIT");
          return result;
        });
      } catch (error) {
        if (!lostRace(error) || attempt === MOST_ATTEMPTS) this.#fail(error);
        await sleep(Math.random() * attempt * 2);
      }
    }
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  async #withClient<T>(job: (session: PostgresSession) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect();
    let healthy = true;
    try {
      return await job(new PostgresSession(client));
    } catch (error) {
      healthy = lostRace(error) && (await client.query("ROLLBACK").then(Boolean, () => false));
      throw error;
    } finally {
      client.release(!healthy);
    }
  }

  #fail(error: unknown): never {
    if (error instanceof Failure) throw error;
    const code = codeOf(error) ?? "";
    throw new LedgerUnavailable(this.place, CAUSES[code] ?? (messageOf(error) || code));
  }
}

const lostRace = (error: unknown): boolean => codeOf(error) === UNIQUE_VIOLATION || codeOf(error) === DEADLOCK;

/** Leaves out the query too, which may hold a password. */
function placeOf(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  // With an unescaped "/", "?" or "#" in the password, part of it would be read as the host.
  if (
    !parsed ||
    !/^postgres(ql)?:$/.test(parsed.protocol) ||
    `${parsed.pathname}${parsed.search}${parsed.hash}`.includes("@")
  )
    throw new Failure("the ledger's URL must look like postgres://user:password@host/database, with percent escapes");
  return `${parsed.protocol}//${parsed.host}${parsed.pathname}`;
}

export async function openPostgres(url: string): Promise<SqlDriver> {
  const driver = new PostgresDriver(url);
  try {
    await migrate(driver, dialect, driver.place);
    await driver.claimChain();
  } catch (error) {
    await driver.close();
    throw error;
  }
  return driver;
}
