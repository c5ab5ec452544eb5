import { FENCES } from "../../kernel/refusal.ts";
import { counted } from "../../text/words.ts";
import type { ChainState, HistoryPage } from "../shapes.ts";
import {
  button,
  chip,
  empty,
  fill,
  h,
  heading,
  input,
  lines,
  moment,
  select,
  set,
  type View,
  valuesOf,
} from "./dom.ts";
import { destinationList } from "./question.ts";
import { get, latestOnly, report } from "./server.ts";

const TYPING_MS = 250;

function row({ label, text, record }: HistoryPage["rows"][number]): HTMLElement {
  const summary = h(
    "summary",
    moment(record.time),
    chip(label),
    h("span.line", text),
    h("span.who", "subject" in record && record.subject),
  );
  const details = h("details.record", summary);
  const unfold = (): void =>
    details.append(
      h(
        "div.body",
        record.type === "call" && record.destinations.length > 0 && destinationList(record),
        h("pre", lines(JSON.stringify(record, null, 2))),
      ),
    );
  details.addEventListener("toggle", unfold, { once: true });
  return details;
}

async function showChain(banner: HTMLElement, query: Record<string, string> = {}): Promise<void> {
  if (query.again || banner.childElementCount === 0)
    fill(banner, chip("checking"), h("p", "Recomputing every record's hash."));
  const { faults, records, heads, pruned, checkedAt } = await get<ChainState>("chain", query);
  const [fault] = faults;
  const whole = `${counted(records, "record")} in ${counted(heads.length, "hash chain")}${pruned.length > 0 ? ", after pruning" : ""}. Checked `;
  fill(
    banner,
    fault ? chip("Chain broken", "refused") : chip("Chain whole", "ran"),
    h("p", fault ? `Chain ${fault.chain}, record ${fault.seq}: ${fault.problem}. Checked ` : whole, moment(checkedAt)),
    button("plain", "Check again", () => showChain(banner, { again: "yes" }).catch(report)),
  );
}

export function historyView(): View {
  const banner = h("div.card.chain");
  const list = h("div.card.timeline");
  const filters = h(
    "form.filters",
    input("Search", "text"),
    select("Show", "show", {
      "": "Everything",
      "verdict=allow": "Calls that ran",
      "verdict=ask": "Calls that asked",
      "verdict=deny": "Calls refused",
      "type=outcome": "Outcomes",
      "type=approval": "Answers",
      "type=pin": "Pins",
      "type=policy": "Policy changes",
      "type=revocation": "Revocations",
    }),
    select("Fence", "fence", { "": "Any", ...Object.fromEntries(FENCES.map((fence) => [fence, fence])) }),
    input("Server", "server"),
    input("Tool", "tool"),
    input("Person", "subject"),
    select("Time", "range", {
      "": "Any",
      hour: "Last hour",
      day: "Last day",
      week: "Last week",
      month: "Last 30 days",
    }),
  );
  const newest = latestOnly();
  let cursor: number | undefined;
  const older = set(
    button("plain.older", "Show older records", () => load(true).catch(report)),
    { hidden: true },
  );

  async function load(more = false): Promise<void> {
    const { show, ...query } = valuesOf(filters);
    Object.assign(query, Object.fromEntries(new URLSearchParams(show)), more && { cursor: String(cursor) });
    const page = await newest(get<HistoryPage>("history", query));
    if (!page) return;
    if (!more) fill(list);
    list.append(...page.rows.map(row));
    cursor = page.next;
    older.hidden = cursor === undefined;
    if (list.childElementCount === 0 && older.hidden) fill(list, empty("No records", "Nothing in the log matches."));
  }

  let typing: ReturnType<typeof setTimeout> | undefined;
  filters.oninput = (): void => {
    clearTimeout(typing);
    typing = setTimeout(() => load().catch(report), TYPING_MS);
  };
  const top = heading("History", "Every call and decision, newest first.");
  top.append(button("plain", "Refresh", () => load().catch(report)));
  return {
    element: h("div", top, banner, set(filters, { role: "search" }), list, older),
    refresh: () => load().then(() => showChain(banner)),
  };
}
