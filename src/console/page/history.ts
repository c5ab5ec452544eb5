import { FENCES } from "../../kernel/refusal.ts";
import type { HistoryRow } from "../../ledger/api/history.ts";
import { counted } from "../../text/words.ts";
import type { ChainState } from "../api-types.ts";
import { report } from "./actions.ts";
import { detailsOf, reasonsOf, rowLine } from "./call.ts";
import { button, chip, disclosure, fill, h, moment } from "./dom.ts";
import { PagedRows } from "./list.ts";
import { get } from "./server.ts";
import { beforeInit, empty, glossary, heading, input, RANGE_NAMES, select, type View } from "./view.ts";

const historyRow = (row: HistoryRow): HTMLElement =>
  h(
    "li.record",
    disclosure("details.call", rowLine(row, moment(row.record.time), row.call?.subject), () => detailsOf(row)),
    ...reasonsOf(row),
  );

function chainBanner(): { element: HTMLElement; check(again?: boolean): Promise<void> } {
  const state = h("div.row", chip("checking"), h("p", "Recomputing every record's hash."));
  async function check(again = false): Promise<void> {
    const { faults, records, heads, pruned, checkedAt } = await get<ChainState>("chain", again ? { again: "yes" } : {});
    const [fault] = faults;
    const whole = `${counted(records, "record")} in ${counted(heads.length, "hash chain")}${pruned.length > 0 ? ", after pruning" : ""}.`;
    const broken = fault && `Chain ${fault.chain}, record ${fault.seq}: ${fault.problem}. See toolfence audit verify.`;
    fill(
      state,
      fault ? chip("Chain broken", "refused") : chip("Chain whole", "ran"),
      h("p", broken ?? whole, " Checked ", moment(checkedAt)),
    );
  }
  const again = button("plain.small", "Check again", () => check(true).catch(report));
  return { element: h("div.card.chain.row", state, again), check };
}

export function historyView(): View {
  const banner = chainBanner();
  const filters = h(
    "form.filters",
    input("Search", "text"),
    select("Show", "show", {
      "": "Everything",
      "verdict=allow": "Calls that ran",
      "verdict=ask": "Calls that asked",
      "verdict=deny": "Calls refused",
      "type=approval": "Answers",
      "type=pin": "Pins",
      "type=policy": "Policy changes",
      "type=revocation": "Revocations",
    }),
    select("Fence", "fence", { "": "Any", ...Object.fromEntries(FENCES.map((fence) => [fence, fence])) }),
    input("Server", "server"),
    input("Tool", "tool"),
    input("Person", "subject"),
    select("Time", "range", { "": "Any", ...RANGE_NAMES }),
  );
  const rows = new PagedRows(h("ol.card.records"), {
    path: "history",
    filters,
    query: ({ show, ...values }): Record<string, string> => ({
      ...values,
      ...Object.fromEntries(new URLSearchParams(show)),
    }),
    render: historyRow,
    none: (filtered): HTMLElement =>
      filtered
        ? empty("Nothing matches", "Try fewer words, or clear a filter.")
        : beforeInit("The log is empty", "then use your agent as usual."),
  });
  return {
    element: h(
      "div",
      heading("History", "Every call and decision, newest first."),
      banner.element,
      filters,
      rows.element,
      glossary("Call", "Effects", "Destination", "Vouched", "Fence", "Hash chain"),
    ),
    /** A link may name the filters' values. */
    open(query): void {
      if (query) filters.reset();
      for (const [name, value] of new URLSearchParams(query)) {
        const field = filters.elements.namedItem(name);
        if (field instanceof HTMLInputElement || field instanceof HTMLSelectElement) field.value = value;
      }
    },
    async refresh(): Promise<void> {
      await rows.load();
    },
    poll: (): Promise<void> => banner.check(),
  };
}
