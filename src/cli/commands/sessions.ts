import type { Command } from "commander";
import type { AuditHistory, HistoryRow, SessionSummary } from "../../ledger/api/history.ts";
import { reportOn } from "../../ledger/history/report.ts";
import { Failure } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { type FormatFlags, formatOption, wholeNumber, withExamples } from "../command.ts";
import { type LedgerFlags, warnOfLoss, withLedger, withLedgerOptions } from "../ledger-options.ts";
import { sessionList, sessionReport } from "../session-report.ts";
import { print, printJson } from "../terminal.ts";

type SessionsFlags = LedgerFlags & FormatFlags & { readonly lines: number };

const PAGE = 1000;
const LATEST = "last";

const sessionJson = ({ startedAt, lastAt, ...session }: SessionSummary): object => ({
  ...session,
  started: new Date(startedAt).toISOString(),
  lastCall: new Date(lastAt).toISOString(),
});

async function sessionNamed(history: AuditHistory, id: string): Promise<SessionSummary> {
  const [found, ...others] = await (id === LATEST ? history.sessions(1) : history.findSessions(id));
  if (!found && id === LATEST)
    throw new Failure("no session is on record yet; run `toolfence init`, then use your agent as usual");
  if (!found) throw new Failure(`no session ${inert(id, 100)} is on record; \`toolfence sessions\` lists them`);
  if (others.length === 0) return found;
  const ids = [found, ...others].map((session) => session.id).join(", ");
  throw new Failure(`several sessions start with ${inert(id, 100)}; give more of the id: ${ids}`);
}

async function allCalls(history: AuditHistory, session: SessionSummary): Promise<HistoryRow[]> {
  const rows: HistoryRow[] = [];
  let cursor: number | undefined;
  do {
    const page = await history.callsOf(session, { limit: PAGE, cursor });
    rows.push(...page.rows);
    cursor = page.next;
  } while (cursor !== undefined);
  return rows.reverse();
}

async function report(history: AuditHistory, id: string, { format }: SessionsFlags): Promise<void> {
  const session = await sessionNamed(history, id);
  const rows = await allCalls(history, session);
  if (format === "text") return print(sessionReport(session, rows, process.stdout.isTTY === true));
  const { files, otherWrites, contacts, stopped } = reportOn(rows);
  printJson({
    ...sessionJson(session),
    files,
    otherWrites,
    contacts,
    stopped: stopped.map(({ place }) => place),
    calls: rows.map(({ place, record, call }) => ({ number: place, time: record.time, ...call })),
  });
}

async function list(history: AuditHistory, { format, lines }: SessionsFlags): Promise<void> {
  const found = await history.sessions(lines + 1);
  const sessions = found.slice(0, lines);
  if (format === "json") return printJson(sessions.map(sessionJson));
  if (sessions.length === 0)
    return print("No session is on record yet. Run `toolfence init`, then use your agent as usual.");
  print(sessionList(sessions));
  print(`\n\`toolfence sessions ID\` reports on one.${found.length > lines ? " --lines shows older ones." : ""}`);
}

export default function define(command: Command): void {
  withLedgerOptions(withExamples(command, "toolfence sessions", `toolfence sessions ${LATEST}`))
    .argument("[id]", `a session to report on: its id, the start of it, or "${LATEST}"`)
    .option("-n, --lines <count>", "how many sessions to list", wholeNumber(1, 99_999), 20)
    .addOption(formatOption())
    .action((id: string | undefined, flags: SessionsFlags) =>
      withLedger(flags, async (store) => {
        await warnOfLoss(store);
        await (id === undefined ? list(store.history, flags) : report(store.history, id, flags));
      }),
    );
}
