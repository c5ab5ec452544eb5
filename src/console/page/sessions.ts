import type { HistoryRow, SessionSummary } from "../../ledger/api/history.ts";
import { counted } from "../../text/words.ts";
import type { SessionList, ShownSession } from "../api-types.ts";
import { detailsOf, labelChip, reasonsOf, rowLine, sessionAddress, toneOf } from "./call.ts";
import { changeSign, changesOf } from "./changes.ts";
import { button, chip, disclosure, exact, fileName, h, link, moment, set, timeOfDay, toned } from "./dom.ts";
import { KeyedList, PagedRows } from "./list.ts";
import { get, latestOnly } from "./server.ts";
import { beforeInit, empty, glossary, heading, input, select, type View } from "./view.ts";

const MOST_IN_SUMMARY = 6;
/** The latest changes show their diffs at once. */
const OPEN_DIFFS = 2;

const nameOf = ({ project, subject }: SessionSummary): string => project?.split(/[\\/]/).at(-1) || subject;
const agentOf = ({ host, door }: SessionSummary): string => host ?? door;

function sessionLink(session: SessionSummary & { current: boolean }): HTMLElement {
  const { id, lastAt, calls, changes, stopped, current } = session;
  const counts = [counted(calls, "call"), changes && counted(changes, "change"), stopped && `${stopped} stopped`];
  const target = link(
    sessionAddress(id),
    h("strong", nameOf(session)),
    h("span.meta", `${agentOf(session)} · `, moment(lastAt)),
    h("span.meta", counts.filter(Boolean).join(" · ")),
  );
  return h("li", set(target, { ariaCurrent: current ? "true" : null, title: session.project ?? "" }));
}

function summaryCard(title: string, none: string, items: readonly HTMLElement[]): HTMLElement {
  const rest = items.slice(MOST_IN_SUMMARY);
  return h(
    "section.card",
    h("h3", title, items.length > 0 && h("span.count", String(items.length))),
    items.length > 0 ? h("ul", ...items.slice(0, MOST_IN_SUMMARY)) : h("p.meta", none),
    rest.length > 0 &&
      disclosure(`details.rest-${title.replace(/\W/g, "-")}`, [`${rest.length} more`], () => [h("ul", ...rest)]),
  );
}

function callWithReasons(row: HistoryRow): HTMLElement {
  const { text, source, result } = row;
  const ending = h("p.meta", text && `${source} · `, result);
  return h("li.stop", h("p", labelChip(row), " ", h("code", text || source)), ...reasonsOf(row), ending);
}

/** `find` narrows the timeline to the calls that mention a name. */
function summary(report: ShownSession, find: (name: string) => void): HTMLElement {
  const { session, files, otherWrites, contacts, stopped, unenforced, partial, caveat } = report;
  const finder = (name: string, show = exact): HTMLElement => {
    const element = button("link", show(name), () => find(name));
    return set(element, { title: "Show its calls" });
  };
  const changes = files.map((file) => h("li.item", changeSign(file), finder(file.path, fileName)));
  const writes = otherWrites.map((path) => h("li.item", finder(path, fileName)));
  const departures = contacts.map(({ how, destination, via }) =>
    h("li.item", chip(how, how === "sent to" ? "send" : "read"), h("div", finder(destination), h("p.meta", via))),
  );
  const header = h(
    "header.session",
    h("h2", nameOf(session), chip(agentOf(session))),
    h("p.meta", session.project && fileName(session.project)),
    h("p.meta", moment(session.startedAt), " to ", moment(session.lastAt), " · ", h("code", session.id)),
    partial && h("p.why", "This session is very long. These lists cover only its latest part."),
    caveat && h("p.meta", caveat),
  );
  const cards = h(
    "div.summary",
    summaryCard("What changed", writes.length > 0 ? "Only the paths below." : "No change is on record.", changes),
    summaryCard("What left the machine", "No call named or was seen to reach anything outside it.", departures),
    writes.length > 0 && summaryCard("Written with no snapshot, so no undo", "", writes),
    summaryCard("What was stopped", "Nothing.", stopped.map(callWithReasons).reverse()),
    unenforced.length > 0 && summaryCard("What ran without permission", "", unenforced.map(callWithReasons).reverse()),
  );
  return h("div", header, cards);
}

