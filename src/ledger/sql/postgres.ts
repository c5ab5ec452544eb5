import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { codeOf, Failure, messageOf } from "../../text/failure.ts";
import { LedgerUnavailable, type Parameters, type SqlDialect, type SqlDriver, type Transaction } from "./driver.ts";
import { readUrl } from "./postgres-url.ts";
import { migrate } from "./schema.ts";

const WAIT_TIMEOUT_MS = 5000;
const STATEMENT_TIMEOUT_MS = 30_000;
const MOST_ATTEMPTS = 20;
const UNIQUE_VIOLATION = "23505";
const NULL_VIOLATION = "23502";
const READ_ONLY = "25006";
const DEADLOCK = "40P01";
/** The first half of the advisory locks that number the writers. */
const WRITER_LOCKS = 0x74666e63;
const UNKNOWN_AUTHORITY = "its certificate is from a private authority; add sslrootcert=FILE to the URL";
const CAUSES: Readonly<Record<string, string>> = {
  ECONNREFUSED: "the database is not accepting connections",
  ENOENT: "the database's socket, or a certificate file that the URL names, does not exist",
  DEPTH_ZERO_SELF_SIGNED_CERT: "its certificate is self-signed; add sslrootcert=FILE to the URL",
  SELF_SIGNED_CERT_IN_CHAIN: UNKNOWN_AUTHORITY,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNKNOWN_AUTHORITY,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNKNOWN_AUTHORITY,
  [READ_ONLY]: "the database is read-only; connect to the primary server",
  "53100": "the database's disk is full; free some space there",
  "55P03": "another session keeps it locked",
};

const dialect: SqlDialect = {
  serialKey: "BIGSERIAL PRIMARY KEY",
  clustered: "",
  likeAnyCase: "ILIKE",
  indexOf: "strpos",
  items: (parameter) => `json_array_elements_text(${parameter}::json)`,
};

/** Statements on one connection. */
class PostgresSession implements Transaction {
  static readonly #names = new Map<string, string>();
  readonly #client: pg.PoolClient;

  constructor(client: pg.PoolClient) {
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

function poolFor(connectionString: string, hasAlternatives: boolean): pg.Pool {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    application_name: "toolfence",
    connectionTimeoutMillis: WAIT_TIMEOUT_MS,
    query_timeout: STATEMENT_TIMEOUT_MS,
    idleTimeoutMillis: 0,
    keepAlive: true,
    allowExitOnIdle: true,
    async onConnect(client): Promise<void> {
      // A broken connection fails the statement that uses it, and the pool replaces it.
      client.on("error", () => {});
      // PgBouncer rejects these as start-up parameters.
      await client.query(
        `SET lock_timeout = ${WAIT_TIMEOUT_MS}; SET idle_in_transaction_session_timeout = ${STATEMENT_TIMEOUT_MS}`,
      );
      if (hasAlternatives && (await client.query("SHOW transaction_read_only")).rows[0].transaction_read_only === "on")
        throw Object.assign(new Error("it is a standby"), { code: READ_ONLY });
    },
  });
  return pool.on("error", () => {});
}

class PostgresDriver implements SqlDriver {
  readonly place: string;
  readonly dialect = dialect;
  chain = "1";
  /** One for each way to connect that the URL allows. The first is the one that last worked. */
  #pools: readonly pg.Pool[];

  constructor(url: string) {
    const { place, targets } = readUrl(url);
    this.place = place;
    this.#pools = targets.map((target) => poolFor(target, targets.length > 1));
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
    return this.#withClient((session) => session.all<Row>(statement, parameters)).catch((error) => this.#fail(error));
  }

  run(statement: string, parameters?: Parameters): Promise<number> {
    return this.#withClient((session) => session.run(statement, parameters)).catch((error) => this.#fail(error));
  }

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

  async close(): Promise<void> {
    await Promise.all(this.#pools.map((pool) => pool.end()));
  }

  /** Tries each way in turn, as `psql` does. */
  async #connect(): Promise<pg.PoolClient> {
    const errors: unknown[] = [];
    for (const pool of this.#pools) {
      try {
        const client = await pool.connect();
        if (errors.length > 0) this.#pools = [pool, ...this.#pools.filter((other) => other !== pool)];
        return client;
      } catch (error) {
        errors.push(error);
      }
    }
    // The server's own answer, such as a wrong password, says more than a host that is down.
    throw errors.find((error) => error instanceof pg.DatabaseError) ?? errors.at(-1);
  }

  async #withClient<T>(job: (session: PostgresSession) => Promise<T>): Promise<T> {
    const client = await this.#connect();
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
    const cause = CAUSES[code] ?? (messageOf(error) || code);
    const advice = /does not support SSL/.test(cause) ? "; on a network that you trust, set sslmode=disable" : "";
    throw new LedgerUnavailable(this.place, cause + advice);
  }
}

const lostRace = (error: unknown): boolean => codeOf(error) === UNIQUE_VIOLATION || codeOf(error) === DEADLOCK;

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
