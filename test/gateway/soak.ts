// Three gateway processes on one PostgreSQL take effectful calls, duplicates and retries, while one of them is killed
// and the database crashes. The server counts what really ran.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Ledger } from "../../src/ledger/ledger.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { startPostgres } from "../support/postgres.ts";
import { call, send } from "./client.ts";
import { listenOnLoopback } from "./fixture/http.ts";
import { spawnGateway } from "./process.ts";

const CONFIG = `
[gateway]
log_level = "warn"
[tools."*"]
effects = ["write"]
args.ref = { audit = true }
[tools."bank/approved"]
effects = ["write"]
args.ref = { audit = true }
ask = true
`;
const WORKERS = 12;
const ATTEMPTS = 400;
const inputSchema = { type: "object", properties: { ref: { type: "string" } } };
const refusalIn = (reply) => reply?.result?._meta?.["toolfence/refusal"];

/** A call with an idempotency key, one that a person approved once, or one with neither. */
const kindOf = (index: number) => (index % 20 === 0 ? "approved" : index % 2 === 0 ? "plain" : "keyed");

export async function soak(calls: number) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "tf-soak-"));
  const [runs, held] = [new Map<string, number>(), new Map<string, { arrived; released }>()];
  const server = await listenOnLoopback(async (request, response) => {
    const { id, method, params } = await json(request).catch(() => ({}));
    const ref = params?.arguments?.ref;
    if (method === "tools/call") runs.set(ref, (runs.get(ref) ?? 0) + 1);
    held.get(ref)?.arrived();
    await held.get(ref)?.released;
    const tools = ["keyed", "plain", "approved"].map((name) => ({ name, inputSchema }));
    const result = method === "tools/list" ? { tools, ttlMs: 60_000 } : { content: [{ type: "text", text: ref }] };
    response.setHeader("content-type", "application/json").end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  const postgres = await startPostgres();
  const gateways = [];
  let ledger: Ledger | undefined;
  try {
    const url = await postgres.database();
    fs.writeFileSync(path.join(cwd, "toolfence.toml"), CONFIG);
    const env = { PATH: process.env.PATH, HOME: cwd, TOOLFENCE_HOME: cwd, TOOLFENCE_LEDGER_URL: url };
    const args = ["--config", "toolfence.toml", "--name", "bank", "--url", server.url];
    await Promise.all([0, 1, 2].map(async () => gateways.push(await spawnGateway(args, { cwd, env }))));
    ledger = await openLedger({ url });
    const { approvals, audit } = ledger.tenant("default");
    const [answers, outage] = [{}, { calls: 0, refused: 0, ran: 0, ready: [] }];
    const questions = new Map<string, string[]>();
    let turn = 0;

    async function despiteOutage(work: () => Promise<unknown>) {
      for (let tries = 0; tries < ATTEMPTS; tries++) {
        try {
          return await work();
        } catch {
          await sleep(200);
        }
      }
      throw new Error("the ledger did not come back");
    }

    async function attempt(kind: string, ref: string) {
      const meta = kind === "keyed" ? { "toolfence/idempotencyKey": ref } : {};
      const reply = await call(gateways[turn++ % 3].url, kind, { ref }, { meta }).catch(() => undefined);
      const ok = reply?.result?.content?.[0].text === ref;
      const answer = ok ? "ok" : (refusalIn(reply)?.code ?? (reply ? "error" : "no connection"));
      answers[answer] = (answers[answer] ?? 0) + 1;
      const question = /(?<=approve )\w+/.exec(refusalIn(reply)?.hint ?? "")?.[0];
      if (question) questions.set(ref, [...(questions.get(ref) ?? []), question]);
      return { answer, question };
    }

    /** Retries blindly, on the next gateway, until the call is done or needs a person. */
    async function insist(kind: string, ref: string) {
      for (let tries = 0; tries < ATTEMPTS; tries++) {
        const last = await attempt(kind, ref);
        if (["ok", "APPROVAL_REQUIRED", "REQUEST_OUTCOME_UNKNOWN"].includes(last.answer)) return last;
        await sleep(last.answer === "no connection" ? 0 : 200);
      }
      throw new Error(`${ref} got no verdict in ${ATTEMPTS} attempts: ${JSON.stringify(answers)}`);
    }

    async function perform(index: number) {
      const kind = kindOf(index);
      const ref = `${kind}-${index}`;
      const twice = () => Promise.all([insist(kind, ref), insist(kind, ref)]);
      if (kind === "keyed") return index % 10 === 1 ? twice().then(() => insist(kind, ref)) : insist(kind, ref);
      if (kind === "approved") {
        const { question } = await insist(kind, ref);
        await despiteOutage(() => approvals.answer(question, "once", "soak"));
        return twice();
      }
      if (index % 10 !== 2) return insist(kind, ref);
      // With no key, only a call that is still running or was cut off can be told from a deliberate second one.
      let [arrived, release] = [undefined, undefined];
      const running = new Promise((resolve) => (arrived = resolve));
      held.set(ref, { arrived, released: new Promise((resolve) => (release = resolve)) });
      const first = insist(kind, ref);
      await Promise.race([running, first]);
      await Promise.race([attempt(kind, ref), sleep(20_000, undefined, { ref: false })]);
      release();
      return first;
    }

    async function crashDatabase() {
      postgres.stop();
      const refs = Array.from({ length: 30 }, (_, index) => `outage-${index}`);
      const replies = await Promise.all(refs.map((ref) => attempt("plain", ref)));
      const reached = replies.filter(({ answer }) => answer !== "no connection");
      outage.calls = reached.length;
      outage.refused = reached.filter(({ answer }) => answer.endsWith("_UNAVAILABLE")).length;
      outage.ran = refs.filter((ref) => runs.has(ref)).length;
      outage.ready = await readiness();
      postgres.start();
    }
    const readiness = () =>
      Promise.all(
        gateways.slice(1).map(async ({ origin }) => (await send(`${origin}/readyz`, { method: "GET" })).status),
      );

    let next = 0;
    const work = async () => {
      for (let index = next++; index < calls; index = next++) {
        if (index === Math.floor(calls / 3)) await gateways[0].stop("SIGKILL");
        if (index === Math.floor((2 * calls) / 3)) await crashDatabase();
        await perform(index);
        // The questions that its duplicates raised. Only so many may stay open.
        for (const id of questions.get(`${kindOf(index)}-${index}`) ?? [])
          await despiteOutage(() => approvals.withdraw(id));
      }
    };
    await Promise.all(Array.from({ length: WORKERS }, work));
    const resumed = { ready: await readiness(), answer: (await insist("plain", "afterwards")).answer };
    await Promise.all(gateways.map(({ stop }) => stop()));

    const [spends, outcomes] = [new Map<string, string[]>(), new Map<string, string>()];
    for (const record of (await audit.after({}, 1_000_000)).records) {
      if (record.type === "outcome") for (const spend of record.spends) outcomes.set(spend, record.outcome);
      if (record.type !== "call" || record.verdict !== "allow") continue;
      const [ref] = /\w+-\d+|afterwards/.exec(record.arguments);
      spends.set(ref, [...(spends.get(ref) ?? []), record.spend]);
    }
    const repeated = [...runs].filter(([, count]) => count > 1).map(([ref]) => ref);
    const finishedFirst = (ref) => ref.startsWith("plain") && spends.get(ref).every((id) => outcomes.get(id) === "ok");
    return {
      ran: runs.size,
      answers,
      ranTwice: repeated.filter((ref) => !finishedFirst(ref)),
      /** Keyless calls that finished, whose reply died with the gateway, and which the client then made again. */
      madeAgainWithoutKey: repeated.filter(finishedFirst),
      missingFromLog: [...runs].filter(([ref, count]) => (spends.get(ref)?.length ?? 0) < count).map(([ref]) => ref),
      chainFaults: (await audit.verify()).faults,
      outage,
      resumed,
    };
  } finally {
    await Promise.all(gateways.map(({ stop }) => stop("SIGKILL")));
    await ledger?.close();
    server.close();
    postgres.remove();
    fs.rmSync(cwd, { recursive: true, force: true });
  }
}
