import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Command } from "commander";
import type { HistoryRow } from "../../ledger/api/history.ts";
import type { AuditRecord, Progress, RecordFilter } from "../../ledger/api/records.ts";
import { allRecords, matches } from "../../ledger/audit/query.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { DEFAULT_TENANT, type TenantLedger } from "../../ledger/tenant.ts";
import { inert, inertJson } from "../../text/terminal.ts";
import { formatOption, wholeNumber } from "../command.ts";
import { warnOfLoss } from "../ledger-options.ts";
import { log } from "../terminal.ts";
import { type AuditFlags, auditSubcommand, onTenants, withFilters } from "./options.ts";

const PAGE = 1000;
const POLL_MS = 500;

type TailFlags = AuditFlags & RecordFilter & { readonly lines: number; readonly follow?: boolean };

const asJson = (record: AuditRecord): string => inertJson(JSON.stringify(record));

function asText({ record, label, source, text, result, call }: HistoryRow): string {
  const tenant = record.tenant === DEFAULT_TENANT ? "" : `[${inert(record.tenant, 40)}]`;
  const what = [tenant, source, text].filter(Boolean).join(" ");
  const ending = [call?.effects.length && `[${call.effects.join(", ")}]`, result].filter(Boolean).join(" ");
  const parts = [`${record.time.slice(0, 19)}Z`, label.padEnd(8), what, ending, inert(call?.message ?? "")];
  return parts.filter(Boolean).join("  ");
}

/** A line of output, with the record that dates it. */
interface Line {
  readonly record: AuditRecord;
  readonly text: string;
}

const rowLine = (row: HistoryRow): Line => ({ record: row.record, text: asText(row) });
const jsonLine = (record: AuditRecord): Line => ({ record, text: asJson(record) });

/** Newest first. As text there is a line for each call, and as JSON one for each stored record. */
async function latestLines({ audit, history }: TenantLedger, flags: TailFlags): Promise<Line[]> {
  const query = { ...flags, limit: flags.lines };
  if (flags.format === "json") return (await audit.query(query)).records.map(jsonLine);
  return (await history.query(query)).rows.map(rowLine);
}

async function linesAfter(store: TenantLedger, flags: TailFlags, seen: Progress): Promise<[string[], Progress]> {
  if (flags.format === "json") {
    const { records, progress } = await store.audit.after(seen, PAGE);
    return [records.filter((record) => matches(record, flags)).map(asJson), progress];
  }
  const { rows, progress } = await store.history.after(seen, flags);
  return [rows.map(asText), progress];
}

/** Waits for a slow reader. False once it has left, as `head` does. */
const delivered = (lines: readonly string[]): Promise<boolean> =>
  new Promise((resolve) => process.stdout.write(lines.map((line) => `${line}\n`).join(""), (error) => resolve(!error)));

async function follow(ledger: Ledger, seen: Map<string, Progress>, flags: TailFlags): Promise<void> {
  for (;;) {
    let moved = false;
    for (const tenant of flags.tenant === undefined ? await ledger.tenants() : [flags.tenant]) {
      const from = seen.get(tenant) ?? {};
      const [lines, progress] = await linesAfter(ledger.tenant(tenant), flags, from);
      seen.set(tenant, progress);
      if (!(await delivered(lines))) return;
      moved ||= !isDeepStrictEqual(from, progress);
    }
    if (!moved) await sleep(POLL_MS);
  }
}

async function tail(ledger: Ledger, tenants: readonly string[], flags: TailFlags): Promise<void> {
  const seen = new Map<string, Progress>();
  const latest: Line[] = [];
  for (const tenant of tenants) {
    const store = ledger.tenant(tenant);
    await warnOfLoss(store);
    const ends: Progress = Object.fromEntries((await store.audit.heads()).map(({ chain, seq }) => [chain, seq]));
    seen.set(tenant, ends);
    for (const line of (await latestLines(store, flags)).reverse())
      if (line.record.seq <= (ends[line.record.chain] ?? 0)) latest.push(line);
  }
  // One tenant's lines stay in the order of writing, even if a wrong clock dated some of them.
  if (tenants.length > 1) latest.sort((a, b) => Date.parse(a.record.time) - Date.parse(b.record.time));
  if (!(await delivered(latest.slice(-flags.lines).map(({ text }) => text)))) return;
  if (flags.follow) return follow(ledger, seen, flags);
  if (latest.length === 0) log(`no ${tenants.length > 0 ? "matching " : ""}records in ${ledger.place}`);
}

async function exportAll(ledger: Ledger, tenants: readonly string[], filter: AuditFlags & RecordFilter): Promise<void> {
  for (const tenant of tenants) {
    await warnOfLoss(ledger.tenant(tenant));
    for await (const record of allRecords(ledger.tenant(tenant).audit, { ...filter, oldestFirst: true }))
      if (!(await delivered([asJson(record)]))) return;
  }
}

export function defineTail(audit: Command): void {
  withFilters(auditSubcommand(audit, "tail", "show the latest calls and other events", "tail --verdict deny --follow"))
    .option("-n, --lines <count>", "how many to show", wholeNumber(1, 99_999), 20)
    .option("-f, --follow", "keep showing new ones")
    .addOption(formatOption("a line for each call, or each record as it is stored"))
    .action(onTenants(tail));
  withFilters(
    auditSubcommand(audit, "export", "print records as JSON Lines", "export --since 30d > audit.jsonl"),
  ).action(onTenants(exportAll));
}
