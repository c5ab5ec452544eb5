import { inert } from "../../text/terminal.ts";
import type { HistoryRow, LoggedCall } from "../api/history.ts";
import type { AuditRecord, RecordFilter } from "../api/records.ts";
import { FILTER_FIELDS } from "../audit/query.ts";
import { callWords, eventWords } from "./describe.ts";
import { contactsOf, isNotable } from "./report.ts";

export interface PlacedRecord {
  readonly place: number;
  readonly record: AuditRecord;
}

type VerdictRecord = Extract<AuditRecord, { type: "call" }>;

/** Bounds what a search must read for one row. */
const LONGEST_SEARCHED = 4000;

/** The calls that a record is about. */
export function callIdsOf(record: AuditRecord): readonly string[] {
  if (record.type === "outcome") return record.spends;
  return "spend" in record && record.spend !== undefined ? [record.spend] : [];
}

/** The question that a record asks, answers or rests on. Revoking a remembered answer is an event of its own. */
export function questionOf(record: AuditRecord): string | undefined {
  if (record.type === "approval") return record.answer === "revoked" ? undefined : record.question;
  if (record.type !== "call") return undefined;
  return record.verdict === "allow" ? record.approval : record.question;
}

function callOf(record: VerdictRecord, earlier: LoggedCall | undefined): LoggedCall {
  const { v, tenant, chain, seq, time, prev, hash, type, ...event } = record;
  if (event.verdict === "allow") {
    const { verdict, spend, approval, ...facts } = event;
    return { ...earlier, ...facts, status: "ran", id: spend };
  }
  const { verdict, fence, code, question, ...facts } = event;
  return { ...facts, status: verdict === "ask" ? "asked" : "refused", objection: { verdict, fence, code } };
}

function updated(call: LoggedCall, record: AuditRecord): LoggedCall {
  if (record.type === "outcome") return { ...call, outcome: record.outcome, reconciledBy: record.by };
  if (record.type === "approval" && record.answer !== "revoked") {
    const status = call.status === "ran" ? "ran" : record.answer === "no" ? "declined" : "approved";
    return { ...call, status, answer: record.answer, answeredBy: record.by };
  }
  if (record.type !== "activity") return call;
  if (record.declinedInHost) return { ...call, status: "declined" };
  const { contacted = [], blocked = [], changed, exitCode, undone, omitted } = record;
  return {
    ...call,
    contacted: [...new Set([...(call.contacted ?? []), ...contacted])],
    blocked: [...(call.blocked ?? []), ...blocked],
    changed: changed ?? call.changed,
    exitCode: exitCode ?? call.exitCode,
    undone: undone ?? call.undone,
    omitted: omitted ?? call.omitted,
  };
}

/** Folds the records of one call, oldest first, into its row. Any other record is a row by itself. */
export function rowOf(records: readonly PlacedRecord[]): HistoryRow | undefined {
  const verdicts = records.filter((placed) => placed.record.type === "call");
  let call: LoggedCall | undefined;
  for (const { record } of verdicts) call = callOf(record as VerdictRecord, call);
  // An activity can be noted before a host reports that the call ran, so verdicts are applied first.
  for (const { record } of records) call &&= updated(call, record);
  const main = verdicts.at(-1) ?? records[0];
  const words = call ? callWords(call) : main && eventWords(main.record);
  return main && words && { ...main, ...words, call };
}

/** What the row shows, folded or unfolded, in lower case. */
export function searchText({ label, source, text, result, call, record }: HistoryRow): string {
  const details = call && [
    ...call.effects,
    call.subject,
    call.id,
    call.objection?.code,
    call.message,
    call.command !== text && call.command,
    ...call.destinations.map(({ value }) => value),
    ...(call.changed ?? []).map(({ path }) => path),
    ...contactsOf(call).map(({ destination }) => destination),
    ...(call.contacted ?? []),
    ...(call.blocked ?? []).flatMap(({ target, reason }) => [target, reason]),
  ];
  const tenant = record.tenant === "default" ? "" : record.tenant;
  const shown = [label, source, text, result, tenant, ...(details ?? [])].filter(Boolean).join(" ");
  return inert(shown, LONGEST_SEARCHED).toLowerCase();
}

export const searchTerms = (text = ""): string[] =>
  text
    .split(/\s+/)
    .filter(Boolean)
    .map((term) => inert(term).toLowerCase());

/** JSON has no raw line break, so no value can imitate another tag. */
export const tag = (name: string, value: unknown = true): string => `\n${name}=${JSON.stringify(value)}`;

/** What filters match: a row that was asked about and then ran has both verdicts. */
export function tagsOf({ call }: HistoryRow, records: readonly PlacedRecord[]): string {
  const tags = records.flatMap(({ record }) => [
    ...FILTER_FIELDS.filter((field) => field in record).map((field) => tag(field, Reflect.get(record, field))),
    "fence" in record || "wouldHave" in record ? tag("objected") : "",
  ]);
  if (call?.hostSession) tags.push(tag("hostSession", call.hostSession));
  if (call && isNotable(call)) tags.push(tag("notable"));
  return [...new Set(tags)].join("");
}

export const tagsWanted = (filter: RecordFilter): string[] => [
  ...FILTER_FIELDS.flatMap((field) => (filter[field] === undefined ? [] : [tag(field, filter[field])])),
  ...(filter.objected ? [tag("objected")] : []),
];
