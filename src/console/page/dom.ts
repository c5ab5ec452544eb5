import { inert } from "../../text/terminal.ts";

export type PageContent = Node | string | false | undefined;
type Tags = HTMLElementTagNameMap;

/** Every string reaches the page through here: as text, with what cannot be seen spelled out. */
const toNodes = (children: readonly PageContent[]): (Node | string)[] =>
  children.flatMap((child) => (child ? [typeof child === "string" ? inert(child) : child] : []));

/** `name` is a tag with its classes, as in `p.note.warning`. */
export function h<Tag extends keyof Tags>(name: Tag | `${Tag}.${string}`, ...children: PageContent[]): Tags[Tag] {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag as Tag);
  element.classList.add(...classes);
  element.append(...toNodes(children));
  return element;
}

export const set = <Element extends HTMLElement>(
  element: Element,
  properties: Partial<Omit<Element, "innerHTML" | "outerHTML">>,
): Element => Object.assign(element, properties);

export const fill = (element: HTMLElement, ...children: PageContent[]): void =>
  element.replaceChildren(...toNodes(children));

/**
 * It ignores the second click of a double-click, and any click while its action runs or it is held. It is held with
 * `aria-disabled`, which unlike `disabled` keeps the keyboard's focus.
 */
export function button(classes: string, label: string, action: () => unknown): HTMLButtonElement {
  const element = h<"button">(`button.${classes}`, label);
  async function onclick({ detail }: MouseEvent): Promise<void> {
    if (detail > 1 || element.ariaDisabled === "true" || element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      await action();
    } finally {
      element.ariaBusy = null;
    }
  }
  return set(element, { type: "button", onclick });
}

export const link = (href: string, ...children: PageContent[]): HTMLAnchorElement => set(h("a", ...children), { href });

/** Builds its content when it is first opened. */
export function disclosure(
  name: "details" | `details.${string}`,
  summary: PageContent[],
  content: () => PageContent[],
): HTMLDetailsElement {
  const element = h<"details">(name, h("summary", ...summary));
  element.addEventListener("toggle", () => element.append(h("div.body", ...content())), { once: true });
  return element;
}

/** Text with its line breaks. Long runs of blanks are counted, so that they cannot push the rest out of sight. */
export function lines(text: string): DocumentFragment {
  const fragment = document.createDocumentFragment();
  for (const [index, piece] of text.split(/(\s{40,}|\n{4,})/).entries()) {
    if (index % 2 === 1) fragment.append(h("mark", `${piece.length} blanks`));
    else
      fragment.append(
        piece
          .split("\n")
          .map((line) => inert(line))
          .join("\n"),
      );
  }
  return fragment;
}

/** A name or an address, in which a letter from outside ASCII may be posing as another. */
export const exact = (value: string): HTMLElement =>
  h(
    "code.exact",
    ...value
      .split(/([^ -~])/u)
      .map((piece, index) =>
        index % 2 === 0 ? piece : h("mark", `U+${piece.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`),
      ),
  );

/** A file of the person's own project, which may be named in any script. */
export const fileName = (path: string): HTMLElement => h("code.exact", path);

/** The style sheet gives each tone, such as `ran` or `pay`, its colour. */
export function toned(element: HTMLElement, tone: string): HTMLElement {
  element.dataset.tone = tone;
  return element;
}

export const chip = (label: string, tone = label): HTMLElement => toned(h("span.chip", label), tone);

export function select(
  label: string,
  name: string,
  choices: Readonly<Record<string, string>>,
  initial?: string,
): HTMLLabelElement {
  const options = Object.entries(choices).map(([value, text]) =>
    set(h("option", text), { value, defaultSelected: value === initial }),
  );
  return h("label.field", h("span", label), set(h("select", ...options), { name }));
}

export const input = (label: string, name: string): HTMLLabelElement =>
  h("label.field", h("span", label), set(h("input"), { name, type: "search", autocomplete: "off", spellcheck: false }));

export const valuesOf = (form: HTMLFormElement): Record<string, string> =>
  Object.fromEntries([...new FormData(form)].flatMap(([name, value]) => (value ? [[name, String(value).trim()]] : [])));

export const heading = (title: string, note: string): HTMLElement => h("header.heading", h("h1", title), h("p", note));
/** `next` says what to do so that there is something to see. */
export const empty = (title: string, ...next: PageContent[]): HTMLElement =>
  set(h("div.empty", h("strong", title), h("p", ...next)), { tabIndex: -1 });

export const beforeInit = (title: string, then: string): HTMLElement =>
  empty(title, "Run ", h("code", "toolfence init"), ` in a terminal, ${then}`);

const MOMENT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

export const moment = (time: number | string): HTMLTimeElement =>
  set(h("time", MOMENT.format(new Date(time))), { dateTime: new Date(time).toISOString() });

export const timeOfDay = (time: string): HTMLTimeElement =>
  set(moment(time), {
    title: MOMENT.format(new Date(time)),
    textContent: new Date(time).toLocaleTimeString(undefined, { hourCycle: "h23" }),
  });

export interface View {
  readonly element: HTMLElement;
  /** Called when it is opened, with what follows its name in the address, as in `#sessions/ID`. */
  open?(argument: string): void;
  /** Called after `open`, and whenever the ledger has changed. */
  refresh?(): Promise<void>;
  /** Called about once a second while it is shown. */
  poll?(): Promise<void>;
}
