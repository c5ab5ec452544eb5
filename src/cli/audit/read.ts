import { setTimeout as sleep } from "node:timers/promises";
import { type Command, InvalidArgumentError } from "commander";
import type { AuditRecord, Progress, RecordFilter } from "../../ledger/api/records.ts";
import { describeRecord } from "../../ledger/audit/describe.ts";
import { matches } from "../../ledger/audit/query.ts";
import { DEFAULT_TENANT, type Ledger } from "../../ledger/ledger.ts";
import { inert, inertJson } from "../../text/terminal.ts";
import { formatOption, log } from "../command.ts";
import { type AuditFlags, subcommand, withFilters, withTenants } from "./flags.ts";

const PAGE = 1000;
const POLL_MS = 500;

type TailFlags = AuditFlags & RecordFilter & { readonly lines: number; readonly follow?: boolean };

const asJson = (record: AuditRecord): string => inertJson(JSON.stringify(record));

function asText(record: AuditRecord): string {
  const [label, text] = describeRecord(record);
  const who = record.tenant === DEFAULT_TENANT ? "" : `[${inert(record.tenant, 40)}] `;
  return `${record.time.slice(0, 19)}Z  ${label.padEnd(9)} ${who}${text}`;
}

/** Waits for a slow reader. False once it has left, as `head` does. */
const delivered = (lines: readonly string[]): Promise<boolean> =>
  new Promise((resolve) => process.stdout.write(lines.map((line) => `${line}\n`).join(""), (error) => resolve(!error)));

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 99999.");
  return Number(text);
}

async function follow(
  ledger: Ledger,
  seen: Map<string, Progress>,
  flags: TailFlags,
  lineOf: (record: AuditRecord) => string,
): Promise<void> {
  for (;;) {
    let behind = false;
    for (const tenant of flags.tenant === undefined ? await ledger.tenants() : [flags.tenant]) {
      const { records, progress } = await ledger.tenant(tenant).audit.after(seen.get(tenant) ?? {}, PAGE);
      seen.set(tenant, progress);
      if (!(await delivered(records.filter((record) => matches(record, flags)).map(lineOf)))) return;
      behind ||= records.length === PAGE;
    }
    if (!behind) await sleep(POLL_MS);
  }
}

async function tail(ledger: Ledger, tenants: readonly string[], flags: TailFlags): Promise<void> {
  const lineOf = flags.format === "json" ? asJson : asText;
  const seen = new Map<string, Progress>();
  const latest: AuditRecord[] = [];
  for (const tenant of tenants) {
    const { audit } = ledger.tenant(tenant);
    const ends: Progress = Object.fromEntries((await audit.heads()).map(({ chain, seq }) => [chain, seq]));
    seen.set(tenant, ends);
    const { records } = await audit.query({ ...flags, limit: flags.lines });
    for (const record of records.toReversed()) if (record.seq <= (ends[record.chain] ?? 0)) latest.push(record);
  }
  latest.sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  if (!(await delivered(latest.slice(-flags.lines).map(lineOf)))) return;
  if (flags.follow) return follow(ledger, seen, flags, lineOf);
  if (latest.length === 0) log(`no ${tenants.length > 0 ? "matching " : ""}records in ${ledger.place}`);
}

async function exportAll(ledger: Ledger, tenants: readonly string[], filter: RecordFilter): Promise<void> {
  for (const tenant of tenants) {
    let cursor: number | undefined;
    do {
      const page = await ledger.tenant(tenant).audit.query({ ...filter, oldestFirst: true, limit: PAGE, cursor });
      if (!(await delivered(page.records.map(asJson)))) return;
      cursor = page.next;
    } while (cursor !== undefined);
  }
}

export function defineReading(audit: Command): void {
  withFilters(subcommand(audit, "tail", "show the latest records", "tail --verdict deny --follow"))
    .option("-n, --lines <count>", "how many records to show", parseCount, 20)
    .option("-f, --follow", "go on showing records as they are written")
    .addOption(formatOption())
    .action((flags: TailFlags) => withTenants(flags, (ledger, tenants) => tail(ledger, tenants, flags)));
  withFilters(subcommand(audit, "export", "print records as JSON Lines", "export --since 30d > audit.jsonl")).action(
    (flags: AuditFlags & RecordFilter) => withTenants(flags, (ledger, tenants) => exportAll(ledger, tenants, flags)),
  );
}
