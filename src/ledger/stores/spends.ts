import type { Binding } from "../../kernel/binding.ts";
import { isEffectful } from "../../kernel/effects.ts";
import { accept, type Refused, type Result, refuse } from "../../kernel/refusal.ts";
import { consumptionOf, type ValidatedAuthorization } from "../../kernel/validation.ts";
import type { Marks } from "../../lineage/marks.ts";
import { messageOf } from "../../text/failure.ts";
import type { AuditEvent, CallDetails, CallFacts, CallNames, Objection, Outcome } from "../api/records.ts";
import type {
  Earlier,
  Limit,
  Retry,
  SpendCode,
  Spender,
  SpendOptions,
  Spends,
  Spent,
  UnknownCall,
} from "../api/spends.ts";
import { boundedFacts } from "../chain.ts";
import type { Companion, Entry, Journal } from "../journal.ts";
import { receiptFor } from "../receipt.ts";
import type { Sql } from "../sql/driver.ts";
import { consumeApproval } from "./approvals.ts";
import { Backlog } from "./backlog.ts";
import { type Flight, Flights, flightOf, LEASE_MS } from "./flights.ts";
import { addToTotals, limitLocks, saveTotals } from "./limits.ts";
import type { LineageStore } from "./lineage.ts";
import { revokedParts } from "./revocations.ts";

const namedBy = (spent: Binding): CallNames => ({
  subject: spent.subject,
  session: spent.session,
  server: spent.server,
  tool: spent.tool,
  request: spent.requestDigest,
  policy: spent.policyVersion,
  registry: spent.registryVersion,
  authorization: spent.id === spent.replayId ? undefined : spent.id,
});

const unavailable = (error: unknown): Refused<"LEDGER_UNAVAILABLE"> =>
  refuse("ledger", "LEDGER_UNAVAILABLE", messageOf(error));
const expired = (): Refused<SpendCode> =>
  refuse("ledger", "AUTHORIZATION_EXPIRED", "the authorization has expired; make the call again");
const revoked = (part: string): Refused<SpendCode> =>
  refuse("ledger", "AUTHORIZATION_REVOKED", `this ${part} has been revoked`);

export class SpendStore implements Spends {
  readonly flights: Flights;
  readonly #journal: Journal;
  readonly #lineage: LineageStore;
  readonly #backlog: Backlog;
  /** This process's running calls that have no row in `flights`, which is most reads. */
  readonly #unlisted = new Map<string, CallFacts>();
  /** Those that have one, whose leases this process renews. */
  readonly #leased = new Set<string>();
  #renewal: NodeJS.Timeout | undefined;

  constructor(journal: Journal, lineage: LineageStore) {
    this.#journal = journal;
    this.#lineage = lineage;
    this.flights = new Flights(journal);
    this.#backlog = new Backlog(journal, this.flights);
  }

