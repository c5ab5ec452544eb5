// What a spend costs in an empty SQLite ledger and in a large one, measured in turns in one run, and what reading it costs.
// Usage: npx tsx bench/ledger.ts [RECORDS]
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { issue } from "../src/kernel/authorization.ts";
import { createHost } from "../src/kernel/boundary.ts";
import { attestContext } from "../src/kernel/context.ts";
import { decide } from "../src/kernel/decision.ts";
import { attestInfluence } from "../src/kernel/influence.ts";
import { attestIntent } from "../src/kernel/intent.ts";
import { EFFECTS, type Effect } from "../src/kernel/operation.ts";
import { accept, type Result } from "../src/kernel/refusal.ts";
import { defineTool, publishRegistry, serverIdentity } from "../src/kernel/registry.ts";
import { canonicalize } from "../src/kernel/request.ts";
import { ANY_RESOURCE } from "../src/kernel/scope.ts";
import { type ValidatedAuthorization, validate } from "../src/kernel/validation.ts";
import { validFor } from "../src/kernel/validity.ts";
import { LedgerClock } from "../src/ledger/clock.ts";
import { newId } from "../src/ledger/ids.ts";
import { type Ledger, openLedger } from "../src/ledger/ledger.ts";
import { LogWriter } from "../src/ledger/log-writer.ts";
import { LossDetector } from "../src/ledger/loss.ts";
import { openSqlite } from "../src/ledger/sql/sqlite.ts";
import { DEFAULT_TENANT } from "../src/ledger/tenant.ts";
import { digest } from "../src/text/digest.ts";

const PER_SESSION = 1000;

function must<T>(result: Result<T>): T {
  if (!result.ok) throw new Error(result.refusal.hint);
  return result.value;
}

const everything = { effects: EFFECTS, resources: ANY_RESOURCE } as const;
const { boundary, roles } = createHost(everything);
const validity = validFor(Date.now(), 3_600_000);
const names = { server: "bench", tool: "echo" };
const spec = { ...names, name: "echo", identity: serverIdentity(["bench"]), definition: "", effects: EFFECTS };
const tool = must(
  defineTool({ ...spec, validate: accept, operations: () => accept([{ effects: ["read"], destinations: [] }]) }),
);
const registry = must(publishRegistry(roles.registry, [tool]));
const claims = { subject: "user", tenant: DEFAULT_TENANT, session: newId(), assurance: "asserted", validity } as const;
const context = must(attestContext(roles.identity, claims));
const intent = must(attestIntent(roles.intent, context, { ...everything, tools: [tool], validity }));

function authorize(now: number): ValidatedAuthorization {
  const terms = { id: newId(), generation: 1, registry, policyVersion: "0123456789abcdef" };
  const request = must(canonicalize(registry, { ...names, id: terms.id, arguments: "{}" }));
  const influence = must(attestInfluence(roles.lineage, request, { collectors: [] }));
  const evaluation = { verdict: "allow", reasons: [], policyVersion: terms.policyVersion } as const;
  const decision = must(decide(roles.policy, { request, context, intent, influence }, () => evaluation, now));
  const authorization = must(issue(roles.issuer, decision, { ...terms, lifetimeMs: 30_000 }, now));
  return must(validate(boundary, authorization, { ...terms, request, context, scope: request.scope }, now));
}

/** Microseconds to spend one authorization and report its outcome. */
async function call(ledger: Ledger, effect: Effect): Promise<number> {
  const { spends } = ledger.tenant(DEFAULT_TENANT);
  const validated = authorize(ledger.now());
  const start = performance.now();
  await spends.finish(
    must(await spends.spend(validated, { door: "bench", effects: [effect], destinations: [] })).id,
    "ok",
  );
  return (performance.now() - start) * 1000;
}

/** Writes a log of hook calls in bulk, since spending each one would take many minutes. */
async function fill(file: string, calls: number): Promise<void> {
  const driver = await openSqlite(file);
  const writer = new LogWriter(
    driver,
    DEFAULT_TENANT,
    new LedgerClock(Date.now),
    new LossDetector(undefined, () => {}),
  );
  const names = { door: "hook", subject: "user", host: "claude-code", server: "claude-code", tool: "Bash" };
  const versions = { policy: "0123456789abcdef", registry: "0123456789abcdef".repeat(4) };
  for (let done = 0; done < calls; done += PER_SESSION) {
    const session = { ...names, ...versions, session: randomUUID(), project: "/home/user/site" };
    await writer.write(async ({ now, append }) => {
      for (let n = 0; n < PER_SESSION; n++) {
        const [spend, value] = [newId(), `/home/user/site/src/folder-${n}/file.ts`];
        const command = `git log --oneline -3 -- src/folder-${n}/file.ts | head -n 20`;
        const destinations = [{ kind: "path", value, field: "/command", vouchedBy: "scope" } as const];
        const facts = { ...session, command, destinations, effects: ["read"] as const, request: digest(spend) };
        await append({ type: "call", verdict: "allow", spend, ...facts }, { replayId: spend, issuedAt: now });
      }
    });
  }
  await driver.close();
}

async function timed(label: string, work: () => Promise<unknown>): Promise<void> {
  const [start, used] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(used);
  console.log(
    `${label}: ${(performance.now() - start).toFixed(0)} ms (${((user + system) / 1000).toFixed(0)} ms of processor time)`,
  );
}

const size = Number(process.argv[2] ?? 1_000_000);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-bench-"));
await fill(`${folder}/large.db`, size);
const [empty, large] = [
  await openLedger({ file: `${folder}/empty.db` }),
  await openLedger({ file: `${folder}/large.db` }),
];
try {
  const { audit, history } = large.tenant(DEFAULT_TENANT);
  await timed("indexing it all, as after an upgrade", () => history.query());
  console.log(`${size} calls: ${Math.round(fs.statSync(large.place).size / size)} bytes each`);
  for (const [effect, rounds] of [
    ["read", 5000],
    ["send", 500],
  ] as const) {
    const times: [number[], number[]] = [[], []];
    for (let round = 0; round < rounds; round++) {
      times[0].push(await call(empty, effect));
      times[1].push(await call(large, effect));
    }
    const [small = 0, big = 0] = times.map((list) => list.sort((a, b) => a - b)[rounds / 2]);
    console.log(
      `${effect}: median ${small.toFixed(0)} us empty, ${big.toFixed(0)} us large (${(big / small).toFixed(2)}x)`,
    );
  }
  await history.query();
  await timed("latest 100 calls", () => history.query());
  await timed("a search that finds nothing", () => history.query({ text: "Git Nowhere" }));
  await timed("a filter that matches nothing", () => history.query({ tool: "other" }));
  await timed("the list of sessions", () => history.sessions(20));
  await timed("a search of the stored records, as by export", () => audit.query({ text: "nowhere" }));
  await timed("verify", () => audit.verify());
} finally {
  await Promise.all([empty.close(), large.close()]);
  fs.rmSync(folder, { recursive: true });
}
