import { Failure } from "../../text/failure.ts";

export type Parameters = readonly (string | number | null)[];

/** Statements are written once for both databases, with `$1` for the first parameter. */
export interface Sql {
  all<Row>(statement: string, parameters?: Parameters): Promise<Row[]>;
  /** Resolves to the number of rows changed. */
  run(statement: string, parameters?: Parameters): Promise<number>;
  /** False if a constraint stopped the insert. A transaction must then write no more. */
  tryInsert(statement: string, parameters: Parameters): Promise<boolean>;
}

export interface Transaction extends Sql {
  /** Waits for other transactions that hold any of these names. */
  lock(names: readonly string[]): Promise<void>;
}

/** The little that the two databases spell differently. */
export interface SqlDialect {
  readonly serialKey: string;
  /** Ends the definition of a table that is stored in the order of its primary key. */
  readonly clustered: string;
  /** `LIKE` that ignores the case of ASCII letters. */
  readonly likeAnyCase: string;
  /** The function that gives the position of one text in another, or 0. */
  readonly indexOf: string;
  /** A table with one column, `value`, made from a parameter that holds a JSON array of strings. */
  items(parameter: string): string;
}

export interface SqlDriver extends Sql {
  readonly place: string;
  readonly dialect: SqlDialect;
  /** The audit chain that this process appends to. */
  readonly chain: string;
  /** `work` may run more than once. A `durable` commit has reached the disk when this resolves. */
  transaction<T>(work: (sql: Transaction) => Promise<T>, durable?: boolean): Promise<T>;
  /** Clears erased text out of the write-ahead log, where the database lets us. */
  truncateWal?(): Promise<void>;
  /** Lets go of a store that was deleted under us, and says whether it was. The next use starts a new one. */
  dropIfDeleted?(): Promise<boolean>;
  close(): Promise<void>;
}

export class LedgerUnavailable extends Failure {
  constructor(place: string, cause: string) {
    super(`the ledger at ${place} cannot be used: ${cause}`);
  }
}

/** Any string as a column can hold it: PostgreSQL takes no NUL, and neither database a lone surrogate. */
export const toColumn = (value: unknown): string => JSON.stringify(value);
export const fromColumn = <T = string>(text: string): T => JSON.parse(text) as T;

/** A pattern for `LIKE ... ESCAPE '!'`. */
export const containing = (text: string): string => `%${text.replace(/[!%_]/g, "!$&")}%`;
