import fs from "node:fs";
import path from "node:path";
import type { KnownRecord } from "./api/records.ts";
import type { Sql } from "./sql/driver.ts";

export const LOSS = "records were lost, because the ledger was deleted, replaced or cut short";

/** Its name does not start with the ledger's, so that `rm ledger.db*` leaves it to tell of the loss. */
export const headFileOf = (ledger: string): string => path.resolve(ledger, "..", `.${path.basename(ledger)}-head`);

/**
 * Notices that records have gone. An emptied or older ledger has whole hash chains, so the latest record is also
 * remembered outside it: by the process that wrote it, and in a small file beside a SQLite ledger.
 */
export class LossDetector {
  readonly #file: string | undefined;
  readonly #onLoss: () => void;
  #written: KnownRecord | undefined;

  constructor(file: string | undefined, onLoss: () => void) {
    this.#file = file;
    this.#onLoss = onLoss;
  }

  get hasWritten(): boolean {
    return this.#written !== undefined;
  }

  /** The records that should be in the ledger. */
  known(): KnownRecord[] {
    return [this.#written, this.#saved()].filter((record) => record !== undefined);
  }

  /** Call it once the record is committed. */
  remember(record: KnownRecord, save: boolean): void {
    this.#written = record;
    if (!save || this.#file === undefined) return;
    try {
      // Written in place, since a rename would wait for the disk. A reader takes only the first line.
      const flag = fs.constants.O_WRONLY | fs.constants.O_CREAT;
      fs.writeFileSync(this.#file, `${JSON.stringify(record)}\n`, { flag: flag as never, mode: 0o600 });
    } catch {
      // The record itself is safe, and the file still names an earlier one.
    }
  }

  async missingFrom(sql: Sql): Promise<KnownRecord | undefined> {
    for (const record of this.known()) {
      const [found] = await sql.all<{ seq: number; hash: string }>(
        "SELECT seq, hash FROM records WHERE tenant = $1 AND chain = $2 AND seq >= $3 ORDER BY seq LIMIT 1",
        [record.tenant, record.chain, record.seq],
      );
      // A later record in its place means that it was pruned, which `verify` checks.
      if (!found || (found.seq === record.seq && found.hash !== record.hash)) return record;
    }
    return undefined;
  }

  report(): void {
    this.#onLoss();
  }

  #saved(): KnownRecord | undefined {
    if (this.#file === undefined) return undefined;
    try {
      const [line = ""] = fs.readFileSync(this.#file, "utf8").split("\n", 1);
      const { tenant, chain, seq, hash } = JSON.parse(line);
      return Number.isSafeInteger(seq) ? { tenant: `${tenant}`, chain: `${chain}`, seq, hash: `${hash}` } : undefined;
    } catch {
      return undefined;
    }
  }
}
