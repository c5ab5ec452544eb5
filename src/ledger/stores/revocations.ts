import type { Binding } from "../../kernel/binding.ts";
import { accept, type Refused, type Result, refuse } from "../../kernel/refusal.ts";
import type { Revocable } from "../api/records.ts";
import type { LogWriter } from "../log-writer.ts";
import { fromColumn, type Sql, toColumn } from "../sql/driver.ts";

const FOREVER = Number.MAX_SAFE_INTEGER;
/** Pruning forgets which authorizations were spent, so it revokes all that are as old as those. */
const PRUNED = "pruned";

const targetOf = (kind: Revocable, target: string): string => `${kind} ${toColumn(target)}`;

type RevocableParts = Pick<Binding, "id" | "session" | "subject" | "policyVersion" | "issuedAt">;

export const revocationTargets = ({ id, session, subject, policyVersion }: RevocableParts): string[] => [
  targetOf("authorization", id),
  targetOf("session", session),
  targetOf("subject", subject),
  targetOf("policy", policyVersion),
  PRUNED,
];

// One look-up each, because for `IN (...)` SQLite builds a temporary table at every call.
const REVOKED = [3, 4, 5, 6, 7]
  .map((target) => `SELECT target FROM revocations WHERE tenant = $1 AND issued_through >= $2 AND target = $${target}`)
  .join(" UNION ALL ");

/** What has been revoked of the things that this authorization depends on. */
export async function revokedParts(sql: Sql, tenant: string, spent: RevocableParts): Promise<(Revocable | "pruned")[]> {
  const rows = await sql.all<{ target: string }>(REVOKED, [tenant, spent.issuedAt, ...revocationTargets(spent)]);
  return rows.map(({ target }) => target.split(" ", 1)[0] as Revocable | "pruned");
}

export const revoked = (part: string): Refused<"AUTHORIZATION_REVOKED"> =>
  refuse("ledger", "AUTHORIZATION_REVOKED", `this ${part} has been revoked`);

const RAISE = `INSERT INTO revocations VALUES ($1, $2, $3) ON CONFLICT (tenant, target)
  DO UPDATE SET issued_through = excluded.issued_through WHERE revocations.issued_through < excluded.issued_through`;

export const revokePruned = (sql: Sql, tenant: string, issuedThrough: number): Promise<number> =>
  sql.run(RAISE, [tenant, PRUNED, issuedThrough]);

export interface Revocation {
  readonly kind: Revocable;
  readonly target: string;
}

export class Revocations {
  readonly #writer: LogWriter;

  constructor(writer: LogWriter) {
    this.#writer = writer;
  }

  revoke({ kind, target }: Revocation, by: string): Promise<void> {
    return this.#writer.write(async ({ sql, append }) => {
      if (await sql.run(RAISE, [this.#writer.tenant, targetOf(kind, target), FOREVER]))
        await append({ type: "revocation", action: "revoked", kind, target, by });
    }, true);
  }

  /** Lets new authorizations through. Those issued before stay revoked. */
  lift({ kind, target }: Revocation, by: string): Promise<boolean> {
    return this.#writer.write(async ({ sql, now, append }) => {
      const lifted = await sql.run(
        "UPDATE revocations SET issued_through = $3 WHERE tenant = $1 AND target = $2 AND issued_through = $4",
        [this.#writer.tenant, targetOf(kind, target), now, FOREVER],
      );
      if (lifted) await append({ type: "revocation", action: "lifted", kind, target, by });
      return lifted > 0;
    }, true);
  }

  /** Refuses if a new call of this caller, under this policy, could not be spent. Spending checks that itself. */
  async check(caller: Omit<RevocableParts, "id" | "issuedAt">): Promise<Result<unknown, "AUTHORIZATION_REVOKED">> {
    const { driver, tenant } = this.#writer;
    const [part] = await revokedParts(driver, tenant, { ...caller, id: "", issuedAt: FOREVER });
    return part ? revoked(part) : accept(undefined);
  }

  async list(): Promise<Revocation[]> {
    const { driver, tenant } = this.#writer;
    const rows = await driver.all<{ target: string }>(
      "SELECT target FROM revocations WHERE tenant = $1 AND issued_through = $2 ORDER BY target",
      [tenant, FOREVER],
    );
    return rows.map(({ target }) => {
      const space = target.indexOf(" ");
      return { kind: target.slice(0, space) as Revocable, target: fromColumn(target.slice(space + 1)) };
    });
  }
}
