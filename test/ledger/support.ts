import path from "node:path";
import { onTestFinished } from "vitest";
import { newId } from "../../src/ledger/ids.ts";
import { openLedger } from "../../src/ledger/ledger.ts";
import { loadEngine } from "../../src/ledger/sql/sqlite-engine.ts";
import { world } from "../kernel/world.ts";
import { project } from "../support/project.ts";

/** The ledger's own engine: two copies of SQLite in one process do not see each other's locks. */
export const openDatabase = await loadEngine();

export const MINUTE = 60_000;
export const READ = { door: "proxy", effects: ["read"], destinations: [] };
export const PAY = { door: "proxy", effects: ["pay"], destinations: [{ kind: "account", value: "A", field: "/to" }] };
export const ASKED = { verdict: "ask", fence: "approval", code: "APPROVAL_REQUIRED" };
export const DENIED = { verdict: "deny", fence: "policy", code: "POLICY_DENIED" };

/** `ok`, or the code of the refusal. */
export const codeOf = (result) => (result.ok ? "ok" : result.refusal.code);

export const authorize = (ledger, tenant, { context, proposal, ...changes } = {}) => {
  const id = newId();
  const terms = { id, ...changes.terms };
  return world({ now: ledger.now(), ...changes, terms, context: { tenant, ...context }, proposal: { id, ...proposal } })
    .validated;
};

export const factsOf = ({ binding }, details = PAY) => {
  const { subject, session, server, tool, requestDigest } = binding;
  return { ...details, subject, session, server, tool, request: requestDigest };
};

/** A store is its options, and a way to run SQL behind the ledger's back. */
export function sqliteStore() {
  const file = path.join(project().state, "ledger.db");
  const sql = async (statement) => {
    const database = openDatabase(file);
    try {
      return /^SELECT/.test(statement) ? database.prepare(statement).all() : database.exec(statement);
    } finally {
      database.close();
    }
  };
  return { options: { file }, sql };
}

/** One tenant of its own on `store`. `open` gives another process's view of it. */
export async function setUp(store, options = {}) {
  const tenant = newId();
  const time = { ahead: 0 };
  const open = async (more = {}) => {
    const ledger = await openLedger({ ...store.options, clock: () => Date.now() + time.ahead, ...options, ...more });
    onTestFinished(() => ledger.close());
    const stores = ledger.tenant(tenant);
    const issue = (changes) => authorize(ledger, tenant, changes);
    const spend = async (validated, details = READ, how = {}) =>
      codeOf(await stores.spends.spend(validated, details, how));
    const records = async (query = {}) =>
      (await stores.audit.query({ oldestFirst: true, limit: 5000, ...query })).records;
    return { ledger, ...stores, issue, spend, records };
  };
  return { tenant, time, open, sql: store.sql, ...(await open()) };
}
