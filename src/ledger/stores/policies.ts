import type { LogWriter } from "../log-writer.ts";
import { fromColumn, type Sql, toColumn } from "../sql/driver.ts";

interface PolicyVersion {
  readonly origin: string;
  readonly version: string;
  /** When it last came into force, and who brought that about. */
  readonly at: number;
  readonly by: string;
}

/** Every version of the policies that has been in force. */
export class PolicyHistory {
  readonly #writer: LogWriter;

  constructor(writer: LogWriter) {
    this.#writer = writer;
  }

  /** Stores a version, and records a change unless it is the latest of its `origin`, such as a config file. */
  async put(origin: string, version: string, text: string, by: string): Promise<void> {
    const { driver, tenant, clock } = this.#writer;
    if ((await this.#latest(driver, origin))?.version === version) return;
    await this.#writer.write(async ({ sql, append }) => {
      await sql.lock([`policies ${origin}`]);
      const before = await this.#latest(sql, origin);
      if (before?.version === version) return;
      await sql.run(
        `INSERT INTO policies VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (tenant, origin, version)
         DO UPDATE SET turn = excluded.turn, at = excluded.at, author = excluded.author`,
        [tenant, origin, version, toColumn(text), (before?.turn ?? 0) + 1, clock.wall(), by],
      );
      await append({ type: "policy", version, by });
    });
  }

  /** Latest first. */
  list(): Promise<PolicyVersion[]> {
    const { driver, tenant } = this.#writer;
    const query = `SELECT origin, version, at, author AS "by" FROM policies WHERE tenant = $1 ORDER BY at DESC, turn DESC`;
    return driver.all(query, [tenant]);
  }

  async text(version: string): Promise<string | undefined> {
    const { driver, tenant } = this.#writer;
    const query = "SELECT body FROM policies WHERE tenant = $1 AND version = $2";
    const [row] = await driver.all<{ body: string }>(query, [tenant, version]);
    return row && fromColumn(row.body);
  }

  async #latest(sql: Sql, origin: string): Promise<{ version: string; turn: number } | undefined> {
    const query = "SELECT version, turn FROM policies WHERE tenant = $1 AND origin = $2 ORDER BY turn DESC LIMIT 1";
    const [row] = await sql.all<{ version: string; turn: number }>(query, [this.#writer.tenant, origin]);
    return row;
  }
}