  async spend(
    validated: ValidatedAuthorization,
    details: CallDetails,
    options: SpendOptions = {},
  ): Promise<Result<Spent>> {
    const genuine = consumptionOf(validated, this.#journal.clock.now());
    if (!genuine.ok) return genuine;
    const spent = genuine.value;
    if (spent.tenant !== this.#journal.tenant)
      return refuse("ledger", "TENANT_MISMATCH", "the authorization belongs to another tenant");
    try {
      const { replayId: id, approval } = spent;
      const { limits, handedOff, marks } = options;
      const idempotencyKey = spent.consumptionId ?? undefined;
      const call = boundedFacts(details, namedBy(spent));
      const effectful = isEffectful(call.effects);
      const blocks = effectful && !handedOff;
      const flight = blocks || idempotencyKey !== undefined ? flightOf(id, call, blocks, idempotencyKey) : undefined;
      const event: AuditEvent = { type: "call", verdict: "allow", spend: id, approval: approval?.id, ...call };
      if (marks) await this.#lineage.trimByLot(marks);
      const plain = idempotencyKey === undefined && !approval && !limits?.length;
      const companion = effectful || marks ? this.#companionOf(flight, marks) : undefined;
      if (!plain || !(await this.#journal.trySpend(event, spent, companion))) {
        const stopped = await this.#journal.write(
          (entry) => this.#spendIn(entry, spent, event, flight, options),
          effectful,
        );
        if (stopped) return stopped;
      }
      if (flight) this.#lease(id);
      else if (!handedOff) this.#unlisted.set(id, call);
      return accept(receiptFor(spent));
    } catch (error) {
      return unavailable(error);
    }
  }

  #companionOf(flight: Flight | undefined, marks: Marks | undefined): Companion {
    return {
      isClear: async (sql, now): Promise<boolean> => {
        if (flight) await sql.lock([flight.fingerprint]);
        return !flight || !(await this.flights.twin({ sql, now }, flight));
      },
      write: (sql, now): Promise<void> => this.#start(sql, now, flight, marks),
    };
  }

  async #start(sql: Sql, now: number, flight: Flight | undefined, marks: Marks | undefined): Promise<void> {
    if (flight) await this.flights.start(sql, now, flight);
    if (marks) await this.#lineage.putIn(sql, marks);
  }

