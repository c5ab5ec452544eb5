import type { Binding } from "../../kernel/binding.ts";
import { isEffectful } from "../../kernel/operation.ts";
import { accept, type Refused, type Result, refuse } from "../../kernel/refusal.ts";
import { bindingToSpend, type ValidatedAuthorization } from "../../kernel/validation.ts";
import type { Marks } from "../../lineage/marks.ts";
import { messageOf } from "../../text/failure.ts";
import type {
  Activity,
  AskedQuestion,
  AuditEvent,
  CallDetails,
  CallFacts,
  CallNames,
  CallOutcome,
  Objection,
} from "../api/records.ts";
import type {
  EarlierCall,
  HostRun,
  Limit,
  Retry,
  SpendCode,
  Spender,
  SpendOptions,
  Spent,
  UnknownCall,
} from "../api/spends.ts";
import { boundedActivity, boundedFacts } from "../chain.ts";
import type { LogTransaction, LogWriter, SpendSteps } from "../log-writer.ts";
import { receiptFor } from "../receipt.ts";
import type { Sql } from "../sql/driver.ts";
import { consumeApproval } from "./approvals.ts";
import { DeferredWrites } from "./deferred.ts";
import { Handoffs } from "./handoffs.ts";
import { type InFlightCall, InFlightCalls, inFlightCallOf, LEASE_MS } from "./in-flight.ts";
import { addToTotals, limitLocks, saveTotals } from "./limits.ts";
import type { LineageStore } from "./lineage.ts";
import { revocationTargets, revoked, revokedParts } from "./revocations.ts";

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

export class Spends {
  readonly inFlight: InFlightCalls;
  readonly #writer: LogWriter;
  readonly #lineage: LineageStore;
  readonly #deferred: DeferredWrites;
  /** This process's running calls that have no in-flight row, which is most reads. */
  readonly #untracked = new Map<string, CallFacts>();
  /** Those that have one, whose leases this process renews. */
  readonly #leased = new Set<string>();
  #renewal: NodeJS.Timeout | undefined;

  constructor(writer: LogWriter, lineage: LineageStore) {
    this.#writer = writer;
    this.#lineage = lineage;
    this.inFlight = new InFlightCalls(writer);
    this.#deferred = new DeferredWrites(writer, this.inFlight);
  }

  /**
   * Spends the authorization's replay id and its approval, under its idempotency key. An approval also lets an identical
   * request run again. Never rejects: a fault is the refusal `LEDGER_UNAVAILABLE`. It records no refusal; `refused` does.
   */
  async spend(
    validated: ValidatedAuthorization,
    details: CallDetails,
    options: SpendOptions = {},
  ): Promise<Result<Spent>> {
    const genuine = bindingToSpend(validated, this.#writer.clock.now());
    if (!genuine.ok) return genuine;
    const spent = genuine.value;
    if (spent.tenant !== this.#writer.tenant)
      return refuse("ledger", "TENANT_MISMATCH", "the authorization belongs to another tenant");
    try {
      const { replayId: id, approval } = spent;
      const { limits, handedOff, marks } = options;
      const idempotencyKey = spent.consumptionId ?? undefined;
      const call = boundedFacts(details, namedBy(spent));
      const effectful = isEffectful(call.effects);
      const blocks = effectful && !handedOff;
      const tracked =
        blocks || idempotencyKey !== undefined ? inFlightCallOf(id, call, blocks, idempotencyKey) : undefined;
      const event: AuditEvent = { type: "call", verdict: "allow", spend: id, approval: approval?.id, ...call };
      if (marks) await this.#lineage.trimOccasionally(marks);
      const plain = idempotencyKey === undefined && !approval && !limits?.length;
      const steps = effectful || marks ? this.#stepsOf(tracked, marks) : undefined;
      if (!plain || !(await this.#writer.trySpend(event, spent, revocationTargets(spent), steps))) {
        const stopped = await this.#writer.write(
          (transaction) => this.#spendIn(transaction, spent, event, tracked, options),
          effectful,
        );
        if (stopped) return stopped;
      }
      if (tracked) this.#lease(id);
      else if (!handedOff) this.#untracked.set(id, call);
      return accept(receiptFor(spent));
    } catch (error) {
      return unavailable(error);
    }
  }

  #stepsOf(tracked: InFlightCall | undefined, marks: Marks | undefined): SpendSteps {
    return {
      isClear: async (sql, now): Promise<boolean> => {
        if (tracked) await sql.lock([tracked.fingerprint]);
        return !tracked || !(await this.inFlight.identical({ sql, now }, tracked));
      },
      write: (sql, now): Promise<void> => this.#start(sql, now, tracked, marks),
    };
  }

  async #start(sql: Sql, now: number, tracked: InFlightCall | undefined, marks: Marks | undefined): Promise<void> {
    if (tracked) await this.inFlight.start(sql, now, tracked);
    if (marks) await this.#lineage.putIn(sql, marks);
  }

