import type { Binding } from "../../kernel/binding.ts";
import { accept, type Result, refuse } from "../../kernel/refusal.ts";
import {
  type AnswerCode,
  type NewQuestion,
  type Remembered,
  type StoredQuestion,
  whyNotPermitted,
} from "../api/approvals.ts";
import { ANSWERS, type Answer, type AuditEvent, type CallFacts } from "../api/records.ts";
import { boundedFacts } from "../chain.ts";
import { shortId } from "../ids.ts";
import type { LogTransaction, LogWriter } from "../log-writer.ts";
import { fromColumn, type Sql, toColumn } from "../sql/driver.ts";
import { announce } from "./announcements.ts";
import { HANDOFF_MS } from "./handoffs.ts";

/** For each subject, so that one flooding agent cannot keep others from asking. */
const MOST_PENDING = 100;
const MOST_HOST_CALLS = 20;
/** A closed question is kept this long, so that a late answer is told what became of it. */
const KEPT_MS = 86_400_000;
/** No host says when a session ends, and one may be resumed days later. */
const SESSION_ANSWER_MS = 7 * 86_400_000;

interface QuestionRow {
  readonly id: string;
  readonly binding: string;
  readonly state: StoredQuestion["state"];
  readonly asked_at: number;
  readonly expires_at: number;
  readonly facts: string;
  readonly display: string | null;
  readonly answered_by: string | null;
}

type QuestionFacts = Pick<StoredQuestion, "remember" | "call" | "reasons" | "approvers" | "announced" | "hostCalls">;

function questionOf(row: QuestionRow, now: number): StoredQuestion {
  const facts = fromColumn<QuestionFacts>(row.facts);
  const lapsed = row.expires_at <= now && (row.state === "pending" || row.state === "granted");
  return {
    ...facts,
    id: row.id,
    binding: row.binding,
    askedAt: row.asked_at,
    expiresAt: row.expires_at,
    state: lapsed ? "expired" : row.state,
    answers: ANSWERS.filter((answer) => answer === "once" || answer === "no" || facts.remember?.[answer] !== undefined),
    display: row.display === null || lapsed ? undefined : fromColumn(row.display),
    answeredBy: row.answered_by === null ? undefined : fromColumn(row.answered_by),
  };
}

function approvalEvent(question: string, answer: Answer | "revoked", by: string, call: CallFacts): AuditEvent {
  const { subject, session, server, tool, destinations } = call;
  return { type: "approval", question, answer, by, subject, session, server, tool, destinations };
}

/** A host may ask in its own way, with ids of its own. If the id is one of our questions, that must grant this request. */
export async function consumeApproval({ sql, now }: LogTransaction, spent: Binding, id: string): Promise<boolean> {
  const which = [spent.tenant, id];
  const [row] = await sql.all<QuestionRow>("SELECT * FROM questions WHERE tenant = $1 AND id = $2", which);
  if (row) {
    const { state, call } = questionOf(row, now);
    if (state !== "granted" || call.request !== spent.requestDigest || call.subject !== spent.subject) return false;
    if (
      !(await sql.run(
        "UPDATE questions SET state = 'spent' WHERE tenant = $1 AND id = $2 AND state = 'granted'",
        which,
      ))
    )
      return false;
  }
  return (await sql.run("INSERT INTO spent_approvals VALUES ($1, $2) ON CONFLICT DO NOTHING", which)) > 0;
}

export class Approvals {
  readonly #writer: LogWriter;
  readonly #tenant: string;

  constructor(writer: LogWriter) {
    this.#writer = writer;
    this.#tenant = writer.tenant;
  }

