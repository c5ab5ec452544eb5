import type { Parameters } from "./driver.ts";

/** What `node:sqlite` and `libsql` have in common. */
export interface Database {
  exec(statements: string): unknown;
  prepare(statement: string): Statement;
  close(): unknown;
}

export interface Statement {
  all(...parameters: Parameters): unknown[];
  run(...parameters: Parameters): { changes: number | bigint };
}

export type OpenDatabase = (file: string) => Database;

/** Earlier releases lack `node:sqlite`, or print a warning when it is loaded. */
function hasQuietSqlite(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major > 25 || (major === 25 && minor >= 7) || (major === 24 && minor >= 15);
}

export async function loadEngine(): Promise<OpenDatabase> {
  if (hasQuietSqlite()) {
    const { DatabaseSync } = process.getBuiltinModule("node:sqlite") as {
      DatabaseSync: new (file: string) => Database;
    };
    return (file) => new DatabaseSync(file);
  }
  const { default: Libsql } = await import("libsql");
  return (file) => {
    const database = new Libsql(file);
    return {
      exec: (statements) => database.exec(statements),
      close: () => database.close(),
      prepare(text): Statement {
        const plain = database.prepare(text);
        const statement = text.startsWith("SELECT") ? database.prepare(withTextAsBytes(text, plain.columns())) : plain;
        // Given alone, a null would be taken for an object of named parameters.
        return { all: (...values) => statement.all(values).map(decoded), run: (...values) => statement.run(values) };
      },
    };
  };
}

/** libsql aborts the process on text that is not UTF-8, which one damaged byte can cause. So we decode it ourselves. */
function withTextAsBytes(select: string, columns: readonly { name: string }[]): string {
  const names = columns.map(({ name }) => `"${name}"`);
  const values = names.map((name) => `iif(typeof(${name}) = 'text', CAST(${name} AS BLOB), ${name}) AS ${name}`);
  return `SELECT ${values.join(", ")} FROM (${select})`;
}

function decoded(row: unknown): unknown {
  const values = row as Record<string, unknown>;
  for (const [name, value] of Object.entries(values))
    if (typeof value === "object" && value !== null) values[name] = Buffer.from(value as ArrayBuffer).toString();
  return values;
}

export const RESULT = { busy: 5, locked: 6, io: 10, corrupt: 11, full: 13, foreign: 26 };

/** SQLite's primary result code. */
export function resultOf(error: unknown): number | undefined {
  const { errcode, rawCode } = error as { errcode?: number; rawCode?: number };
  const extended = errcode ?? rawCode;
  return extended === undefined ? undefined : extended & 0xff;
}

export const isLocked = (error: unknown): boolean => [RESULT.busy, RESULT.locked].includes(resultOf(error) ?? 0);
