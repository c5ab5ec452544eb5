import type { HistoryPage, HistoryRow } from "../../ledger/api/history.ts";
import { report } from "./actions.ts";
import { button, fill, h, set } from "./dom.ts";
import { get, latestOnly } from "./server.ts";
import { valuesOf } from "./view.ts";

/** After a list moves, a click that was aimed at something else must not act. */
const HOLD_MS = 700;
const TYPING_MS = 250;

const holds = new WeakMap<HTMLElement, ReturnType<typeof setTimeout>>();

/** Holds the buttons that act, for a moment. */
export function holdButtons(within: HTMLElement): void {
  const hold = (held: boolean): void => {
    for (const each of within.querySelectorAll("footer button, .actions button")) each.ariaDisabled = String(held);
  };
  hold(true);
  clearTimeout(holds.get(within));
  holds.set(within, setTimeout(hold, HOLD_MS, false));
}

/** A list that is updated in place, so that the focus, the selection and what was unfolded are kept. */
export class KeyedList<Item> {
  readonly element: HTMLElement;
  readonly #keyOf: (item: Item) => string | number;
  readonly #render: (item: Item) => HTMLElement;
  #shown = new Map<string | number, { readonly state: string; readonly element: HTMLElement }>();

  constructor(element: HTMLElement, keyOf: (item: Item) => string | number, render: (item: Item) => HTMLElement) {
    this.element = element;
    this.#keyOf = keyOf;
    this.#render = render;
  }

  elementOf(key: string | number): HTMLElement | undefined {
    return this.#shown.get(key)?.element;
  }

  /** True if anything changed. */
  show(items: readonly Item[]): boolean {
    const before = this.#shown;
    const focused = [...before.values()].findIndex(({ element }) => element.contains(document.activeElement));
    const focusedKey = [...before.keys()][focused];
    this.#shown = new Map(
      items.map((item) => {
        const key = this.#keyOf(item);
        const state = JSON.stringify(item);
        const known = before.get(key);
        return [key, known?.state === state ? known : { state, element: this.#build(item, known?.element) }];
      }),
    );
    const elements = Array.from(this.#shown.values(), ({ element }) => element);
    const kept = new Set<Element>(elements);
    const gone = [...this.element.children].filter((element) => !kept.has(element));
    for (const element of gone) element.remove();
    let moved = gone.length > 0;
    for (const [index, element] of elements.entries()) {
      if (this.element.children[index] === element) continue;
      this.element.insertBefore(element, this.element.children[index] ?? null);
      moved = true;
    }
    // The focus goes to an item and never to its button, so that a repeated key press acts on nothing.
    if (focusedKey !== undefined && !this.element.contains(document.activeElement)) {
      const next = this.elementOf(focusedKey) ?? elements[focused] ?? elements.at(-1);
      (next ?? document.querySelector("main"))?.focus({ preventScroll: true });
    }
    return moved;
  }

  #build(item: Item, replaced: HTMLElement | undefined): HTMLElement {
    const element = set(this.#render(item), { tabIndex: -1 });
    for (const { className } of replaced?.querySelectorAll("details[class][open]") ?? [])
      element.querySelector(`details[class="${className}"]`)?.setAttribute("open", "");
    return element;
  }
}

interface RowSource {
  readonly path: string;
  readonly filters: HTMLFormElement;
  /** Makes a request's query of the filters' values. */
  query(values: Record<string, string>): Record<string, string>;
  render(row: HistoryRow): HTMLElement;
  /** What to show in place of rows. */
  none(filtered: boolean): HTMLElement;
}

/** Rows of the history that follow a form of filters, newest first, with a button for older ones. */
export class PagedRows {
  readonly element: HTMLElement;
  readonly #source: RowSource;
  readonly #list: KeyedList<HistoryRow>;
  readonly #none = h("div");
  readonly #older: HTMLButtonElement;
  readonly #newest = latestOnly();
  #pages = 1;

  constructor(list: HTMLElement, source: RowSource) {
    this.#source = source;
    this.#list = new KeyedList(list, ({ place }) => place, source.render);
    this.#older = button("plain.older", "Show older", () => this.#loadOlder().catch(report));
    this.#older.hidden = true;
    this.element = h("div", list, this.#none, this.#older);
    let typing: ReturnType<typeof setTimeout> | undefined;
    source.filters.role = "search";
    source.filters.onsubmit = (event): void => event.preventDefault();
    source.filters.oninput = (): void => {
      clearTimeout(typing);
      typing = setTimeout(() => this.load(1).catch(report), TYPING_MS);
    };
  }

  /** Loads every page that is shown again, since an old row can change too. */
  async load(pages = this.#pages): Promise<readonly HistoryRow[]> {
    this.#pages = pages;
    const values = valuesOf(this.#source.filters);
    const found = await this.#newest(this.#fetch(this.#source.query(values), pages));
    if (!found) return [];
    this.#list.show(found.rows);
    this.#older.hidden = found.next === undefined;
    fill(this.#none, found.rows.length === 0 && this.#source.none(Object.keys(values).length > 0));
    return found.rows;
  }

  async #loadOlder(): Promise<void> {
    const shown = this.#list.element.childElementCount;
    const first = (await this.load(this.#pages + 1))[shown];
    if (first) this.#list.elementOf(first.place)?.focus();
  }

  async #fetch(query: Record<string, string>, pages: number): Promise<HistoryPage> {
    let { rows, next } = await get<HistoryPage>(this.#source.path, query);
    for (let page = 1; page < pages && next !== undefined; page++) {
      const older = await get<HistoryPage>(this.#source.path, { ...query, cursor: String(next) });
      rows = [...rows, ...older.rows];
      next = older.next;
    }
    return { rows, next };
  }
}
