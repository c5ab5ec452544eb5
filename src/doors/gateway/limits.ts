// What one subject, and all together, may use of a gateway.

import type { ServerResponse } from "node:http";
import type { GatewayTable } from "../../config/gateway.ts";
import type { Link } from "./link.ts";
import { Rejection, retryAfter } from "./reply.ts";

/** What the gateway keeps between requests, in either era. */
export interface PooledSession {
  readonly link: Link;
  /** Ends the streams that would never end by themselves. */
  endListeningStreams(): void;
}

interface PoolEntry {
  readonly session: PooledSession;
  readonly owner: string;
  users: number;
  usedAt: number;
}

const DEFAULTS = { max_sessions: 4096, max_sessions_per_subject: 32, idle_seconds: 1800 };
/** Without authentication all clients are one subject, with nobody to be fair to. */
const FOR_ONE_PERSON = { max_sessions: 256, max_sessions_per_subject: Number.POSITIVE_INFINITY };
const LONGEST_SWEEP_MS = 30_000;

/** Bounds the sessions, and with them the child processes. One that no request uses may be ended. */
export class Pool {
  readonly #limits: typeof DEFAULTS;
  readonly #entries = new Map<string, PoolEntry>();
  readonly #closing = new Set<Promise<void>>();
  readonly #sweeper: NodeJS.Timeout;

  constructor(table: GatewayTable) {
    this.#limits = { ...DEFAULTS, ...(!table.auth && FOR_ONE_PERSON), ...table };
    const idleMs = this.#limits.idle_seconds * 1000;
    this.#sweeper = setInterval(() => this.#sweep(idleMs), Math.min(idleMs / 2, LONGEST_SWEEP_MS)).unref();
  }

  get size(): number {
    return this.#entries.size;
  }

  has(key: string): boolean {
    return this.#entries.has(key);
  }

  /** The session with this key, which is then kept at least until `response` has closed. */
  hold(key: string, response: ServerResponse): PooledSession | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    const release = (): void => {
      entry.users--;
      entry.usedAt = performance.now();
    };
    entry.users++;
    if (response.destroyed) release();
    else response.once("close", release);
    return entry.session;
  }

  /** `make` gets a promise that settles once the session that this one replaces, if any, has closed. */
  add<Made extends PooledSession>(
    key: string,
    owner: string,
    response: ServerResponse,
    make: (slotFree: Promise<void>) => Made,
  ): Made {
    const session = make(this.#makeRoom(owner));
    this.#entries.set(key, { session, owner, users: 0, usedAt: 0 });
    void session.link.ended.then(() => {
      session.endListeningStreams();
      if (this.#entries.get(key)?.session === session) this.#entries.delete(key);
    });
    this.hold(key, response);
    return session;
  }

  end(key: string, reason: string): Promise<void> {
    const link = this.#entries.get(key)?.session.link;
    if (!link) return Promise.resolve();
    this.#entries.delete(key);
    const closing = link.close(reason).finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
    return closing;
  }

  async drain(): Promise<void> {
    const sessions = Array.from(this.#entries.values(), ({ session }) => session);
    for (const session of sessions) session.endListeningStreams();
    await Promise.all(sessions.map(({ link }) => link.drain()));
  }

  async close(reason: string): Promise<void> {
    clearInterval(this.#sweeper);
    for (const key of this.#entries.keys()) void this.end(key, reason);
    await Promise.all(this.#closing);
  }

  /** Many clients never end their sessions, so at a limit the longest unused one gives way. */
  #makeRoom(owner: string): Promise<void> {
    const { max_sessions: most, max_sessions_per_subject: mostEach } = this.#limits;
    const all = [...this.#entries];
    const own = all.filter(([, entry]) => entry.owner === owner);
    const full = own.length >= mostEach ? own : all.length >= most ? all : undefined;
    if (!full)
      return all.length + this.#closing.size < most ? Promise.resolve() : Promise.all(this.#closing).then(() => {});
    const [oldest] = full.filter(([, { users }]) => users === 0).sort(([, a], [, b]) => a.usedAt - b.usedAt);
    if (oldest) return this.end(oldest[0], "the session gave way to a newer one");
    throw full === own
      ? new Rejection(429, `you have ${mostEach} sessions in use already`, retryAfter(5))
      : new Rejection(503, `this gateway has ${most} sessions in use already`, retryAfter(5));
  }

  #sweep(idleMs: number): void {
    for (const [key, { users, usedAt }] of this.#entries)
      if (users === 0 && performance.now() - usedAt > idleMs) void this.end(key, "the session was idle for too long");
  }
}

const MINUTE_MS = 60_000;

/** Lets each subject spend a minute's allowance at once, and earn it back evenly. */
export class RateLimit {
  readonly #perMinute: number;
  /** When each subject's allowance will be full again, least recently used first. */
  readonly #fullAt = new Map<string, number>();

  constructor(perMinute: number) {
    this.#perMinute = perMinute;
  }

  take(owner: string, requests: number, now = performance.now()): void {
    const owed = Math.max((this.#fullAt.get(owner) ?? now) - now, 0) + (requests * MINUTE_MS) / this.#perMinute;
    // Whole milliseconds, so that rounding never costs the last request of an allowance.
    const excess = Math.floor(owed - MINUTE_MS);
    if (excess > 0)
      throw new Rejection(429, `more than ${this.#perMinute} requests a minute`, retryAfter(excess / 1000));
    this.#fullAt.delete(owner);
    for (const [other, at] of this.#fullAt) {
      if (at > now) break;
      this.#fullAt.delete(other);
    }
    this.#fullAt.set(owner, now + owed);
  }
}
