import { setTimeout as sleep } from "node:timers/promises";
import { fromEnvironment } from "../process/environment.ts";
import { codeOf, Failure, messageOf } from "../text/failure.ts";
import { counted } from "../text/words.ts";
import type { AuditRecord } from "./api/records.ts";
import { otlpLogs } from "./audit/otlp.ts";
import type { Ledger } from "./ledger.ts";
import type { TenantLedger } from "./tenant.ts";

export interface OtlpCollector {
  /** An OTLP/HTTP address. With no path, `/v1/logs` is added. */
  readonly endpoint: string;
  /** `${NAME}` in a value is read from the environment. */
  readonly headers?: Readonly<Record<string, string>>;
}

const BATCH = 500;
const TIMEOUT_MS = 10_000;
const POLL_MS = 2000;
const LONGEST_PAUSE_MS = 60_000;
const LAST_TRY_MS = 1000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;
const TOO_LARGE = 413;
const BAD_DATA = [400, TOO_LARGE, 422];

function urlOf({ endpoint }: OtlpCollector): URL {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new Failure("the audit forwarding endpoint must be an http or https URL, with any password in its headers");
  if (url.pathname === "/") url.pathname = "/v1/logs";
  return url;
}

/** Names the collector in the ledger and in messages. The query is left out, since it may hold a token. */
export function destinationOf(collector: OtlpCollector): string {
  const { origin, pathname } = urlOf(collector);
  return origin + pathname;
}

/** The collector cannot take the batch now. It is sent again, after `pauseMs` if the collector asked for a pause. */
class CollectorUnavailable extends Failure {
  readonly pauseMs: number;

  constructor(collector: OtlpCollector, cause: string, pauseMs = 0) {
    super(`audit records cannot be forwarded to ${destinationOf(collector)}: ${cause}. They stay in the ledger`);
    this.pauseMs = pauseMs;
  }
}

/** `Retry-After` is a number of seconds or a date. */
function pauseAsked({ headers }: Response): number {
  const asked = headers.get("retry-after") ?? "";
  const pauseMs = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return pauseMs > 0 ? Math.min(pauseMs, LONGEST_RETRY_AFTER_MS) : 0;
}

/** Returns how many of the records the collector rejected. OTLP forbids sending those again. */
async function send(collector: OtlpCollector, records: readonly AuditRecord[], signal: AbortSignal): Promise<number> {
  const response = await fetch(urlOf(collector), {
    method: "POST",
    headers: { ...fromEnvironment(collector.headers ?? {}), "content-type": "application/json" },
    body: otlpLogs(records),
    // A redirect would take the headers and the records to a place that the config does not name.
    redirect: "manual",
    signal,
  }).catch((error: Error) => {
    // The message of a bad header would quote its value.
    const cause = signal.aborted ? "it did not answer in time" : (codeOf(error.cause) ?? "the request failed");
    throw new CollectorUnavailable(collector, cause);
  });
  const answer = (await response.json().catch(() => undefined)) as
    | { partialSuccess?: { rejectedLogRecords?: string | number } }
    | undefined;
  if (response.ok) return Math.min(Number(answer?.partialSuccess?.rejectedLogRecords) || 0, records.length);
  if (response.status === TOO_LARGE && records.length > 1) {
    const half = records.length >> 1;
    const rejected = await send(collector, records.slice(0, half), signal);
    return rejected + (await send(collector, records.slice(half), signal));
  }
  if (BAD_DATA.includes(response.status)) return records.length;
  // Any other status, such as that of an expired token, says nothing against the records, so they wait.
  throw new CollectorUnavailable(collector, `it answered with status ${response.status}`, pauseAsked(response));
}

/** Returns how many were sent: none when all is sent, another process is sending, or the collector has asked for a pause. */
async function sendBatch(
  { audit, forwarding }: TenantLedger,
  collector: OtlpCollector,
  onRejected: (message: string) => void,
  stop?: AbortSignal,
): Promise<number> {
  const destination = destinationOf(collector);
  const from = await forwarding.progress(destination);
  const { records, progress } = await audit.after(from, BATCH);
  if (records.length === 0 || !(await forwarding.claim(destination, from, 2 * TIMEOUT_MS))) return 0;
  const request = new AbortController();
  const abort = (): void => request.abort();
  const timer = setTimeout(abort, TIMEOUT_MS);
  stop?.addEventListener("abort", abort);
  try {
    const rejected = await send(collector, records, request.signal);
    await forwarding.release(destination, from, progress);
    if (rejected > 0)
      onRejected(
        `${destination} rejected ${rejected} of the ${counted(records.length, "audit record")} from ${records[0]?.time} on, which will not be sent again; \`toolfence audit export\` has them`,
      );
    return records.length;
  } catch (error) {
    await forwarding.release(destination, from, from, error instanceof CollectorUnavailable ? error.pauseMs : 0);
    throw error;
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", abort);
  }
}

/** How many of a tenant's records the collector has not yet acknowledged. */
export async function backlogOf({ audit, forwarding }: TenantLedger, collector: OtlpCollector): Promise<number> {
  const sent = await forwarding.progress(destinationOf(collector));
  return (await audit.heads()).reduce((sum, { chain, seq }) => sum + Math.max(seq - (sent[chain] ?? 0), 0), 0);
}

/** Sends what the collector has not yet acknowledged, at least once. Tenants take turns, a batch at a time. */
export async function forwardAll(
  ledger: Ledger,
  collector: OtlpCollector,
  onRejected: (message: string) => void,
  stop?: AbortSignal,
): Promise<number> {
  let total = 0;
  const queue = await ledger.tenants();
  for (const tenant of queue) {
    if (stop?.aborted) break;
    const sent = await sendBatch(ledger.tenant(tenant), collector, onRejected, stop);
    if (sent === BATCH) queue.push(tenant);
    total += sent;
  }
  return total;
}

/** Forwards in the background until `stop`, which makes one brief last try. A lasting problem is reported once. */
export function startForwarding(
  ledger: Ledger,
  collector: OtlpCollector,
  onProblem: (message: string) => void,
): { stop(): Promise<void> } {
  urlOf(collector);
  const [stopping, deadline] = [new AbortController(), new AbortController()];
  let reported: string | undefined;
  let pause = POLL_MS;

  async function round(): Promise<void> {
    try {
      await forwardAll(ledger, collector, onProblem, deadline.signal);
      [reported, pause] = [undefined, POLL_MS];
    } catch (error) {
      if (messageOf(error) !== reported && !deadline.signal.aborted) onProblem(messageOf(error));
      [reported, pause] = [messageOf(error), Math.min(pause * 2, LONGEST_PAUSE_MS)];
    }
  }

  const running = (async (): Promise<void> => {
    while (!stopping.signal.aborted) {
      await round();
      await sleep(pause, undefined, { signal: stopping.signal, ref: false }).catch(() => {});
    }
    await round();
  })();

  return {
    async stop(): Promise<void> {
      stopping.abort();
      const timer = setTimeout(() => deadline.abort(), LAST_TRY_MS);
      await running;
      clearTimeout(timer);
    },
  };
}