function timelineEntry(row: HistoryRow, hasSnapshots: boolean, showsDiff: boolean): HTMLElement {
  const { record, call } = row;
  const entry = h(
    "li",
    disclosure("details.call", rowLine(row, timeOfDay(record.time)), () => detailsOf(row)),
    ...reasonsOf(row),
    call && changesOf(call, hasSnapshots, showsDiff),
  );
  return toned(entry, toneOf(row) === "ran" && call?.changed?.length ? "changed" : toneOf(row));
}

export function sessionsView(): View {
  let chosen = "";
  let shown: ShownSession | undefined;
  let diffsToOpen = OPEN_DIFFS;
  const newest = latestOnly();
  const filters = h(
    "form.filters.few",
    input("Search", "text"),
    select("Show", "notable", { "": "Every call", true: "Changes, contacts and stops" }),
  );
  const list = new KeyedList<SessionSummary & { current: boolean }>(h("ul"), ({ id }) => id, sessionLink);
  const report = new KeyedList<ShownSession>(
    h("div"),
    ({ session }) => session.id,
    (one) => summary(one, find),
  );
  const timeline = new PagedRows(h("ol.timeline"), {
    path: "timeline",
    filters,
    query: (values): Record<string, string> => ({ ...values, id: shown?.session.id ?? "" }),
    render: (row): HTMLElement =>
      timelineEntry(row, shown?.hasSnapshots ?? false, Boolean(row.call?.changed?.length) && diffsToOpen-- > 0),
    none: (): HTMLElement => empty("No call matches", "Clear the search, or show every call."),
  });
  const layout = h(
    "div.sessions",
    h("nav", { ariaLabel: "Sessions" }, list.element),
    h("div", report.element, h("h3.timeline-title", "Timeline, newest first"), filters, timeline.element),
  );
  const none = beforeInit("No session is on record yet", "then use your agent as usual. What it does appears here.");
  const loss = h("p.why", "Records were lost, so calls may be missing. Run ", h("code", "toolfence audit verify"), ".");
  layout.hidden = none.hidden = loss.hidden = true;

  function find(name: string): void {
    set(filters.querySelector("input") as HTMLInputElement, { value: name }).focus();
    filters.dispatchEvent(new Event("input"));
  }

  async function refresh(): Promise<void> {
    const { sessions, hasLoss } = await get<SessionList>("sessions");
    // The session that is being read stays, even when another becomes the latest.
    const id = chosen || shown?.session.id || sessions[0]?.id;
    loss.hidden = !hasLoss;
    layout.hidden = id === undefined;
    none.hidden = !layout.hidden;
    const showList = (current?: string): boolean =>
      list.show(sessions.map((session) => ({ ...session, current: session.id === current })));
    if (!shown) showList(id);
    const loaded = id && (await newest(get<ShownSession>("report", { id })));
    if (!loaded) return;
    const isOther = loaded.session.id !== shown?.session.id;
    if (isOther) {
      filters.reset();
      diffsToOpen = OPEN_DIFFS;
    }
    shown = loaded;
    showList(shown.session.id);
    report.show([shown]);
    await timeline.load(isOther ? 1 : undefined);
  }

  return {
    element: h(
      "div",
      heading("Sessions", "What each agent did, and the way to undo it."),
      loss,
      layout,
      none,
      glossary("Session", "Call", "Effects", "Vouched", "Snapshot", "Sandbox"),
    ),
    // Unlike `decodeURIComponent`, this does not throw at a stray `%`.
    open: (id) => (chosen = new URLSearchParams(`id=${id}`).get("id") ?? ""),
    refresh,
  };
}
