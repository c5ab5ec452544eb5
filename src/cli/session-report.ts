import type { HistoryRow, SessionSummary } from "../ledger/api/history.ts";
import { reportOn, type SessionReport } from "../ledger/history/report.ts";
import { inert } from "../text/terminal.ts";
import { counted } from "../text/words.ts";
import { shortIdOf } from "../undo/history.ts";

const MOST_FILES = 200;
/** One long path must not push every other row's last column off the screen. */
const WIDEST_COLUMN = 44;
const UNDO_ADVICE = "Run these in the project. Each asks first, and undoes later calls too; --path restores one file.";

// The Swedish format is the ISO one, in local time.
const dayOf = (time: number | string): string => new Date(time).toLocaleDateString("sv");
const timeOf = (time: number | string): string => new Date(time).toLocaleTimeString("sv");
const dayAndTime = (time: number): string => `${dayOf(time)} ${timeOf(time).slice(0, 5)}`;

const agentOf = ({ host, door }: SessionSummary): string => inert(host ?? door, 40);
const ownerOf = ({ project, subject }: SessionSummary): string => inert(project ?? `Calls of ${subject}`);
const undoCommand = (row: HistoryRow | undefined): string => `toolfence undo ${shortIdOf(inert(row?.call?.id ?? ""))}`;

function table(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (column: number): number =>
    Math.max(0, ...rows.map((row) => row[column]?.length ?? 0).filter((length) => length <= WIDEST_COLUMN));
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  const padded = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(padded).join("  ").trimEnd());
}

const section = (title: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? [[title, ...lines].join("\n  ")] : [];

/** Grouped by project, the latest first. */
export function sessionList(sessions: readonly SessionSummary[]): string {
  const cells = (session: SessionSummary): string[] => {
    const counts = `${counted(session.calls, "call")}, ${counted(session.changes, "change")}, ${session.stopped} stopped`;
    return [session.id, agentOf(session), dayAndTime(session.lastAt), counts];
  };
  return [...new Set(sessions.map(ownerOf))]
    .flatMap((owner) => section(owner, table(sessions.filter((session) => ownerOf(session) === owner).map(cells))))
    .join("\n\n");
}

/** The heading names the host, so its own tools need no prefix. */
function described({ source, text, call }: HistoryRow): string {
  const tool = call && call.server === call.host ? inert(call.tool, 120) : source;
  return `${tool} ${text}`.trimEnd();
}

const callLine = (row: HistoryRow): string => `${timeOf(row.record.time)}  ${row.label.padEnd(8)}  ${described(row)}`;
const detail = (line: string): string => " ".repeat(20) + line;

function withReasons(row: HistoryRow): string[] {
  const { message, blocked = [] } = row.call ?? {};
  const blocks = blocked.map(({ reason }) => inert(`The sandbox ${reason}.`));
  const reasons = message ? [inert(message.replace(/^Toolfence: /, ""))] : [];
  // The result would name the same blocks again.
  return [callLine(row), ...[...reasons, ...(blocks.length > 0 ? blocks : [row.result])].map(detail)];
}

function timeline(session: SessionSummary, rows: readonly HistoryRow[]): string[] {
  return rows.flatMap((row, index) => {
    const { call, result, record } = row;
    const isNewDay = dayOf(record.time) !== dayOf(rows[index - 1]?.record.time ?? session.startedAt);
    return [
      ...(isNewDay ? [dayOf(record.time)] : []),
      `${callLine(row)}  [${call?.effects.join(", ")}] ${result}`,
      ...(call?.id && call.changed?.length && !call.undone ? [detail(undoCommand(row))] : []),
    ];
  });
}

const firstOf = (calls: readonly number[], rows: readonly HistoryRow[]): HistoryRow | undefined =>
  rows.find(({ place }) => place === calls[0]);

function changeLines({ files, otherWrites }: SessionReport, rows: readonly HistoryRow[]): string[] {
  const lines = table([
    ...files
      .slice(0, MOST_FILES)
      .map(({ change, path, calls }) => [change, inert(path), undoCommand(firstOf(calls, rows))]),
    ...otherWrites.slice(0, MOST_FILES).map((path) => ["written", inert(path), "no snapshot, so no undo"]),
  ]);
  const omitted = rows.reduce((sum, { call }) => sum + (call?.omitted ?? 0), 0);
  const unlisted = files.length + otherWrites.length + omitted - lines.length;
  if (unlisted > 0) lines.push(`and ${unlisted} more`);
  if (files.length > 0) lines.push(UNDO_ADVICE);
  if (lines.length > 0) return lines;
  const wasUndone = rows.some(({ call }) => call?.undone);
  return [wasUndone ? "Every change on record has been undone." : "No change is on record."];
}

function contactLines({ contacts, caveat }: SessionReport, rows: readonly HistoryRow[]): string[] {
  const lines = table(
    contacts.map(({ how, destination, calls }) => {
      const first = firstOf(calls, rows);
      const more = calls.length > 1 ? ` and ${counted(calls.length - 1, "more call")}` : "";
      return [how, inert(destination, 100), inert(first ? described(first) : "", 80) + more];
    }),
  );
  if (lines.length === 0) lines.push("No call named or was seen to reach anything outside it.");
  return caveat ? [...lines, caveat] : lines;
}

/** `rows` are oldest first. A terminal shows the end of a long output, so there the summary comes last. */
export function sessionReport(session: SessionSummary, rows: readonly HistoryRow[], summaryLast: boolean): string {
  const report = reportOn(rows);
  const span = `${dayAndTime(session.startedAt)} to ${dayAndTime(session.lastAt)}, ${counted(rows.length, "call")}`;
  const summary = [
    `Session ${session.id} of ${agentOf(session)}\n${ownerOf(session)}\n${span}`,
    ...section("What changed", changeLines(report, rows)),
    ...section("What left the machine", contactLines(report, rows)),
    ...section("What was stopped", report.stopped.length > 0 ? report.stopped.flatMap(withReasons) : ["Nothing."]),
    ...section("What ran without permission", report.unenforced.flatMap(withReasons)),
    ...section("What ran once a person approved it", report.approved.flatMap(withReasons)),
  ];
  const calls = section("Every call", timeline(session, rows));
  return (summaryLast ? [...calls, ...summary] : [...summary, ...calls]).join("\n\n");
}
