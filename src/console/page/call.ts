import type { HistoryRow } from "../../ledger/api/history.ts";
import { chip, disclosure, exact, fileName, h, lines, link, type PageContent } from "./dom.ts";
import { destinationList, foldable } from "./question.ts";

export const sessionAddress = (id: string): string => `#sessions/${encodeURIComponent(id)}`;

/** How a row went, for its colour. */
export function toneOf({ label, call }: HistoryRow): string {
  if (call?.status !== "ran") return label;
  if (call.blocked?.length || call.outcome === "unknown") return "unknown";
  return call.outcome === "error" || call.exitCode ? "failed" : "ran";
}

/** A row's line: when, the verdict, the command, and under it how it went. */
export const rowLine = (row: HistoryRow, time: HTMLElement, more?: string): HTMLElement[] => [
  time,
  labelChip(row),
  h("code.line", row.text || row.source),
  h("span.meta", [row.text && row.source, row.call?.effects.join(", "), row.result, more].filter(Boolean).join(" · ")),
];

export const labelChip = (row: HistoryRow): HTMLElement => chip(row.label, toneOf(row));

/** Why a call was asked about or refused, and what the sandbox kept it from. */
export function reasonsOf({ call }: HistoryRow): HTMLElement[] {
  const blocked = (call?.blocked ?? []).map(({ reason }) => h("p.why", "The sandbox ", exact(reason), "."));
  return [...(call?.message ? [h(call.status === "refused" ? "p.why.bad" : "p.why", call.message)] : []), ...blocked];
}

const fact = (name: string, ...value: PageContent[]): HTMLElement[] =>
  value.some(Boolean) ? [h("dt", name), h("dd", ...value)] : [];

/** All that is known of a row, in words first. The stored record comes last, folded. */
export function detailsOf({ call, record }: HistoryRow): PageContent[] {
  const stored = disclosure("details.stored", ["The stored record"], () => [
    h("pre", lines(JSON.stringify(record, null, 2))),
  ]);
  if (!call) return [stored];
  const { command, effects, session, project, host, door, subject, objection, id, changed = [], contacted = [] } = call;
  const facts = h(
    "dl.facts",
    ...fact("Command", command && foldable(command)),
    ...fact("Effects", effects.join(", ")),
    ...fact("Destinations", call.destinations.length > 0 && destinationList(call)),
    ...fact("Changed", ...changed.map(({ path, change }) => h("p", fileName(path), ` ${change}`))),
    ...fact("Contacted", ...contacted.map((name) => h("p", exact(name)))),
    ...fact("Code", objection && h("code", objection.code)),
    ...fact("Project", project && fileName(project)),
    ...fact("Session", link(sessionAddress(session), session), ` of ${host ?? door}, for ${subject}`),
    ...fact("Call", id && h("code", id)),
  );
  return [facts, stored];
}
