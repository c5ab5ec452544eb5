import * as z from "zod";
import { grantsInWords } from "../guard/approvals/wording.ts";
import { FENCES } from "../kernel/refusal.ts";
import { whyNotPermitted } from "../ledger/api/approvals.ts";
import type { SessionSummary } from "../ledger/api/history.ts";
import { ANSWERS, type Audit } from "../ledger/api/records.ts";
import { reportOn } from "../ledger/history/report.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { TenantLedger } from "../ledger/tenant.ts";
import { digest } from "../text/digest.ts";
import { Failure } from "../text/failure.ts";
import {
  type ChainState,
  RANGES,
  type SessionList,
  type ShownQuestion,
  type ShownSession,
  type UndoPreview,
  type Waiting,
} from "./api-types.ts";
import { HttpError, type Viewer } from "./http.ts";
import { shownServers } from "./pins.ts";
import { countRefusals } from "./refusals.ts";

type ApiRoute = (input: unknown, viewer: Viewer) => Promise<unknown>;
type RouteBody<Input> = (store: TenantLedger, input: Input, viewer: Viewer) => Promise<unknown>;
type ChainCheck = (again: boolean) => Promise<ChainState>;

/** The snapshots of the projects on this machine. Each method takes a call's id. */
export interface ProjectChanges {
  /** The lines of a unified diff, with secrets redacted. */
  diff(id: string): Promise<readonly string[]>;
  preview(id: string): Promise<UndoPreview>;
  /** Gives the paths that could not be put back, each with the reason. */
  undo(id: string, plan: string, store: TenantLedger, by: string): Promise<readonly string[]>;
}

const PAGE = 100;
const MOST_SESSIONS = 50;
const MOST_REPORTED = 2000;
/** Verifying reads every record, so its result is reused for this many times as long as it took. */
const REST_FACTOR = 20;

const text = z.string().max(4000);
const range = z.enum(["hour", "day", "week", "month"]);
const cursor = z.coerce.number().int().positive();
const nothing = z.strictObject({});
const byId = z.strictObject({ id: z.string().regex(/^[^\0]{1,1024}$/) });
const historyQuery = z
  .strictObject({
    ...{ server: text, tool: text, subject: text, text },
    type: z.enum(["call", "approval", "pin", "policy", "revocation"]),
    verdict: z.enum(["allow", "ask", "deny"]),
    fence: z.enum(FENCES),
    range,
    cursor,
  })
  .partial();
const sessionQuery = z.strictObject({
  id: text,
  text: text.optional(),
  notable: z.stringbool().optional(),
  cursor: cursor.optional(),
});
const chainQuery = z.strictObject({ again: z.literal("yes").optional() });
const refusalsQuery = z.strictObject({ range, stop: z.enum(["deny", "ask", "observed"]) });
const answerBody = byId.extend({ answer: z.enum(ANSWERS) });
const reconcileBody = byId.extend({ outcome: z.enum(["ok", "error"]) });
const acceptBody = z.strictObject({ key: text, tool: z.string(), digest: text });

async function waiting({ approvals, spends, audit, pins }: TenantLedger, now: number): Promise<Waiting> {
  const [questions, unknown, remembered, servers] = await Promise.all([
    approvals.pending(),
    spends.unknown(),
    approvals.remembered(),
    pins.servers(),
  ]);
  return {
    now,
    version: digest(JSON.stringify([await audit.heads(), servers.map(({ revision }) => revision)])),
    questions: questions.map(({ id }) => id),
    unknown,
    remembered: remembered.map(({ binding, grants = [], ...rest }) => ({ ...rest, covers: grantsInWords(grants) })),
  };
}

async function sessionNamed({ history }: TenantLedger, id: string): Promise<SessionSummary> {
  const [session, another] = await history.findSessions(id);
  if (!session || another) throw new HttpError(404, "No such session is on record. Choose one from the list.");
  return session;
}

async function report(store: TenantLedger, id: string, hasSnapshots: boolean): Promise<ShownSession> {
  const session = await sessionNamed(store, id);
  const { rows, next } = await store.history.callsOf(session, { notable: true, limit: MOST_REPORTED });
  const { approved, ...lists } = reportOn(rows.toReversed());
  return { session, ...lists, hasSnapshots, partial: next !== undefined };
}

async function question({ approvals }: TenantLedger, id: string, viewer: Viewer): Promise<ShownQuestion | undefined> {
  const found = await approvals.get(id);
  if (!found) return undefined;
  const { binding, remember, approvers, announced, hostCalls, ...shown } = found;
  const notPermitted = whyNotPermitted(found, viewer.subject, viewer.groups);
  return { ...shown, covers: grantsInWords(remember?.grants ?? []), notPermitted };
}

