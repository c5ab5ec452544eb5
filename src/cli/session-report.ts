import type { HistoryRow, SessionSummary } from "../ledger/api/history.ts";
import { reportOn } from "../ledger/history/report.ts";
import { inert } from "../text/terminal.ts";
import { counted } from "../text/words.ts";
import { shortIdOf } from "../undo/history.ts";

const MOST_FILES = 200;
const DETAIL = " ".repeat(22);

// The Swedish format is the ISO one, in local time.
const dayAndTime = (time: number): string =>
  new Date(time).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
const timeOfDay = (time: string): string => new Date(time).toLocaleTimeString("sv");

const agentOf = ({ host, door }: SessionSummary): string => inert(host ?? door, 40);
const ownerOf = ({ project, subject }: SessionSummary): string => inert(project ?? `Calls of ${subject}`);

function table(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  return rows.map((row) => `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")}`.trimEnd());
}

/** Grouped by project, the latest first. */
export function sessionListLines(sessions: readonly SessionSummary[]): string[] {
  return [...new Set(sessions.map(ownerOf))].flatMap((owner, index) => {
    const rows = sessions
      .filter((session) => ownerOf(session) === owner)
      .map((session) => [
        session.id,
        agentOf(session),
        dayAndTime(session.lastAt),
        [counted(session.calls, "call"), counted(session.changes, "change"), `${session.stopped} stopped`].join(", "),
      ]);
    return [index > 0 ? `\n${owner}` : owner, ...table(rows)];
  });
}

const callLine = ({ record, label, source, text }: HistoryRow): string =>
  `  ${timeOfDay(record.time)}  ${label.padEnd(8)}  ${source} ${text}`.trimEnd();

function withReasons(row: HistoryRow): string[] {
  const { message, blocked = [] } = row.call ?? {};
  const blocks = blocked.map(({ reason }) => `The sandbox ${reason}.`);
  const reasons = [...(message ? [message.replace(/^Toolfence: /, "")] : []), ...blocks].map((reason) => inert(reason));
  // The result would name the same blocks again.
  return [callLine(row), ...(blocks.length > 0 ? reasons : [...reasons, row.result]).map((line) => DETAIL + line)];
}

function timelineEntry(row: HistoryRow): string[] {
  const { call, result } = row;
  const undo =
    call?.id && call.changed?.length && !call.undone ? [`${DETAIL}toolfence undo ${shortIdOf(inert(call.id))}`] : [];
  return [`${callLine(row)}  [${call?.effects.join(", ")}] ${result}`, ...undo];
}

const section = (title: string, lines: readonly string[], none?: string): string[] =>
  lines.length > 0 ? ["", title, ...lines] : none ? ["", title, `  ${none}`] : [];

/** `rows` are oldest first. */
export function reportLines(session: SessionSummary, rows: readonly HistoryRow[]): string[] {
  const { files, contacts, stopped, approved, caveat } = reportOn(rows);
  const byPlace = new Map(rows.map((row) => [row.place, row]));
  const firstOf = (calls: readonly number[]): HistoryRow | undefined => byPlace.get(calls[0] ?? 0);
  const fileLines = table(
    files
      .slice(0, MOST_FILES)
      .map(({ change, path, calls }) => [
        change,
        inert(path),
        `toolfence undo ${shortIdOf(inert(firstOf(calls)?.call?.id ?? ""))}`,
      ]),
  );
  const unlisted = rows.reduce((sum, { call }) => sum + (call?.omitted ?? 0), Math.max(files.length - MOST_FILES, 0));
  if (unlisted > 0) fileLines.push(`  and ${unlisted} more`);
  if (files.length > 0)
    fileLines.push(
      "  Run these in the project. Each asks first, and undoes later calls too; --path restores one file.",
    );
  const contactLines = table(
    contacts.map(({ how, destination, calls }) => {
      const more = calls.length > 1 ? ` and ${counted(calls.length - 1, "more call")}` : "";
      const first = firstOf(calls);
      return [how, inert(destination, 100), `${inert(first?.text || first?.source || "", 80)}${more}`];
    }),
  );
  const wasUndone = rows.some(({ call }) => call?.undone);
  const noChange = wasUndone
    ? "Every change on record has been undone."
    : "No change to the project's files is on record.";
  return [
    `Session ${session.id} of ${agentOf(session)}`,
    ownerOf(session),
    `${dayAndTime(session.startedAt)} to ${dayAndTime(session.lastAt)}, ${counted(rows.length, "call")}`,
    ...section("What changed", fileLines, noChange),
    ...section("What left the machine", contactLines, "No call named or was seen to reach anything outside it."),
    ...(caveat ? [`  ${caveat}`] : []),
    ...section("What was stopped", stopped.flatMap(withReasons), "Nothing."),
    ...section("What ran once a person approved it", approved.flatMap(withReasons)),
    ...section("Every call", rows.flatMap(timelineEntry)),
  ];
}
