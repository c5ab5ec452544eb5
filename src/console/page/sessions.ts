import type { HistoryRow, SessionSummary } from "../../ledger/api/history.ts";
import { counted } from "../../text/words.ts";
import type { SessionList, ShownSession } from "../api-types.ts";
import { detailsOf, labelChip, reasonsOf, rowLine, toneOf } from "./call.ts";
import { changeSign, changesOf } from "./changes.ts";
import {
  button,
  chip,
  disclosure,
  empty,
  exact,
  fileName,
  fill,
  h,
  heading,
  input,
  link,
  moment,
  type PageContent,
  select,
  set,
  timeOfDay,
  type View,
} from "./dom.ts";
import { KeyedList, PagedRows } from "./list.ts";
import { get, latestOnly } from "./server.ts";
import { glossary } from "./terms.ts";

const MOST_IN_SUMMARY = 6;
/** The latest changes show their diffs at once. */
const OPEN_DIFFS = 2;

const nameOf = ({ project, subject }: SessionSummary): string => project?.split(/[\\/]/).at(-1) || subject;
const agentOf = ({ host, door }: SessionSummary): string => host ?? door;

function sessionLink(session: SessionSummary & { current: boolean }): HTMLElement {
  const { id, lastAt, calls, changes, stopped, current } = session;
  const counts = [
    counted(calls, "call"),
    changes > 0 && counted(changes, "change"),
    stopped > 0 && `${stopped} stopped`,
  ];
  const target = link(
    `#sessions/${id}`,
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
      disclosure(`details.rest-${title.replaceAll(" ", "-")}`, [`${rest.length} more`], () => [h("ul", ...rest)]),
  );
}

/** `find` narrows the timeline to the calls that mention a name. */
function summary(
  { session, files, contacts, stopped, partial, caveat }: ShownSession,
  find: (name: string) => void,
): HTMLElement {
  const finder = (name: string, show = exact): HTMLElement => {
    const element = set(
      button("link", "", () => find(name)),
      { title: "Show its calls" },
    );
    fill(element, show(name));
    return element;
  };
  const stop = (row: HistoryRow): HTMLElement =>
    h(
      "li.stop",
      h("p", labelChip(row), " ", h("code", row.text || row.source)),
      ...reasonsOf(row),
      h("p.meta", row.text && `${row.source} · `, row.result),
    );
  return h(
    "div",
    h(
      "header.session",
      h("h2", nameOf(session), chip(agentOf(session))),
      h("p.meta", session.project && fileName(session.project)),
      h("p.meta", moment(session.startedAt), " to ", moment(session.lastAt), " · ", h("code", session.id)),
      partial && h("p.why", "This session is very long. The three lists cover only its latest part."),
      caveat && h("p.meta", caveat),
    ),
    h(
      "div.summary",
      summaryCard(
        "What changed",
        "No change to the project's files is on record.",
        files.map((file) => h("li.item", changeSign(file), finder(file.path, fileName))),
      ),
      summaryCard(
        "What left the machine",
        "No call named or was seen to reach anything outside it.",
        contacts.map(({ how, destination }) =>
          h("li.item", chip(how, how === "sent to" ? "send" : "read"), finder(destination)),
        ),
      ),
      summaryCard("What was stopped", "Nothing.", stopped.map(stop).reverse()),
    ),
  );
}

export class SessionsView implements View {
  readonly element = h("div");
  readonly #loss = h("div");
  readonly #sessions = new KeyedList<SessionSummary & { current: boolean }>(h("ul"), ({ id }) => id, sessionLink);
  readonly #summary = new KeyedList<ShownSession>(
    h("div"),
    ({ session }) => session.id,
    (shown) => summary(shown, (name) => this.#find(name)),
  );
  readonly #filters = set(
    h(
      "form.filters.few",
      input("Search", "text"),
      select("Show", "notable", { "": "Every call", true: "Changes, contacts and stops" }),
    ),
    { role: "search" },
  );
  readonly #timeline = new PagedRows(h("ol.timeline"), {
    path: "timeline",
    filters: this.#filters,
    query: (values): Record<string, string> => ({ ...values, id: this.#shown?.session.id ?? "" }),
    render: (row): HTMLElement => this.#entry(row),
    none: (): HTMLElement => empty("No call matches", "Clear the search, or show every call."),
  });
  readonly #layout = h(
    "div.sessions",
    set(h("nav", this.#sessions.element), { ariaLabel: "Sessions" }),
    h(
      "div",
      this.#summary.element,
      h("h3.timeline-title", "Timeline, newest first"),
      this.#filters,
      this.#timeline.element,
    ),
  );
  readonly #none = empty(
    "No session is on record yet",
    "Run ",
    h("code", "toolfence init"),
    " in a terminal, then use your agent as usual. What it does appears here.",
  );
  readonly #newest = latestOnly();
  #chosen = "";
  #shown: ShownSession | undefined;
  #diffsToOpen = OPEN_DIFFS;

  constructor() {
    this.#layout.hidden = this.#none.hidden = true;
    const terms = glossary("Session", "Call", "Effects", "Vouched", "Snapshot", "Sandbox");
    const title = heading("Sessions", "What each agent did, and the way to undo it.");
    fill(this.element, title, this.#loss, this.#layout, this.#none, terms);
  }

  open(id: string): void {
    this.#chosen = decodeURIComponent(id);
  }

  async refresh(): Promise<void> {
    const { sessions, hasLoss } = await get<SessionList>("sessions");
    const advice: PageContent[] = [
      "Records were lost, so calls may be missing here. Run ",
      h("code", "toolfence audit verify"),
      ".",
    ];
    fill(this.#loss, hasLoss && h("p.why.lost", ...advice));
    // The session that is being read stays, even when another becomes the latest.
    const id = this.#chosen || this.#shown?.session.id || sessions[0]?.id;
    [this.#none.hidden, this.#layout.hidden] = [id !== undefined, id === undefined];
    const list = (current?: string): boolean =>
      this.#sessions.show(sessions.map((session) => ({ ...session, current: session.id === current })));
    if (!this.#shown) list(id);
    const shown = id && (await this.#newest(get<ShownSession>("report", { id })));
    if (!shown) return;
    const isOther = shown.session.id !== this.#shown?.session.id;
    if (isOther) {
      this.#filters.reset();
      this.#diffsToOpen = OPEN_DIFFS;
    }
    this.#shown = shown;
    list(shown.session.id);
    this.#summary.show([shown]);
    await this.#timeline.load(isOther ? 1 : undefined);
  }

  #find(name: string): void {
    const search = this.#filters.querySelector("input") as HTMLInputElement;
    set(search, { value: name }).focus();
    this.#filters.dispatchEvent(new Event("input"));
  }

  #entry(row: HistoryRow): HTMLElement {
    const { record, call } = row;
    const open = Boolean(call?.changed?.length) && this.#diffsToOpen-- > 0;
    const entry = h(
      "li",
      disclosure("details.call", rowLine(row, timeOfDay(record.time)), () => detailsOf(row)),
      ...reasonsOf(row),
      call && changesOf(call, this.#shown?.hasSnapshots ?? false, open),
    );
    entry.dataset.tone = toneOf(row) === "ran" && call?.changed?.length ? "changed" : toneOf(row);
    return entry;
  }
}
