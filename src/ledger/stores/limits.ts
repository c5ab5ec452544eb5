import { accept, type Result, refuse } from "../../kernel/refusal.ts";
import { digest } from "../../text/digest.ts";
import type { Limit, LimitWindow, Spender } from "../api/spends.ts";
import { type Parameters, type Sql, type Transaction, toColumn } from "../sql/driver.ts";

/** Totals are whole numbers of 10^-PLACES, so that no sum is rounded. */
const PLACES = 40;
const NUMBER = /^(\d{1,60})(?:\.(\d{1,60}))?(?:[eE]([+-]?\d{1,2}))?$/;

/** `undefined` for a negative number, which would make room, and for one too large or fine to be an amount. */
function unitsOf(text: string): bigint | undefined {
  const [, whole, fraction = "", exponent = "0"] = NUMBER.exec(text) ?? [];
  const shift = PLACES + Number(exponent) - fraction.length;
  return whole === undefined || shift < 0 ? undefined : BigInt(whole + fraction) * 10n ** BigInt(shift);
}

/**
 * A window keeps one row for each hundredth of its length, so its cost does not grow with the number of calls.
 * A call's expiry is rounded up to its row's, so it may count for 1% longer, and never for less.
 */
const ROWS_PER_WINDOW = 100;

/** What a call does to one total. */
interface Addition {
  /** The total before the call. */
  readonly before: bigint;
  readonly added: bigint;
  /** Set for a window: when this call stops counting. */
  readonly expiresAt: number | undefined;
}

type Additions = ReadonlyMap<string, Addition>;

const totalName = ({ subject, session }: Spender, { name, window }: Limit): string =>
  digest(toColumn(window ? [window.key] : [subject, session, name]));

export const limitLocks = (spent: Spender, limits: readonly Limit[]): string[] =>
  limits.map((limit) => totalName(spent, limit));

function expiryIn({ lengthMs }: LimitWindow, now: number): number {
  const step = Math.ceil(lengthMs / ROWS_PER_WINDOW);
  return Math.ceil((now + lengthMs) / step) * step;
}

async function sumOf(sql: Sql, query: string, parameters: Parameters): Promise<bigint> {
  const rows = await sql.all<{ total: string }>(`SELECT total FROM ${query}`, parameters);
  return rows.reduce((sum, { total }) => sum + BigInt(total), 0n);
}

/** What this call adds to each total, if all have room. To save the result, hold `limitLocks` first. */
export async function addToTotals(
  { sql, now }: { readonly sql: Sql; readonly now: number },
  tenant: string,
  spent: Spender,
  limits: readonly Limit[],
): Promise<Result<Additions, "LIMIT_EXCEEDED">> {
  const additions = new Map<string, Addition>();
  for (const limit of limits) {
    const [add, max, { window }] = [unitsOf(limit.add), unitsOf(limit.max), limit];
    if (add === undefined || max === undefined)
      return refuse("ledger", "LIMIT_EXCEEDED", `${limit.name} is limited, so it must be a plain number, zero or more`);
    const name = totalName(spent, limit);
    const earlier = additions.get(name);
    const before =
      earlier?.before ??
      (await (window
        ? sumOf(sql, "window_totals WHERE tenant = $1 AND name = $2 AND expires_at > $3", [tenant, name, now])
        : sumOf(sql, "totals WHERE tenant = $1 AND name = $2", [tenant, name])));
    const added = (earlier?.added ?? 0n) + add;
    if (before + added > max) {
      const which = window ? `the limit of ${limit.max} ${window.inWords}` : `this session's limit of ${limit.max}`;
      return refuse("ledger", "LIMIT_EXCEEDED", `${limit.name} would pass ${which}`);
    }
    additions.set(name, { before, added, expiresAt: window && expiryIn(window, now) });
  }
  return accept(additions);
}

export async function saveTotals(sql: Transaction, tenant: string, additions: Additions): Promise<void> {
  for (const [name, { before, added, expiresAt }] of additions) {
    if (expiresAt === undefined) {
      await sql.run(
        "INSERT INTO totals VALUES ($1, $2, $3) ON CONFLICT (tenant, name) DO UPDATE SET total = excluded.total",
        [tenant, name, String(before + added)],
      );
      continue;
    }
    const row = [tenant, name, expiresAt];
    const inRow = await sumOf(sql, "window_totals WHERE tenant = $1 AND name = $2 AND expires_at = $3", row);
    await sql.run(
      `INSERT INTO window_totals VALUES ($1, $2, $3, $4)
       ON CONFLICT (tenant, name, expires_at) DO UPDATE SET total = excluded.total`,
      [...row, String(inRow + added)],
    );
  }
}

export async function removeExpiredTotals(sql: Sql, now: number): Promise<void> {
  await sql.run("DELETE FROM window_totals WHERE expires_at <= $1", [now]);
}
