import type { GuardCore, GuardSessionOptions } from "../../guard/guard.ts";
import type { GuardSession } from "../../guard/session.ts";
import type { Guard, Session, SessionOptions } from "./api.ts";
import type { ToolsetCache } from "./toolset-cache.ts";

export interface SessionInternals {
  readonly id: string;
  readonly core: GuardCore;
  readonly session: GuardSession;
  /** The same session, for an agent that works on this machine's files. */
  readonly openLocal: (local: GuardSessionOptions["local"]) => Promise<GuardSession>;
  readonly toolsets: ToolsetCache;
  readonly approve: SessionOptions["approve"];
  readonly log: (line: string) => void;
  /** Whether the host gave the id, so that earlier turns may be on record under it. */
  readonly resumable: boolean;
  /** The framework's ids of the calls whose output this session has admitted. */
  readonly seenCalls: Set<string>;
  /** The tools, as `<server>/<tool>`, that are guarded where they run, and so need no hook. */
  readonly guardedInProcess: Set<string>;
}

// The adapters need what stands behind a guard or a session, which is no part of the public API.
export const guardInternals = new WeakMap<Guard, { readonly core: GuardCore; readonly log: (line: string) => void }>();
export const sessionInternals = new WeakMap<Session, SessionInternals>();

export function internalsOf<Key extends object, Internals>(internals: WeakMap<Key, Internals>, key: Key): Internals {
  const found = internals.get(key);
  if (found) return found;
  throw new TypeError("expected what createGuard() or guard.session() resolves to; is an await missing?");
}
