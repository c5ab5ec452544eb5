import type { GatewayTable } from "../../config/gateway.ts";
import type { Link, WithheldUpstreamTool } from "./link.ts";
import { Rejection, retryAfter } from "./rejection.ts";

/** What the gateway keeps between requests, in either era. */
export interface Conversation {
  readonly link: Link;
  /** Ends the streams that would never end by themselves. */
  endStandingStreams(): void;
}

interface PoolEntry<T> {
  readonly conversation: T;
  readonly owner: string;
  users: number;
  usedAt: number;
}

/** A conversation that is kept at least until `release`. */
export interface Lease<T> {
  readonly conversation: T;
  readonly release: () => void;
}

const DEFAULTS = { max_sessions: 4096, max_sessions_per_subject: 32, idle_seconds: 1800 };
/** Without authentication all clients are one subject, with nobody to be fair to. */
const FOR_ONE_PERSON = { max_sessions: 256, max_sessions_per_subject: Number.POSITIVE_INFINITY };
const LONGEST_SWEEP_MS = 30_000;

/** Bounds the conversations, and with them the child processes. One that no request uses may be ended. */
export class Pool<T extends Conversation> {
  readonly #limits: typeof DEFAULTS;
  readonly #entries = new Map<string, PoolEntry<T>>();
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

  get withheld(): WithheldUpstreamTool[] {
    return [...this.#entries.values()].flatMap(({ conversation }) => conversation.link.withheld);
  }

  has(key: string): boolean {
    return this.#entries.has(key);
  }

  lease(key: string): Lease<T> | undefined {
    const entry = this.#entries.get(key);
    return entry && this.#leaseOf(entry);
  }

  add(key: string, owner: string, make: (vacancy: Promise<void>) => T): Lease<T> {
    const entry = { conversation: make(this.#makeRoom(owner)), owner, users: 0, usedAt: 0 };
    this.#entries.set(key, entry);
    void entry.conversation.link.ended.then(() => {
      entry.conversation.endStandingStreams();
      if (this.#entries.get(key) === entry) this.#entries.delete(key);
    });
    return this.#leaseOf(entry);
  }

  end(key: string, reason: string): Promise<void> {
    const link = this.#entries.get(key)?.conversation.link;
    if (!link) return Promise.resolve();
    this.#entries.delete(key);
    const closing = link.close(reason).finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
    return closing;
  }

  async drain(): Promise<void> {
    const conversations = Array.from(this.#entries.values(), ({ conversation }) => conversation);
    for (const conversation of conversations) conversation.endStandingStreams();
    await Promise.all(conversations.map(({ link }) => link.drain()));
  }

  async close(reason: string): Promise<void> {
    clearInterval(this.#sweeper);
    for (const key of this.#entries.keys()) void this.end(key, reason);
    await Promise.all(this.#closing);
  }

  #leaseOf(entry: PoolEntry<T>): Lease<T> {
    entry.users++;
    const release = (): void => {
      entry.users--;
      entry.usedAt = performance.now();
    };
    return { conversation: entry.conversation, release };
  }

  /** Many clients never end their sessions, so at a limit the longest unused one gives way. */
  #makeRoom(owner: string): Promise<void> {
    const { max_sessions: most, max_sessions_per_subject: mostEach } = this.#limits;
    const all = [...this.#entries];
    const own = all.filter(([, entry]) => entry.owner === owner);
    const crowd = own.length >= mostEach ? own : all.length >= most ? all : undefined;
    if (!crowd)
      return all.length + this.#closing.size < most ? Promise.resolve() : Promise.all(this.#closing).then(() => {});
    const [oldest] = crowd.filter(([, { users }]) => users === 0).sort(([, a], [, b]) => a.usedAt - b.usedAt);
    if (oldest) return this.end(oldest[0], "the session gave way to a newer one");
    throw crowd === own
      ? new Rejection(429, `you have ${mostEach} sessions in use already`, retryAfter(5))
      : new Rejection(503, `this gateway has ${most} sessions in use already`, retryAfter(5));
  }

  #sweep(idleMs: number): void {
    for (const [key, { users, usedAt }] of this.#entries)
      if (users === 0 && performance.now() - usedAt > idleMs) void this.end(key, "the session was idle for too long");
  }
}
