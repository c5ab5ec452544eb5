import { inert } from "../../text/terminal.ts";

export type PageContent = Node | string | false | undefined;
type Tags = HTMLElementTagNameMap;
type Properties<Element> = Partial<Omit<Element, "innerHTML" | "outerHTML">>;

/** Every string reaches the page through here: as text, with what cannot be seen spelled out. */
const toNodes = (children: readonly PageContent[]): (Node | string)[] =>
  children.flatMap((child) => (child ? [typeof child === "string" ? inert(child) : child] : []));

const isContent = (part: unknown): part is PageContent => typeof part !== "object" || part instanceof Node;

/** Makes an element. `name` is a tag with its classes, as in `p.note.warning`, and an object sets its properties. */
export function h<Tag extends keyof Tags>(
  name: Tag | `${Tag}.${string}`,
  ...parts: (PageContent | Properties<Tags[NoInfer<Tag>]>)[]
): Tags[Tag] {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag as Tag);
  element.classList.add(...classes);
  element.append(...toNodes(parts.filter(isContent)));
  return Object.assign(element, ...parts.filter((part) => !isContent(part)));
}

export const set = <Element extends HTMLElement>(element: Element, properties: Properties<Element>): Element =>
  Object.assign(element, properties);

export const fill = (element: HTMLElement, ...children: PageContent[]): void =>
  element.replaceChildren(...toNodes(children));

/**
 * It ignores the second click of a double-click, and any click while its action runs or it is held. It is held with
 * `aria-disabled`, which unlike `disabled` keeps the keyboard's focus.
 */
export function button(classes: string, label: PageContent, action: () => unknown): HTMLButtonElement {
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

export const link = (href: string, ...children: PageContent[]): HTMLAnchorElement => h("a", { href }, ...children);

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
  const escaped = (piece: string): string => piece.replace(/[^\n]+/g, (line) => inert(line));
  for (const [index, piece] of text.split(/(\s{40,}|\n{4,})/).entries())
    fragment.append(index % 2 === 1 ? h("mark", `${piece.length} blanks`) : escaped(piece));
  return fragment;
}

/** A name or an address, in which a letter from outside ASCII may be posing as another. */
export const exact = (value: string): HTMLElement =>
  h("code.exact", ...value.split(/([^ -~])/u).map((piece, index) => (index % 2 === 0 ? piece : codePoint(piece))));

const codePoint = (character: string): HTMLElement =>
  h("mark", `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`);

/** A file of the person's own project, which may be named in any script. */
export const fileName = (path: string): HTMLElement => h("code.exact", path);

/** The style sheet gives each tone, such as `ran` or `pay`, its colour. */
export function toned(element: HTMLElement, tone: string): HTMLElement {
  element.dataset.tone = tone;
  return element;
}

export const chip = (label: string, tone = label): HTMLElement => toned(h("span.chip", label), tone);

const MOMENT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

export const moment = (time: number | string): HTMLTimeElement =>
  h("time", { dateTime: new Date(time).toISOString() }, MOMENT.format(new Date(time)));

export const timeOfDay = (time: string): HTMLTimeElement =>
  set(moment(time), {
    title: MOMENT.format(new Date(time)),
    textContent: new Date(time).toLocaleTimeString(undefined, { hourCycle: "h23" }),
  });