  /** Writes nothing until every check has passed. Returns what stops the call, if anything does. */
  async #spendIn(
    transaction: LogTransaction,
    spent: Binding,
    event: AuditEvent,
    tracked: InFlightCall | undefined,
    { limits = [], allowRepeat, marks }: SpendOptions,
  ): Promise<Result<Spent, SpendCode> | undefined> {
    const { sql, now } = transaction;
    const { tenant, approval } = spent;
    await sql.lock([...limitLocks(spent, limits), ...(tracked ? [tracked.fingerprint] : [])]);
    // Read before the revocations: a prune that deletes this record has by then revoked its authorization.
    const [used] = await sql.all("SELECT 1 FROM records WHERE tenant = $1 AND spend = $2", [tenant, spent.replayId]);
    const parts = await revokedParts(sql, tenant, spent);
    const part = parts.find((found) => found !== "pruned");
    if (part) return revoked(part);
    if (tracked?.idempotencyKey !== undefined) {
      const earlier = await this.inFlight.earlier(sql, tracked.idempotencyKey, tracked.call);
      if (!earlier.ok) return earlier;
      if (earlier.value) return accept({ run: false, ...earlier.value });
    }
    if (used) return refuse("ledger", "AUTHORIZATION_SPENT", "this authorization has been used; make the call again");
    if (parts.length > 0 || now >= spent.expiresAt) return expired();
    const totals = await addToTotals({ sql, now }, tenant, spent, limits);
    if (!totals.ok) return totals;
    const identical =
      tracked?.blocks && !approval && !allowRepeat && (await this.inFlight.identical(transaction, tracked));
    if (identical) return identical;
    if (approval && !(await consumeApproval(transaction, spent, approval.id)))
      return refuse("approval", "APPROVAL_SPENT", "the approval has been used or has expired; make the call again");
    await transaction.append(event, spent);
    await saveTotals(sql, tenant, totals.value);
    if (tracked?.blocks && approval) await this.inFlight.unblockRepeats(transaction, tracked);
    await this.#start(sql, now, tracked, marks);
    return undefined;
  }

  /** Whether the limits have room now. Only `spend` takes any of it. */
  hasRoom(spender: Spender, limits: readonly Limit[]): Promise<Result<unknown, "LIMIT_EXCEEDED">> {
    const { driver, clock, tenant } = this.#writer;
    return addToTotals({ sql: driver, now: clock.now() }, tenant, spender, limits);
  }

  /** Never rejects: what cannot be written now is tried again. `result` is kept only under an idempotency key. */
  async finish(id: string, outcome: CallOutcome, result?: string, output?: string): Promise<void> {
    if (this.#untracked.delete(id)) return this.#deferred.outcome(id, outcome, output);
    // A call that was handed off has no row that would keep its outcome safe until a batch is written.
    if (!this.#leased.delete(id))
      return this.#deferred.writeOrRetry(({ append }) => append({ type: "outcome", outcome, spends: [id], output }));
    const record = async ({ sql, append }: LogTransaction): Promise<void> => {
      // Another process may have marked a slow call as unknown. The real outcome replaces that.
      await this.inFlight.end(sql, id, ["running", "unknown"], outcome, result);
      await append({ type: "outcome", outcome, spends: [id], output });
    };
    try {
      const plain = outcome !== "unknown" && output === undefined;
      if (plain && (await this.inFlight.conclude(id, outcome))) this.#deferred.concluded();
      else await this.#writer.write(record);
    } catch {
      this.#deferred.retry([record]);
    }
  }

  /** Records a call that observe mode lets through although it could not be authorized. */
  observed(call: CallFacts): Promise<void> {
    const event: AuditEvent = { type: "call", verdict: "allow", ...boundedFacts(call) };
    return this.#writer.write(({ append }) => append(event), isEffectful(call.effects));
  }

  /** Checks nothing, since the call has run. A second report of one id adds only its outcome. Never rejects. */
  ranInHost({ id, call, approval, limits = [], outcome }: HostRun): Promise<void> {
    return this.#deferred.writeOrRetry(async ({ sql, now, append }) => {
      const { tenant } = this.#writer;
      const [known] = await sql.all("SELECT 1 FROM records WHERE tenant = $1 AND spend = $2", [tenant, id]);
      if (!known) {
        await sql.lock(limitLocks(call, limits));
        const totals = await addToTotals({ sql, now }, tenant, call, limits);
        if (totals.ok) await saveTotals(sql, tenant, totals.value);
        const event = { type: "call", verdict: "allow", spend: id, approval, ...boundedFacts(call) } as const;
        await append(event, { replayId: id, issuedAt: now });
      }
      if (outcome) await append({ type: "outcome", outcome, spends: [id] });
    }, true);
  }

  /** Adds to what is known of a call, from any process and any number of times. Never rejects. */
  async noteActivity(id: string, activity: Activity): Promise<void> {
    // If a host asked about the call, the sandbox's report is the first news that it ran, and may be the only one.
    const handoff = await new Handoffs(this.#writer).find(id).catch(() => undefined);
    if (handoff?.told === "ask") await this.ranInHost({ ...handoff, approval: handoff.question });
    const event = { type: "activity", spend: id, ...boundedActivity(activity) } as const;
    return this.#deferred.writeOrRetry(({ append }) => append(event));
  }

  /** Records a call that did not run, or not yet. Never rejects. */
  refused(call: CallFacts, objection: Objection, asked?: AskedQuestion): Promise<void> {
    return this.#deferred.refusal(call, objection, asked);
  }

  /** For answering a retry before anything is asked again. Like `spend`, it tells a revoked caller nothing. */
  async recall(
    idempotencyKey: string,
    call: CallFacts,
    retry: Retry,
  ): Promise<Result<EarlierCall | undefined, SpendCode>> {
    const { driver } = this.#writer;
    try {
      const stopped = await this.#revocation(driver, call, retry);
      return stopped ?? (await this.inFlight.earlier(driver, idempotencyKey, boundedFacts(call)));
    } catch (error) {
      return unavailable(error);
    }
  }

  /** Checks a call that spends nothing new, so the revocation that pruning makes does not apply. */
  async #revocation(sql: Sql, call: CallFacts, { id, issuedAt }: Retry): Promise<Refused<SpendCode> | undefined> {
    const { subject, session, policy: policyVersion = "" } = call;
    const parts = await revokedParts(sql, this.#writer.tenant, { id, issuedAt, subject, session, policyVersion });
    const part = parts.find((found) => found !== "pruned");
    return part && revoked(part);
  }

  /** The call, spent or resumed by this process, waits for input. Rounds must rise. */
  async suspend(id: string, round: number, expiresAt: number): Promise<void> {
    const call = this.#untracked.get(id);
    await this.#writer.write(async ({ sql, now }) => {
      if (call) await this.inFlight.start(sql, now, inFlightCallOf(id, call, false));
      await this.inFlight.suspend(sql, id, round, expiresAt);
    });
    this.#untracked.delete(id);
    this.#leased.delete(id);
  }

  /** Succeeds once for each round, in any process, for the request that was spent. Follow it with `finish`. */
  async resume(id: string, round: number, call: CallFacts): Promise<Result<undefined, SpendCode>> {
    const invalid = refuse("ledger", "CONTINUATION_INVALID", "this call is not waiting for that input; start it again");
    const resumeIn = async (transaction: LogTransaction): Promise<Result<undefined, SpendCode>> => {
      const original = await this.inFlight.waiting(transaction, id, round, boundedFacts(call));
      if (!original) return invalid;
      const held = { id: original.call.authorization ?? id, issuedAt: original.startedAt };
      const stopped = await this.#revocation(transaction.sql, original.call, held);
      if (stopped) return stopped;
      if (!(await this.inFlight.resume(transaction, id, round))) return invalid;
      await transaction.append({ type: "continuation", spend: id, round });
      return accept(undefined);
    };
    const result = await this.#writer.write(resumeIn, isEffectful(call.effects)).catch(unavailable);
    if (result.ok) this.#lease(id);
    return result;
  }

  /** Calls that were cut off, those of dead processes included. */
  unknown(): Promise<UnknownCall[]> {
    return this.inFlight.unknown();
  }

  /** False if no such call is unknown. */
  async reconcile(id: string, outcome: "ok" | "error", by: string): Promise<boolean> {
    await this.inFlight.endAbandoned();
    return this.#writer.write(async ({ sql, append }) => {
      const ended = await this.inFlight.end(sql, id, ["unknown"], outcome);
      if (ended) await append({ type: "outcome", outcome, spends: [id], by });
      return ended;
    }, true);
  }

  /** Writes what this process has batched, and the outcomes that other processes have left in in-flight rows. */
  async flush(): Promise<void> {
    await this.#deferred.logPendingOutcomes();
    await this.#deferred.flush();
  }

  async close(): Promise<void> {
    clearInterval(this.#renewal);
    await Promise.all([...this.#leased, ...this.#untracked.keys()].map((id) => this.finish(id, "unknown")));
    await this.#deferred.close();
  }

  #lease(id: string): void {
    this.#leased.add(id);
    this.#renewal ??= setInterval(() => {
      // If renewal fails the lease runs out, and an identical call then asks a person, which is safe.
      if (this.#leased.size > 0) this.inFlight.renew([...this.#leased]).catch(() => {});
    }, LEASE_MS / 3).unref();
  }
}