  /** Writes nothing until every check has passed. Returns what stops the call, if anything does. */
  async #spendIn(
    entry: Entry,
    spent: Binding,
    event: AuditEvent,
    flight: Flight | undefined,
    { limits = [], allowRepeat, marks }: SpendOptions,
  ): Promise<Result<Spent, SpendCode> | undefined> {
    const { sql, now } = entry;
    const { tenant, approval } = spent;
    await sql.lock([...limitLocks(spent, limits), ...(flight ? [flight.fingerprint] : [])]);
    // Read before the revocations: a prune that deletes this record has by then revoked its authorization.
    const [used] = await sql.all("SELECT 1 FROM records WHERE tenant = $1 AND spend = $2", [tenant, spent.replayId]);
    const parts = await revokedParts(sql, tenant, spent);
    const part = parts.find((found) => found !== "pruned");
    if (part) return revoked(part);
    if (flight?.idempotencyKey !== undefined) {
      const earlier = await this.flights.earlier(sql, flight.idempotencyKey, flight.call);
      if (!earlier.ok) return earlier;
      if (earlier.value) return accept({ run: false, ...earlier.value });
    }
    if (used) return refuse("ledger", "AUTHORIZATION_SPENT", "this authorization has been used; make the call again");
    if (parts.length > 0 || now >= spent.expiresAt) return expired();
    const totals = await addToTotals(sql, tenant, spent, limits);
    if (!totals.ok) return totals;
    const twin = flight?.blocks && !approval && !allowRepeat && (await this.flights.twin(entry, flight));
    if (twin) return twin;
    if (approval && !(await consumeApproval(entry, spent, approval.id)))
      return refuse("approval", "APPROVAL_SPENT", "the approval has been used or has expired; make the call again");
    await entry.append(event, spent);
    await saveTotals(sql, tenant, totals.value);
    if (flight?.blocks && approval) await this.flights.excuseTwins(entry, flight);
    await this.#start(sql, now, flight, marks);
    return undefined;
  }

  hasRoom(spender: Spender, limits: readonly Limit[]): Promise<Result<unknown, "LIMIT_EXCEEDED">> {
    return addToTotals(this.#journal.driver, this.#journal.tenant, spender, limits);
  }

  async finish(id: string, outcome: Outcome, result?: string, output?: string): Promise<void> {
    this.#unlisted.delete(id);
    if (!this.#leased.delete(id)) return this.#backlog.outcome(id, outcome, output);
    const record = async ({ sql, append }: Entry): Promise<void> => {
      // A slow writer may have been taken for dead. It still knows best.
      await this.flights.end(sql, id, ["running", "unknown"], outcome, result);
      await append({ type: "outcome", outcome, spends: [id], output });
    };
    try {
      const plain = outcome !== "unknown" && output === undefined;
      if (plain && (await this.flights.conclude(id, outcome))) this.#backlog.concluded();
      else await this.#journal.write(record);
    } catch {
      this.#backlog.retry([record]);
    }
  }

  observed(call: CallFacts): Promise<void> {
    const event: AuditEvent = { type: "call", verdict: "allow", ...boundedFacts(call) };
    return this.#journal.write(({ append }) => append(event), isEffectful(call.effects));
  }

  refused(call: CallFacts, objection: Objection): Promise<void> {
    return this.#backlog.refusal(call, objection);
  }

  async recall(idempotencyKey: string, call: CallFacts, retry: Retry): Promise<Result<Earlier | undefined, SpendCode>> {
    const { driver } = this.#journal;
    try {
      const stopped = await this.#revocation(driver, call, retry);
      return stopped ?? (await this.flights.earlier(driver, idempotencyKey, boundedFacts(call)));
    } catch (error) {
      return unavailable(error);
    }
  }

  /** For a call that spends nothing new, and so has nothing to fear from a prune. */
  async #revocation(sql: Sql, call: CallFacts, { id, issuedAt }: Retry): Promise<Refused<SpendCode> | undefined> {
    const { subject, session, policy: policyVersion = "" } = call;
    const parts = await revokedParts(sql, this.#journal.tenant, { id, issuedAt, subject, session, policyVersion });
    const part = parts.find((found) => found !== "pruned");
    return part && revoked(part);
  }

  async suspend(id: string, round: number, expiresAt: number): Promise<void> {
    const call = this.#unlisted.get(id);
    await this.#journal.write(async ({ sql, now }) => {
      if (call) await this.flights.start(sql, now, flightOf(id, call, false));
      await this.flights.suspend(sql, id, round, expiresAt);
    });
    this.#unlisted.delete(id);
    this.#leased.delete(id);
  }

  async resume(id: string, round: number, call: CallFacts): Promise<Result<undefined, SpendCode>> {
    const invalid = refuse("ledger", "CONTINUATION_INVALID", "this call is not waiting for that input; start it again");
    const resumeIn = async (entry: Entry): Promise<Result<undefined, SpendCode>> => {
      const original = await this.flights.waiting(entry, id, round, boundedFacts(call));
      if (!original) return invalid;
      const held = { id: original.call.authorization ?? id, issuedAt: original.startedAt };
      const stopped = await this.#revocation(entry.sql, original.call, held);
      if (stopped) return stopped;
      if (!(await this.flights.resume(entry, id, round))) return invalid;
      await entry.append({ type: "continuation", spend: id, round });
      return accept(undefined);
    };
    const result = await this.#journal.write(resumeIn, isEffectful(call.effects)).catch(unavailable);
    if (result.ok) this.#lease(id);
    return result;
  }

  unknown(): Promise<UnknownCall[]> {
    return this.flights.unknown();
  }

  async reconcile(id: string, outcome: "ok" | "error", by: string): Promise<boolean> {
    await this.flights.reap();
    return this.#journal.write(async ({ sql, append }) => {
      const ended = await this.flights.end(sql, id, ["unknown"], outcome);
      if (ended) await append({ type: "outcome", outcome, spends: [id], by });
      return ended;
    }, true);
  }

  /** Writes what this process has batched, and the outcomes that other processes have left in their flights. */
  async flush(): Promise<void> {
    await this.#backlog.adopt();
    await this.#backlog.flush();
  }

  async close(): Promise<void> {
    clearInterval(this.#renewal);
    await Promise.all([...this.#leased, ...this.#unlisted.keys()].map((id) => this.finish(id, "unknown")));
    await this.#backlog.close();
  }

  #lease(id: string): void {
    this.#leased.add(id);
    this.#renewal ??= setInterval(() => {
      // A lease that cannot be renewed runs out, which errs toward asking.
      if (this.#leased.size > 0) this.flights.renew([...this.#leased]).catch(() => {});
    }, LEASE_MS / 3).unref();
  }
}
