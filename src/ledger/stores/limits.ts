import { accept, type Result, refuse } from "../../kernel/refusal.ts";
import { digest } from "../../text/digest.ts";
import type { Limit, Spender } from "../api/spends.ts";
import { type Sql, type Transaction, toColumn } from "../sql/driver.ts";

/** Totals are whole numbers of 10^-PLACES, so that no sum is rounded. */
const PLACES = 40;
const NUMBER = /^(\d{1,60})(?:\.(\d{1,60}))?(?:[eE]([+-]?\d{1,2}))?$/;

/** `undefined` for a negative number, which would make room, and for one too large or fine to be an amount. */
function unitsOf(text: string): bigint | undefined {
  const [, whole, fraction = "", exponent = "0"] = NUMBER.exec(text) ?? [];
  const shift = PLACES + Number(exponent) - fraction.length;
  return whole === undefined || shift < 0 ? undefined : BigInt(whole + fraction) * 10n ** BigInt(shift);
}

type Totals = ReadonlyMap<string, bigint>;

const totalName = ({ subject, session }: Spender, limit: Limit): string =>
  digest(toColumn([subject, session, limit.name]));

export const limitLocks = (spent: Spender, limits: readonly Limit[]): string[] =>
  limits.map((limit) => totalName(spent, limit));

/** The totals as they would be after this call. To save them, hold `limitLocks` first. */
export async function addToTotals(
  sql: Sql,
  tenant: string,
  spent: Spender,
  limits: readonly Limit[],
): Promise<Result<Totals, "LIMIT_EXCEEDED">> {
  const totals = new Map<string, bigint>();
  for (const limit of limits) {
    const [add, max] = [unitsOf(limit.add), unitsOf(limit.max)];
    if (add === undefined || max === undefined)
      return refuse("ledger", "LIMIT_EXCEEDED", `${limit.name} is limited, so it must be a plain number, zero or more`);
    const name = totalName(spent, limit);
    const [row] = await sql.all<{ total: string }>("SELECT total FROM totals WHERE tenant = $1 AND name = $2", [
      tenant,
      name,
    ]);
    const total = (totals.get(name) ?? BigInt(row?.total ?? 0)) + add;
    if (total > max)
      return refuse("ledger", "LIMIT_EXCEEDED", `${limit.name} would pass this session's limit of ${limit.max}`);
    totals.set(name, total);
  }
  return accept(totals);
}

export async function saveTotals(sql: Transaction, tenant: string, totals: Totals): Promise<void> {
  for (const [name, total] of totals)
    await sql.run(
      "INSERT INTO totals VALUES ($1, $2, $3) ON CONFLICT (tenant, name) DO UPDATE SET total = excluded.total",
      [tenant, name, String(total)],
    );
}
