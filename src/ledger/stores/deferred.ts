import type { AskedQuestion, AuditEvent, CallFacts, CallOutcome, Objection } from "../api/records.ts";
import { boundedFacts } from "../chain.ts";
import type { LogTransaction, LogWriter } from "../log-writer.ts";
import type { InFlightCalls } from "./in-flight.ts";

const OUTCOME_DELAY_MS = 250;
const RETRY_DELAY_MS = 1000;
const COUNT_DELAY_MS = 10_000;
const PENDING_RETRY_MS = 60_000;
const OUTCOMES_PER_RECORD = 200;
/** Each minute, this many refusals of the same call are stored whole, and this many of one subject's. The rest are counted. */
const WHOLE_REPEATS = 30;
const WHOLE_REFUSALS = 600;
const WINDOW_MS = 60_000;

type Job = (transaction: LogTransaction) => Promise<void>;
type Count = Extract<AuditEvent, { type: "refusals" }>;

async function appendOutcomes({ append }: LogTransaction, outcome: CallOutcome, ids: readonly string[]): Promise<void> {
  for (let start = 0; start < ids.length; start += OUTCOMES_PER_RECORD)
    await append({ type: "outcome", outcome, spends: ids.slice(start, start + OUTCOMES_PER_RECORD) });
}

/** What is written off the hot path, and tried again until the store takes it. */
export class DeferredWrites {
  readonly #writer: LogWriter;
  readonly #inFlight: InFlightCalls;
  readonly #jobs: Job[] = [];
  readonly #outcomes = new Map<CallOutcome, string[]>();
  readonly #counts = new Map<string, Count>();
  readonly #refusalsInWindow = new Map<string, number>();
  #windowEnd = 0;
  #timer: NodeJS.Timeout | undefined;
  #timerDelay = Number.POSITIVE_INFINITY;
  #hasConcluded = false;
  #nextPendingCheck = 0;
  #closed = false;

  constructor(writer: LogWriter, inFlight: InFlightCalls) {
    this.#writer = writer;
    this.#inFlight = inFlight;
  }

  outcome(id: string, outcome: CallOutcome, output?: string): void {
    const ids = this.#outcomes.get(outcome);
    if (output) this.#jobs.push(({ append }) => append({ type: "outcome", outcome, spends: [id], output }));
    else if (ids) ids.push(id);
    else this.#outcomes.set(outcome, [id]);
    this.#flushWithin(OUTCOME_DELAY_MS);
  }

  /** An in-flight row holds an outcome that the log still lacks. */
  concluded(): void {
    this.#hasConcluded = true;
    this.#flushWithin(OUTCOME_DELAY_MS);
  }

  /** Writes now if the store takes it, and otherwise later. */
  async writeOrRetry(job: Job, durable?: boolean): Promise<void> {
    await this.#writer.write(job, durable).catch(() => this.retry([job]));
  }

  retry(jobs: readonly Job[]): void {
    for (const job of jobs) this.#jobs.push(job);
    this.#flushWithin(RETRY_DELAY_MS);
  }

  async refusal(call: CallFacts, { verdict, fence, code }: Objection, asked?: AskedQuestion): Promise<void> {
    const facts = boundedFacts(call);
    const kind = `${verdict} ${fence} ${code} ${facts.subject}`;
    const sameCall = `${kind} ${facts.session} ${facts.server} ${facts.tool} ${facts.request}`;
    // A question is always named, since its call may yet run.
    const whole = verdict === "ask" || (this.#hasRoom(sameCall, WHOLE_REPEATS) && this.#hasRoom(kind, WHOLE_REFUSALS));
    // A store that is down would only make the refusal wait a second time.
    if (whole && code !== "LEDGER_UNAVAILABLE") {
      const event = { type: "call", verdict, fence, code, ...asked, ...facts } as const;
      try {
        return await this.#writer.write(({ append }) => append(event));
      } catch {
        // It is counted instead, and the count is written when the store is back.
      }
    }
    const count = (this.#counts.get(kind)?.count ?? 0) + 1;
    this.#counts.set(kind, { type: "refusals", verdict, fence, code, subject: facts.subject, count });
    this.#flushWithin(COUNT_DELAY_MS);
  }

  #hasRoom(kind: string, limit: number): boolean {
    const now = this.#writer.clock.now();
    if (now >= this.#windowEnd) {
      this.#refusalsInWindow.clear();
      this.#windowEnd = now + WINDOW_MS;
    }
    const seen = this.#refusalsInWindow.get(kind) ?? 0;
    this.#refusalsInWindow.set(kind, seen + 1);
    return seen < limit;
  }

  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timerDelay = Number.POSITIVE_INFINITY;
    const jobs = this.#takeJobs();
    if (jobs.length === 0) return;
    try {
      // Outcomes mean nothing without their calls, and must not bring back a folder that a person has removed.
      if (await this.#writer.driver.dropIfDeleted?.()) return;
      await this.#writer.write(async (transaction) => {
        for (const job of jobs) await job(transaction);
      });
    } catch {
      this.retry(jobs);
    }
  }

  /**
   * Records the outcomes that other processes have left in in-flight rows. They are safe there, so a store that is
   * locked, read-only or damaged must not make a reader fail, or wait again for each page.
   */
  async logPendingOutcomes(): Promise<void> {
    const { clock, driver } = this.#writer;
    if (clock.now() < this.#nextPendingCheck) return;
    try {
      if ((await driver.dropIfDeleted?.()) || !(await this.#inFlight.anyConcluded())) return;
      await this.#writer.write((transaction) => this.#appendConcluded(transaction));
    } catch {
      this.#nextPendingCheck = clock.now() + PENDING_RETRY_MS;
    }
  }

  async #appendConcluded(transaction: LogTransaction): Promise<void> {
    for (const outcome of ["ok", "error"] as const)
      await appendOutcomes(transaction, outcome, await this.#inFlight.takeConcluded(transaction.sql, outcome));
  }

  #takeJobs(): Job[] {
    const jobs = this.#jobs.splice(0);
    for (const count of this.#counts.values()) jobs.push(({ append }) => append(count));
    for (const [outcome, ids] of this.#outcomes) jobs.push((transaction) => appendOutcomes(transaction, outcome, ids));
    if (this.#hasConcluded) jobs.push((transaction) => this.#appendConcluded(transaction));
    this.#counts.clear();
    this.#outcomes.clear();
    this.#hasConcluded = false;
    return jobs;
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.flush();
  }

  #flushWithin(delay: number): void {
    if (this.#closed || delay >= this.#timerDelay) return;
    clearTimeout(this.#timer);
    this.#timerDelay = delay;
    this.#timer = setTimeout(() => void this.flush(), delay).unref();
  }
}
