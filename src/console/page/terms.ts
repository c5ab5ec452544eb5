import { h } from "./dom.ts";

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
