import * as z from "zod";
import { FENCES } from "../kernel/refusal.ts";
import { ANSWERS } from "../ledger/api/records.ts";
import { describeRecord, isRoutine } from "../ledger/audit/describe.ts";
import type { Ledger, TenantLedger } from "../ledger/ledger.ts";
import type { Viewer } from "./http.ts";
import { HttpError } from "./http.ts";
import { shownServers } from "./pins.ts";
import { countRefusals } from "./refusals.ts";
import { type ChainState, type HistoryPage, RANGES, type ShownQuestion, type Waiting } from "./shapes.ts";

type ApiRoute = (input: unknown, viewer: Viewer) => Promise<unknown>;

const PAGE = 100;
/** Verifying reads every record, so one result serves every viewer for a while. */
const CHAIN_FRESH_MS = 300_000;

const text = z.string().max(4000);
const range = z.enum(["hour", "day", "week", "month"]);
const nothing = z.strictObject({});
const byId = z.strictObject({ id: z.string().regex(/^[^\0]{1,1024}$/) });
const historyQuery = z
  .strictObject({
    ...{ server: text, tool: text, subject: text, text },
    type: z.enum(["call", "outcome", "approval", "pin", "policy", "revocation"]),
    verdict: z.enum(["allow", "ask", "deny"]),
    fence: z.enum(FENCES),
    range,
    cursor: z.coerce.number().int().positive(),
  })
  .partial();

async function history(
  { audit }: TenantLedger,
  { range, ...filter }: z.infer<typeof historyQuery>,
  now: number,
): Promise<HistoryPage> {
  const since = range && now - RANGES[range].buckets * RANGES[range].bucketMs;
  const { records, next } = await audit.query({ ...filter, since, limit: PAGE });
  const rows = records
    .filter((record) => filter.type === "outcome" || filter.text || !isRoutine(record))
    .map((record) => {
      const [label, text] = describeRecord(record);
      return { label, text, record };
    });
  return { rows, next };
}

async function waiting({ approvals, spends }: TenantLedger, now: number): Promise<Waiting> {
  const [questions, unknown, remembered] = await Promise.all([
    approvals.pending(),
    spends.unknown(),
    approvals.remembered(),
  ]);
  return {
    now,
    questions: questions.map(({ id }) => id),
    unknown,
    remembered: remembered.map(({ binding, ...rest }) => rest),
  };
}

async function question({ approvals }: TenantLedger, id: string): Promise<ShownQuestion | undefined> {
  const found = await approvals.get(id);
  if (!found) return undefined;
  const { binding, remember, ...shown } = found;
  return shown;
}

function demand(done: boolean, otherwise: string): void {
  if (!done) throw new HttpError(409, otherwise);
}

/** A route reaches only the viewer's tenant, and acts only in the viewer's name. */
export function apiRoutes(ledger: Ledger): ReadonlyMap<string, ApiRoute> {
  const route =
    <Input>(
      schema: z.ZodType<Input>,
      run: (store: TenantLedger, input: Input, by: string) => Promise<unknown>,
    ): ApiRoute =>
    (input, { tenant, subject }): Promise<unknown> => {
      const parsed = schema.safeParse(input);
      if (!parsed.success) throw new HttpError(400, "The request is not one that the console makes.");
      return run(ledger.tenant(tenant), parsed.data, subject);
    };

  const checks = new Map<TenantLedger, { state: Promise<ChainState>; freshUntil: number }>();
  function chain(store: TenantLedger, again: boolean): Promise<ChainState> {
    const known = checks.get(store);
    const running = known?.freshUntil === Number.POSITIVE_INFINITY;
    if (known && (running || (!again && known.freshUntil > ledger.now()))) return known.state;
    const checkedAt = ledger.now();
    const check = {
      state: store.audit.verify().then((result) => ({ ...result, checkedAt })),
      freshUntil: Number.POSITIVE_INFINITY,
    };
    checks.set(store, check);
    check.state.then(
      () => Object.assign(check, { freshUntil: ledger.now() + CHAIN_FRESH_MS }),
      () => checks.delete(store),
    );
    return check.state;
  }

  return new Map(
    Object.entries({
      "GET api/waiting": route(nothing, (store) => waiting(store, ledger.now())),
      "GET api/question": route(byId, (store, { id }) => question(store, id)),
      "GET api/history": route(historyQuery, (store, query) => history(store, query, ledger.now())),
      "GET api/chain": route(z.strictObject({ again: z.literal("yes").optional() }), (store, { again }) =>
        chain(store, again === "yes"),
      ),
      "GET api/pins": route(nothing, ({ pins }) => shownServers(pins)),
      "GET api/refusals": route(
        z.strictObject({ range, stop: z.enum(["deny", "ask", "observed"]) }),
        ({ audit }, { range, stop }) => countRefusals(audit, range, stop, ledger.now()),
      ),
      "POST api/answer": route(byId.extend({ answer: z.enum(ANSWERS) }), async ({ approvals }, { id, answer }, by) => {
        const answered = await approvals.answer(id, answer, by);
        if (!answered.ok) throw new HttpError(409, `Not recorded: ${answered.refusal.hint}.`);
      }),
      "POST api/revoke": route(byId, async ({ approvals }, { id }, by) =>
        demand(await approvals.revoke(id, by), "It was already revoked."),
      ),
      "POST api/reconcile": route(
        byId.extend({ outcome: z.enum(["ok", "error"]) }),
        async ({ spends }, { id, outcome }, by) =>
          demand(await spends.reconcile(id, outcome, by), "Its outcome is already on record."),
      ),
      "POST api/accept": route(
        z.strictObject({ key: text, tool: z.string(), digest: text }),
        async ({ pins }, { key, tool, digest }, by) =>
          demand(await pins.accept(key, tool, digest, by), "Not accepted: the tool has changed since it was shown."),
      ),
    }),
  );
}
