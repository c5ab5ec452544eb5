import { digest } from "../text/digest.ts";
import {
  type Activity,
  type AuditEvent,
  type AuditRecord,
  type CallDetails,
  type CallFacts,
  type CallNames,
  RECORD_VERSION,
} from "./api/records.ts";

/** The `prev` of a chain's first record. */
export const GENESIS = "0".repeat(64);

export interface Head {
  readonly seq: number;
  readonly hash: string;
}

export interface Sealed extends Head {
  readonly at: number;
  readonly body: string;
}

/** A record's hash is the SHA-256 of its stored text, which names the hash before it. */
export function seal(tenant: string, chain: string, head: Head, at: number, event: AuditEvent): Sealed {
  const seq = head.seq + 1;
  const time = new Date(at).toISOString();
  const start = JSON.stringify({ v: RECORD_VERSION, tenant, chain, seq, time, prev: head.hash });
  const body = `${start.slice(0, -1)},${JSON.stringify(event).slice(1)}`;
  return { seq, at, body, hash: digest(body) };
}

export const recordOf = ({ body, hash }: Pick<Sealed, "body" | "hash">): AuditRecord => ({ ...JSON.parse(body), hash });

export const MOST_DESTINATIONS = 200;
const LONGEST_NAME = 2000;
const LONGEST_ARGUMENTS = 65_536;

const cut = (text: string, length = LONGEST_NAME): string =>
  text.length > length ? `${text.slice(0, length)}... (${text.length} characters)` : text;

/** Copies only the fields that a record may hold, at a size that no caller can inflate. */
export function boundedFacts(call: CallFacts): CallFacts;
export function boundedFacts(call: CallDetails, names: CallNames): CallFacts;
export function boundedFacts(call: CallDetails, names: CallNames = call as CallFacts): CallFacts {
  const destinations = call.destinations
    .slice(0, MOST_DESTINATIONS)
    .map(({ kind, value, field, vouchedBy, seenIn, fetchOnly, written }) => ({
      kind,
      value: cut(value),
      field: cut(field),
      vouchedBy,
      seenIn: seenIn && cut(seenIn),
      fetchOnly,
      written,
    }));
  return {
    door: call.door,
    subject: cut(names.subject),
    session: cut(names.session),
    server: cut(names.server),
    tool: cut(names.tool),
    effects: call.effects,
    destinations,
    moreDestinations: call.destinations.length - destinations.length || call.moreDestinations,
    request: names.request,
    policy: names.policy,
    registry: names.registry,
    authorization: names.authorization,
    reasons: call.reasons,
    wouldHave: call.wouldHave,
    arguments: call.arguments && cut(call.arguments, LONGEST_ARGUMENTS),
    command: call.command && cut(call.command, LONGEST_ARGUMENTS),
    fetchers: call.fetchers?.slice(0, MOST_DESTINATIONS).map((name) => cut(name)),
    message: call.message && cut(call.message),
    project: call.project && cut(call.project),
    host: call.host && cut(call.host),
    hostSession: call.hostSession && cut(call.hostSession),
  };
}

export function boundedActivity({ contacted, blocked, changed, ...rest }: Activity): Activity {
  const lists = [contacted, blocked, changed];
  const omitted = lists.reduce((sum, list = []) => sum + Math.max(list.length - MOST_DESTINATIONS, 0), 0);
  return {
    contacted: contacted?.slice(0, MOST_DESTINATIONS).map((host) => cut(host)),
    blocked: blocked
      ?.slice(0, MOST_DESTINATIONS)
      .map(({ kind, target, reason }) => ({ kind, target: cut(target), reason: cut(reason) })),
    changed: changed?.slice(0, MOST_DESTINATIONS).map(({ path, change }) => ({ path: cut(path), change })),
    exitCode: rest.exitCode,
    declinedInHost: rest.declinedInHost,
    undone: rest.undone,
    omitted: omitted || undefined,
  };
}
