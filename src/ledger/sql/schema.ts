import { LedgerUnavailable, type Sql, type SqlDialect, type SqlDriver } from "./driver.ts";

/** Each entry takes the schema up one version. Add to the list; never edit an entry that was released. */
const MIGRATIONS: readonly ((dialect: SqlDialect) => string)[] = [
  ({ serialKey, clustered }): string => `
    CREATE TABLE records (
      place ${serialKey}, tenant TEXT NOT NULL, chain TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL,
      spend TEXT, issued_at BIGINT, body TEXT NOT NULL, hash TEXT NOT NULL, UNIQUE (tenant, chain, seq));
    CREATE UNIQUE INDEX records_spend ON records (tenant, spend) WHERE spend IS NOT NULL;
    CREATE TABLE revocations (
      tenant TEXT, target TEXT, issued_through BIGINT NOT NULL, PRIMARY KEY (tenant, target)) ${clustered};
    CREATE TABLE flights (
      tenant TEXT, id TEXT, fingerprint TEXT NOT NULL, blocks INTEGER NOT NULL, idempotency TEXT,
      state TEXT NOT NULL, round BIGINT NOT NULL, writer TEXT NOT NULL, deadline BIGINT NOT NULL,
      started_at BIGINT NOT NULL, facts TEXT NOT NULL, result TEXT, PRIMARY KEY (tenant, id));
    CREATE INDEX flights_fingerprint ON flights (tenant, fingerprint, state);
    CREATE INDEX flights_state ON flights (tenant, state);
    CREATE UNIQUE INDEX flights_idempotency ON flights (tenant, idempotency) WHERE idempotency IS NOT NULL;
    CREATE TABLE totals (tenant TEXT, name TEXT, total TEXT NOT NULL, PRIMARY KEY (tenant, name)) ${clustered};
    CREATE TABLE questions (
      tenant TEXT, id TEXT, binding TEXT NOT NULL, subject TEXT NOT NULL, state TEXT NOT NULL,
      asked_at BIGINT NOT NULL, expires_at BIGINT NOT NULL, facts TEXT NOT NULL, display TEXT, answered_by TEXT,
      PRIMARY KEY (tenant, id));
    CREATE INDEX questions_binding ON questions (tenant, binding);
    CREATE INDEX questions_state ON questions (tenant, state, expires_at);
    CREATE TABLE spent_approvals (tenant TEXT, id TEXT, PRIMARY KEY (tenant, id)) ${clustered};
    CREATE TABLE remembered (
      tenant TEXT, binding TEXT, id TEXT NOT NULL, facts TEXT NOT NULL, PRIMARY KEY (tenant, binding));
    CREATE TABLE servers (
      tenant TEXT, id TEXT, facts TEXT NOT NULL, pinned_at BIGINT NOT NULL, revision TEXT NOT NULL,
      PRIMARY KEY (tenant, id));
    CREATE TABLE tools (tenant TEXT, server TEXT, id TEXT, pin TEXT NOT NULL, PRIMARY KEY (tenant, server, id));
    CREATE TABLE marks (
      tenant TEXT, session TEXT, digest TEXT, kind TEXT, source TEXT, at BIGINT NOT NULL, expires_at BIGINT NOT NULL,
      PRIMARY KEY (tenant, session, digest, kind, source)) ${clustered};
    CREATE TABLE policies (
      tenant TEXT, origin TEXT, version TEXT, body TEXT NOT NULL, turn BIGINT NOT NULL, at BIGINT NOT NULL,
      author TEXT NOT NULL, PRIMARY KEY (tenant, origin, version));
    CREATE TABLE forwarding (
      tenant TEXT, destination TEXT, progress TEXT NOT NULL, claimed_until BIGINT NOT NULL,
      PRIMARY KEY (tenant, destination));
    CREATE TABLE secrets (name TEXT PRIMARY KEY, secret TEXT NOT NULL)`,
  ({ serialKey, clustered }): string => `
    ALTER TABLE records ADD COLUMN ledger_time BIGINT;
    CREATE TABLE history (
      place ${serialKey}, tenant TEXT NOT NULL, at BIGINT NOT NULL, words TEXT NOT NULL, tags TEXT NOT NULL,
      session TEXT NOT NULL, stopped INTEGER NOT NULL, changes INTEGER NOT NULL, call_id TEXT, question TEXT,
      places TEXT NOT NULL);
    CREATE INDEX history_session ON history (tenant, session, place, stopped, changes);
    CREATE INDEX history_call ON history (tenant, call_id) WHERE call_id IS NOT NULL;
    CREATE INDEX history_question ON history (tenant, question) WHERE question IS NOT NULL;
    CREATE TABLE history_progress (tenant TEXT PRIMARY KEY, progress TEXT NOT NULL);
    CREATE TABLE sessions (
      tenant TEXT, id TEXT, facts TEXT NOT NULL, started_at BIGINT NOT NULL, last_at BIGINT NOT NULL,
      last_place BIGINT NOT NULL, PRIMARY KEY (tenant, id));
    CREATE INDEX sessions_recent ON sessions (tenant, last_place);
    CREATE TABLE handoffs (
      tenant TEXT, call_key TEXT, id TEXT, handoff TEXT NOT NULL, expires_at BIGINT NOT NULL,
      PRIMARY KEY (tenant, call_key, id));
    CREATE TABLE schedule (job TEXT PRIMARY KEY, due_at BIGINT NOT NULL);
    ALTER TABLE remembered ADD COLUMN session TEXT;
    ALTER TABLE remembered ADD COLUMN expires_at BIGINT;
    CREATE INDEX remembered_session ON remembered (tenant, session);
    CREATE TABLE window_totals (
      tenant TEXT, name TEXT, expires_at BIGINT, total TEXT NOT NULL,
      PRIMARY KEY (tenant, name, expires_at)) ${clustered};
    CREATE TABLE announcements (
      tenant TEXT, question TEXT, webhook TEXT NOT NULL, attempts INTEGER NOT NULL, due_at BIGINT NOT NULL,
      PRIMARY KEY (tenant, question))`,
];

async function versionOf(sql: Sql, place: string): Promise<number> {
  const [row] = await sql.all<{ version: number | null }>("SELECT max(version) AS version FROM migrations");
  const version = row?.version ?? 0;
  if (version <= MIGRATIONS.length) return version;
  throw new LedgerUnavailable(
    place,
    `its schema is version ${version} and this Toolfence knows only up to ${MIGRATIONS.length}; upgrade Toolfence`,
  );
}

/** Safe when several processes start together. A current schema costs one read and no lock. */
export async function migrate(
  database: Sql & Pick<SqlDriver, "transaction">,
  dialect: SqlDialect,
  place: string,
): Promise<void> {
  // Whatever stops this read, other than a missing table, also stops the transaction, which reports it.
  if ((await versionOf(database, place).catch(() => 0)) === MIGRATIONS.length) return;
  await database.transaction(async (sql) => {
    await sql.lock(["migrations"]);
    await sql.run("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)");
    let version = await versionOf(sql, place);
    for (const migration of MIGRATIONS.slice(version)) {
      for (const statement of migration(dialect).split(";")) await sql.run(statement);
      await sql.run("INSERT INTO migrations VALUES ($1)", [++version]);
    }
  });
}