  /** Returns the live (pending, granted or denied) question with this binding, or else a new one. */
  ask({
    binding,
    remember,
    reasons,
    display,
    expiresAt,
    inHost,
    ...rest
  }: NewQuestion): Promise<Result<StoredQuestion, "TOO_MANY_QUESTIONS">> {
    const call = { ...boundedFacts(rest.call), arguments: undefined };
    const subject = toColumn(call.subject);
    return this.#writer.write(async ({ sql, now }) => {
      await sql.lock([`questions ${subject}`]);
      const live = !inHost && (await this.#live(sql, binding));
      if (live) return accept(await this.#addHostCalls(sql, live, rest.hostCalls));
      await this.#eraseExpired(sql);
      const waiting = await sql.all(
        "SELECT 1 FROM questions WHERE tenant = $1 AND state = 'pending' AND subject = $2",
        [this.#tenant, subject],
      );
      if (!inHost && waiting.length >= MOST_PENDING)
        return refuse(
          "approval",
          "TOO_MANY_QUESTIONS",
          `${MOST_PENDING} questions already wait for an answer; ask the user to answer them first`,
        );
      const facts = toColumn({ ...rest, remember, call, reasons });
      const id = shortId();
      const [state, shown] = inHost ? (["in-host", null] as const) : (["pending", toColumn(display)] as const);
      const values = [this.#tenant, id, binding, subject, state, now, expiresAt, facts, shown];
      await sql.run("INSERT INTO questions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, NULL)", values);
      if (rest.announced) await announce(sql, this.#tenant, id, rest.announced.webhook, now);
      const row = { id, binding, state, asked_at: now, expires_at: expiresAt, facts, display: shown };
      return accept(questionOf({ ...row, answered_by: null }, now));
    });
  }

  /** The live question with this binding. */
  find(binding: string): Promise<StoredQuestion | undefined> {
    return this.#live(this.#writer.driver, binding);
  }

  async get(id: string): Promise<StoredQuestion | undefined> {
    return (await this.#select(this.#writer.driver, "id = $2", id))[0];
  }

  async pending(): Promise<StoredQuestion[]> {
    const { driver } = this.#writer;
    const questions = await this.#select(driver, "state = $2", "pending");
    if (questions.some(({ state }) => state === "expired")) await this.removeExpired();
    return questions.filter(({ state }) => state === "pending").sort((a, b) => a.askedAt - b.askedAt);
  }

  /** The first answer wins. Every yes also grants the exact request once. */
  async answer(
    id: string,
    answer: Answer,
    by: string,
    groups: readonly string[] = [],
  ): Promise<Result<StoredQuestion, AnswerCode>> {
    const result = await this.#answer(id, answer, by, groups);
    await this.#writer.driver.truncateWal?.();
    return result;
  }

  #answer(
    id: string,
    answer: Answer,
    by: string,
    groups: readonly string[],
  ): Promise<Result<StoredQuestion, AnswerCode>> {
    return this.#writer.write(async ({ sql, now, append }): Promise<Result<StoredQuestion, AnswerCode>> => {
      await sql.lock([`question ${id}`]);
      const [question] = await this.#select(sql, "id = $2", id);
      if (!question) return refuse("approval", "QUESTION_UNKNOWN", "no question has this id");
      if (question.state === "in-host")
        return refuse("approval", "QUESTION_CLOSED", "the agent's host shows this question, so answer it there");
      const closed = question.state === "expired" ? "has expired" : "was already answered";
      if (question.state !== "pending") return refuse("approval", "QUESTION_CLOSED", `this question ${closed}`);
      const forbidden = whyNotPermitted(question, by, groups);
      if (forbidden) return refuse("approval", "ANSWER_NOT_PERMITTED", forbidden);
      if (!question.answers.includes(answer))
        return refuse("approval", "ANSWER_NOT_OFFERED", `this question takes only: ${question.answers.join(", ")}`);
      const state = answer === "no" ? "denied" : "granted";
      const expiresAt = now + question.expiresAt - question.askedAt;
      const answered = await sql.run(
        `UPDATE questions SET state = $3, expires_at = $4, answered_by = $5, display = NULL
         WHERE tenant = $1 AND id = $2 AND state = 'pending'`,
        [this.#tenant, id, state, expiresAt, toColumn(by)],
      );
      if (!answered) return refuse("approval", "QUESTION_CLOSED", "this question has expired");
      if (answer === "session" || answer === "always") await this.#remember(sql, question, answer, by, now);
      if (question.announced) await announce(sql, this.#tenant, id, question.announced.webhook, now);
      await append(approvalEvent(id, answer, by, question.call));
      return accept({ ...question, state, expiresAt, display: undefined, answeredBy: by });
    }, true);
  }

  async #remember(
    sql: Sql,
    { id, call, remember = {} }: StoredQuestion,
    span: Remembered["span"],
    by: string,
    now: number,
  ): Promise<void> {
    const [binding, session, expiresAt] =
      span === "always" ? [remember.always ?? id, null, null] : [id, remember.session ?? null, now + SESSION_ANSWER_MS];
    const grants = span === "session" ? remember.grants : undefined;
    const remembered: Remembered = { id, binding, span, grants, call, by, at: this.#writer.clock.wall() };
    await sql.run(
      `INSERT INTO remembered VALUES ($1, $2, $3, $4, $5, $6)
       ON CONFLICT (tenant, binding) DO UPDATE SET id = excluded.id, facts = excluded.facts`,
      [this.#tenant, binding, id, toColumn(remembered), session, expiresAt],
    );
  }

  /** The answers that hold in the session with this key. */
  async ofSession(session: string): Promise<Remembered[]> {
    const { driver, clock } = this.#writer;
    const query = "SELECT facts FROM remembered WHERE tenant = $1 AND session = $2 AND expires_at > $3";
    const rows = await driver.all<{ facts: string }>(query, [this.#tenant, session, clock.now()]);
    return rows.map(({ facts }) => fromColumn<Remembered>(facts));
  }

  /** Records the answer to a question that a host showed, however late. A yes holds for the session if that was offered. */
  answeredInHost(id: string, yes: boolean, by: string): Promise<void> {
    return this.#writer.write(async ({ sql, now, append }) => {
      const [question] = await this.#select(sql, "id = $2", id);
      const closed = await sql.run(
        "UPDATE questions SET state = 'spent', answered_by = $3 WHERE tenant = $1 AND id = $2 AND state = 'in-host'",
        [this.#tenant, id, toColumn(by)],
      );
      if (!question || !closed) return;
      const answer = !yes ? "no" : question.answers.includes("session") ? "session" : "once";
      if (answer === "session") await this.#remember(sql, question, answer, by, now);
      await append(approvalEvent(id, answer, by, question.call));
    });
  }

  /** Closes a pending or granted question whose call was abandoned. */
  async withdraw(id: string): Promise<void> {
    await this.#close(this.#writer.driver, id);
    await this.#writer.driver.truncateWal?.();
  }

  /** Those with these bindings, or all. */
  async remembered(bindings?: readonly string[]): Promise<Remembered[]> {
    const { driver } = this.#writer;
    const all = "SELECT facts FROM remembered WHERE tenant = $1";
    const rows = await (bindings
      ? driver.all<{ facts: string }>(`${all} AND binding IN (SELECT value FROM ${driver.dialect.items("$2")})`, [
          this.#tenant,
          toColumn(bindings),
        ])
      : driver.all<{ facts: string }>(all, [this.#tenant]));
    return rows.map(({ facts }) => fromColumn<Remembered>(facts)).sort((a, b) => a.at - b.at);
  }

  revoke(id: string, by: string): Promise<boolean> {
    return this.#writer.write(async ({ sql, append }) => {
      const [row] = await sql.all<{ facts: string }>(
        "DELETE FROM remembered WHERE tenant = $1 AND id = $2 RETURNING facts",
        [this.#tenant, id],
      );
      if (!row) return false;
      await this.#close(sql, id);
      await append(approvalEvent(id, "revoked", by, fromColumn<Remembered>(row.facts).call));
      return true;
    }, true);
  }

  async removeExpired(): Promise<void> {
    const { driver, clock } = this.#writer;
    await driver.run("DELETE FROM remembered WHERE tenant = $1 AND expires_at <= $2", [this.#tenant, clock.now()]);
    if ((await this.#eraseExpired(driver)) > 0) await driver.truncateWal?.();
  }

  async #eraseExpired(sql: Sql): Promise<number> {
    const now = this.#writer.clock.now();
    const erased = await sql.run(
      `UPDATE questions SET state = 'expired', display = NULL
       WHERE tenant = $1 AND state IN ('pending', 'granted') AND expires_at <= $2`,
      [this.#tenant, now],
    );
    await sql.run(
      "DELETE FROM questions WHERE tenant = $1 AND state IN ('denied', 'spent', 'expired') AND expires_at < $2",
      [this.#tenant, now - KEPT_MS],
    );
    await sql.run("DELETE FROM questions WHERE tenant = $1 AND state = 'in-host' AND expires_at < $2", [
      this.#tenant,
      now - HANDOFF_MS,
    ]);
    return erased;
  }

  async #addHostCalls(sql: Sql, question: StoredQuestion, added: readonly string[] = []): Promise<StoredQuestion> {
    if (added.length === 0) return question;
    const { remember, call, reasons, approvers, announced } = question;
    const hostCalls = [...new Set([...(question.hostCalls ?? []), ...added])].slice(-MOST_HOST_CALLS);
    const facts: QuestionFacts = { remember, call, reasons, approvers, announced, hostCalls };
    await sql.run("UPDATE questions SET facts = $3 WHERE tenant = $1 AND id = $2", [
      this.#tenant,
      question.id,
      toColumn(facts),
    ]);
    return { ...question, hostCalls };
  }

  async #close(sql: Sql, id: string): Promise<void> {
    await sql.run(
      "UPDATE questions SET state = 'expired', display = NULL WHERE tenant = $1 AND id = $2 AND state IN ('pending', 'granted')",
      [this.#tenant, id],
    );
  }

  async #live(sql: Sql, binding: string): Promise<StoredQuestion | undefined> {
    const now = this.#writer.clock.now();
    const questions = await this.#select(sql, "binding = $2 AND state IN ('pending', 'granted', 'denied')", binding);
    return questions.find(({ expiresAt }) => expiresAt > now);
  }

  async #select(sql: Sql, condition: string, value: string): Promise<StoredQuestion[]> {
    const rows = await sql.all<QuestionRow>(`SELECT * FROM questions WHERE tenant = $1 AND ${condition}`, [
      this.#tenant,
      value,
    ]);
    const now = this.#writer.clock.now();
    return rows.map((row) => questionOf(row, now));
  }
}
