import type { ServerResponse } from "node:http";
import type { GatewayTable } from "../../config/gateway.ts";
import type { Connection } from "./connection.ts";
import { Rejection, retryAfter } from "./reply.ts";

/** What the gateway keeps between requests, in either era. */
export interface PooledSession {
  readonly connection: Connection;
  /** Ends the streams that would never end by themselves. */
  endListeningStreams(): void;
}

interface PoolEntry {
  readonly session: PooledSession;
  readonly owner: string;
  /** The requests that are using it. */
  users: number;
  usedAt: number;
}

const DEFAULTS = { max_sessions: 4096, max_sessions_per_subject: 32, idle_seconds: 1800 };
/** Without authentication all clients are one subject, with nobody to be fair to. */
const FOR_ONE_PERSON = { max_sessions: 256, max_sessions_per_subject: Number.POSITIVE_INFINITY };
const LONGEST_SWEEP_MS = 30_000;

/** Bounds the sessions, and with them the child processes. One that no request uses may be ended. */
export class SessionPool {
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
    void session.connection.ended.then(() => {
      session.endListeningStreams();
      if (this.#entries.get(key)?.session === session) this.#entries.delete(key);
    });
    this.hold(key, response);
    return session;
  }

  end(key: string, reason: string): Promise<void> {
    const connection = this.#entries.get(key)?.session.connection;
    if (!connection) return Promise.resolve();
    this.#entries.delete(key);
    const closing = connection.close(reason).finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
    return closing;
  }

  async drain(): Promise<void> {
    const sessions = Array.from(this.#entries.values(), ({ session }) => session);
    for (const session of sessions) session.endListeningStreams();
    await Promise.all(sessions.map(({ connection }) => connection.drain()));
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
    const isOwnFull = own.length >= mostEach;
    // A session that is still closing holds its process.
    if (!isOwnFull && all.length + this.#closing.size < most) return Promise.resolve();
    if (!isOwnFull && all.length < most) return Promise.all(this.#closing).then(() => {});
    const unused = (isOwnFull ? own : all).filter(([, { users }]) => users === 0);
    const [oldest] = unused.sort(([, a], [, b]) => a.usedAt - b.usedAt);
    if (oldest) return this.end(oldest[0], "the session gave way to a newer one");
    if (isOwnFull) throw new Rejection(429, `you have ${mostEach} sessions in use already`, retryAfter(5));
    throw new Rejection(503, `this gateway has ${most} sessions in use already`, retryAfter(5));
  }

  #sweep(idleMs: number): void {
    for (const [key, { users, usedAt }] of this.#entries)
      if (users === 0 && performance.now() - usedAt > idleMs) void this.end(key, "the session was idle for too long");
  }
}