/** One tenant's latest verification, shared by all of its viewers. `again` asks for a new one. */
function chainCheck(audit: Audit): ChainCheck {
  let latest: ChainState | undefined;
  let running: Promise<ChainState> | undefined;
  let restsUntil = 0;
  async function verify(): Promise<ChainState> {
    const checkedAt = Date.now();
    const started = performance.now();
    latest = { ...(await audit.verify()), checkedAt };
    restsUntil = performance.now() + REST_FACTOR * (performance.now() - started);
    return latest;
  }
  return async (again) => {
    if (latest && !again && (running || performance.now() < restsUntil)) return latest;
    running ??= verify().finally(() => (running = undefined));
    return running;
  };
}

function conflictUnless(done: boolean, otherwise: string): void {
  if (!done) throw new HttpError(409, otherwise);
}

/** A route reaches only the viewer's tenant, and acts only in the viewer's name. */
export function apiRoutes(ledger: Ledger, changes: ProjectChanges | undefined): Readonly<Record<string, ApiRoute>> {
  function route<Input>(schema: z.ZodType<Input>, run: RouteBody<Input>): ApiRoute {
    return (input, viewer) => {
      const parsed = schema.safeParse(input);
      if (!parsed.success) throw new HttpError(400, "The request is not one that the console makes.");
      return run(ledger.tenant(viewer.tenant), parsed.data, viewer);
    };
  }

  const chains = new Map<TenantLedger, ChainCheck>();
  function chain(store: TenantLedger, again: boolean): Promise<ChainState> {
    const check = chains.get(store) ?? chainCheck(store.audit);
    chains.set(store, check);
    return check(again);
  }

  /** A failure here may name local files. That is fine, since only the local console has snapshots. */
  async function withChanges<T>(use: (changes: ProjectChanges) => Promise<T>): Promise<T> {
    if (!changes) throw new HttpError(404, "Only the console on the agent's own machine has its snapshots.");
    return use(changes).catch((error: unknown) => {
      throw error instanceof Failure ? new HttpError(409, `That cannot be done: ${error.message}.`) : error;
    });
  }

  return {
    "GET api/waiting": route(nothing, (store) => waiting(store, ledger.now())),
    "GET api/question": route(byId, (store, { id }, viewer) => question(store, id, viewer)),
    "GET api/sessions": route(nothing, async ({ history }): Promise<SessionList> => {
      return { sessions: await history.sessions(MOST_SESSIONS), hasLoss: await history.hasLoss() };
    }),
    "GET api/report": route(byId, (store, { id }) => report(store, id, changes !== undefined)),
    "GET api/timeline": route(sessionQuery, async (store, { id, ...query }) =>
      store.history.callsOf(await sessionNamed(store, id), { ...query, limit: PAGE }),
    ),
    "GET api/diff": route(byId, (_, { id }) => withChanges((found) => found.diff(id))),
    "GET api/undo": route(byId, (_, { id }) => withChanges((found) => found.preview(id))),
    "GET api/history": route(historyQuery, ({ history }, { range, ...filter }) => {
      const since = range && Date.now() - RANGES[range].buckets * RANGES[range].bucketMs;
      return history.query({ ...filter, since, limit: PAGE });
    }),
    "GET api/chain": route(chainQuery, (store, { again }) => chain(store, again === "yes")),
    "GET api/pins": route(nothing, ({ pins }) => shownServers(pins)),
    "GET api/refusals": route(refusalsQuery, ({ audit }, { range, stop }) =>
      countRefusals(audit, range, stop, Date.now()),
    ),
    "POST api/undo": route(byId.extend({ plan: text }), (store, { id, plan }, { subject }) =>
      withChanges((found) => found.undo(id, plan, store, subject)),
    ),
    "POST api/answer": route(answerBody, async ({ approvals }, { id, answer }, { subject, groups }) => {
      const answered = await approvals.answer(id, answer, subject, groups);
      if (!answered.ok) throw new HttpError(409, `Not recorded: ${answered.refusal.hint}.`);
    }),
    "POST api/revoke": route(byId, async ({ approvals }, { id }, { subject }) =>
      conflictUnless(await approvals.revoke(id, subject), "It was already revoked."),
    ),
    "POST api/reconcile": route(reconcileBody, async ({ spends }, { id, outcome }, { subject }) =>
      conflictUnless(await spends.reconcile(id, outcome, subject), "Its outcome is already on record."),
    ),
    "POST api/accept": route(acceptBody, async ({ pins }, { key, tool, digest }, { subject }) =>
      conflictUnless(
        await pins.accept(key, tool, digest, subject),
        "Not accepted: the tool has changed since it was shown.",
      ),
    ),
  };
}
