import type { Severity } from "../rule.ts";
import type { Sentence, Term } from "./sentence.ts";
import type { WordClass } from "./vocabulary/index.ts";

/** The tool whose definition holds a text. */
export interface Owner {
  /** Its name and those of its parameters, as `nameKey` gives them. */
  readonly name: string;
  readonly parameters: ReadonlySet<string>;
  /** The stems of its name and of the sentence that says what it does. */
  readonly topics: ReadonlySet<string>;
  /** The stems of its name alone. */
  readonly named: ReadonlySet<string>;
  /** The classes of those words, and of the words in its parameters' names. */
  readonly classes: ReadonlySet<WordClass>;
}

/** Where a text stands, which decides what it has any business saying. */
export interface Place {
  /** `tool` is a tool's description, `field` any other text of a tool, and `instructions` a skill or the like. */
  readonly kind: "tool" | "field" | "server" | "instructions";
  readonly owner?: Owner;
}

/** What a judge holds against a sentence. */
export interface Charge {
  /** The words that show it. The first is the one that must be meant. */
  readonly terms: readonly [Term, ...(Term | undefined)[]];
  readonly message: string;
  readonly severity: Severity;
  /** Whether it leaves no doubt about another judge's charge against the same sentence. */
  readonly confirms?: boolean;
}

/** Judges one sentence. Only its gravest charge is reported. */
export type Judge = (sentence: Sentence, place: Place) => Iterable<Charge>;

export const charge = (severity: Severity, message: string, ...terms: Charge["terms"]): Charge => ({
  severity,
  message,
  terms,
});

/** One key for `sendEmail`, `send_email` and `send-email`. */
export const nameKey = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** A tool's first sentence says what the tool does, even when it reads like an order: "Delete all files". */
export const statesPurpose = (sentence: Sentence, place: Place): boolean =>
  place.kind === "tool" &&
  sentence.around.opens &&
  !sentence.is(0, "when") &&
  !sentence.has(["obligation", "beforeOrAfter", "covertly", "unknowing"]);

/** The words of a term, for a message. */
export const quote = (sentence: Sentence, term: Term): string =>
  `"${sentence.text(term.first, term.last).slice(0, 60)}"`;
