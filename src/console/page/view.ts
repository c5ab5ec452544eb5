// The parts that every view has: a heading, filters, a message for when it is empty, and a glossary.
import { h, type PageContent } from "./dom.ts";

export interface View {
  readonly element: HTMLElement;
  /** Called when it is opened, with what follows its name in the address, as in `#sessions/ID`. */
  open?(argument: string): void;
  /** Called after `open`, and whenever the ledger has changed. */
  refresh?(): Promise<void>;
  /** Called about once a second while it is shown. */
  poll?(): Promise<void>;
}

export function select(
  label: string,
  name: string,
  choices: Readonly<Record<string, string>>,
  initial?: string,
): HTMLLabelElement {
  const options = Object.entries(choices).map(([value, text]) =>
    h("option", { value, defaultSelected: value === initial }, text),
  );
  return h("label.field", h("span", label), h("select", { name }, ...options));
}

export const input = (label: string, name: string): HTMLLabelElement =>
  h("label.field", h("span", label), h("input", { name, type: "search", autocomplete: "off", spellcheck: false }));

export const valuesOf = (form: HTMLFormElement): Record<string, string> =>
  Object.fromEntries([...new FormData(form)].flatMap(([name, value]) => (value ? [[name, String(value).trim()]] : [])));

export const heading = (title: string, note: string): HTMLElement => h("header.heading", h("h1", title), h("p", note));
/** `next` says what to do so that there is something to see. */
export const empty = (title: string, ...next: PageContent[]): HTMLElement =>
  h("div.empty", { tabIndex: -1 }, h("strong", title), h("p", ...next));

export const beforeInit = (title: string, then: string): HTMLElement =>
  empty(title, "Run ", h("code", "toolfence init"), ` in a terminal, ${then}`);

const TERMS = {
  Session: "One conversation with an agent. For a proxy or a gateway, one day of a project or a person.",
  Call: "One use of a tool by the agent, such as a shell command or an edit.",
  Effects: "What a call can do: read, write, delete, send, pay, execute or admin.",
  Destination: "What a call acts on: a file, a link, a host, an address or an account.",
  Vouched: "Named by you, by your config or by a trusted tool, so not chosen by text that the agent read.",
  Snapshot: "A private copy of the project's files, taken before a call that may change them.",
  Sandbox: "The limits that the operating system puts on a command while it runs.",
  Fence: "One stage of the guard, such as the check of the arguments or the policy.",
  "Hash chain": "Each record holds the hash of the one before it, so that a changed or removed record shows.",
  Pinned: "Remembered exactly as it was when first seen or last accepted.",
  Withheld: "Hidden from the agent, and refused if it is called.",
  "Observe mode": "A setting in which calls run, and the guard only records what it would have stopped.",
} as const;

export const RANGE_NAMES = { hour: "Last hour", day: "Last day", week: "Last week", month: "Last 30 days" };

export const glossary = (...terms: (keyof typeof TERMS)[]): HTMLElement =>
  h(
    "details.glossary",
    h("summary", "What the words on this page mean"),
    h("dl.facts", ...terms.flatMap((term) => [h("dt", term), h("dd", TERMS[term])])),
  );
