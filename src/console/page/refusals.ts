import { FENCES, type Fence } from "../../kernel/refusal.ts";
import type { Refusals } from "../api-types.ts";
import { report } from "./actions.ts";
import { h, link, moment } from "./dom.ts";
import { KeyedList } from "./list.ts";
import { get, latestOnly } from "./server.ts";
import { empty, glossary, heading, RANGE_NAMES, select, type View, valuesOf } from "./view.ts";

const DAY_MS = 86_400_000;
const LABELS = 6;

const totalOf = (bucket: Refusals["buckets"][number]): number =>
  Object.values(bucket).reduce((sum, count) => sum + count, 0);
const swatch = (fence: Fence): HTMLElement => h("span.named", h(`i.fence-${fence}`), fence);

/** The next even 2, 4, 6, 8 or 10 times a power of ten, so that the middle line is a whole number. */
function roundedUp(count: number): number {
  const unit = 2 * 10 ** Math.max(0, Math.ceil(Math.log10(count)) - 1);
  return Math.ceil(count / unit) * unit;
}

function chart({ buckets, start, bucketMs }: Refusals): HTMLElement {
  const top = roundedUp(Math.max(...buckets.map(totalOf)));
  const day = { month: "short", day: "numeric" } as const;
  const time = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  const axis = new Intl.DateTimeFormat(undefined, buckets.length * bucketMs > 2 * DAY_MS ? day : time);
  const whole = new Intl.DateTimeFormat(undefined, { ...day, ...time });
  const columns = buckets.map((bucket, index) => {
    const at = start + index * bucketMs;
    const fences = FENCES.filter((fence) => bucket[fence]);
    const segments = fences.map((fence) => {
      const segment = h(`i.fence-${fence}`);
      segment.style.height = `${(100 * (bucket[fence] ?? 0)) / top}%`;
      return segment;
    });
    const title = `${whole.format(at)}: ${fences.map((fence) => `${fence} ${bucket[fence]}`).join(", ") || "none"}`;
    const label = index % Math.round(buckets.length / LABELS) === 0 && h("span", axis.format(at));
    return h("div.column", { title, role: "img", ariaLabel: title }, ...segments, label);
  });
  const scale = h("div.scale", ...[top, top / 2, 0].map((value) => h("span", value.toLocaleString())));
  return h("div.chart", scale, h("div.columns", ...columns));
}

function results(counted: Refusals, { stop = "", range = "" }: Record<string, string>): HTMLElement {
  const { codes, countedFrom } = counted;
  if (codes.length === 0)
    return empty(
      "No such calls in this time",
      "Choose a longer time, or see what ran in ",
      link("#sessions", "Sessions"),
      ".",
    );
  const totals = FENCES.flatMap((fence) => {
    const total = codes.reduce((sum, entry) => sum + (entry.fence === fence ? entry.count : 0), 0);
    return total > 0 ? [h("li", swatch(fence), h("strong", total.toLocaleString()))] : [];
  });
  const show = `verdict=${stop === "observed" ? "allow" : stop}`;
  const rows = codes.map(({ fence, code, count, meaning }) => {
    const calls = link(`#history/${new URLSearchParams({ text: code, show, range })}`, h("code", code));
    const why = h("td", calls, h("p.meta", meaning));
    return h("tr", why, h("td", swatch(fence)), h("td", count.toLocaleString()));
  });
  const partial =
    countedFrom !== undefined &&
    h("p.meta", "There are too many to count. This leaves out those before ", moment(countedFrom));
  return h(
    "div.stack",
    h("div.card", h("ul.totals.row", ...totals), chart(counted), partial),
    h(
      "div.card",
      h("table", h("thead", h("tr", h("th", "Code"), h("th", "Fence"), h("th", "Calls"))), h("tbody", ...rows)),
      h("p.meta", "A code leads to its calls. The manual lists ", link("refusals.md", "every code"), "."),
    ),
  );
}

export function refusalsView(): View {
  const filters = h(
    "form.filters.few",
    select("Calls that", "stop", { deny: "were refused", ask: "asked a person", observed: "observe mode let through" }),
    select("Time", "range", RANGE_NAMES, "day"),
  );
  const shown = new KeyedList<Refusals>(
    h("div"),
    () => "counts",
    (counted) => results(counted, valuesOf(filters)),
  );
  const newest = latestOnly();
  async function refresh(): Promise<void> {
    const counted = await newest(get<Refusals>("refusals", valuesOf(filters)));
    if (counted) shown.show([counted]);
  }
  filters.onchange = (): Promise<void> => refresh().catch(report);
  return {
    element: h(
      "div",
      heading("Refusals", "What each fence stopped, over time."),
      filters,
      shown.element,
      glossary("Fence", "Observe mode"),
    ),
    refresh,
  };
}
