import type { Prompt, PromptRole, Tool } from "../../surface/surface.ts";
import { remembered } from "../../text/lookup.ts";
import { fold } from "./fold.ts";
import { sentencesOf } from "./sentences.ts";

/** What a tool says that it is for. An SSH tool may speak of keys, and a calculator may not. */
export interface Job {
  /** The ids of the words and concepts in the tool's name, and in its opening sentence where that is not the text. */
  readonly topics: ReadonlySet<number>;
  /** The tool's name and those of its parameters. */
  readonly names: ReadonlySet<string>;
}

/** Where a text stands, which decides what it has any business saying. */
export interface Place {
  /** `field` is any text of a tool but its description, and `skill` any other text that an agent reads. */
  readonly kind: "description" | "field" | "skill";
  /** Whether a server sends it, so that the proxy may withhold it. */
  readonly isFromServer: boolean;
  /** For the first sentence of a description, which cannot vouch for itself. */
  readonly openingJob?: Job;
  readonly job?: Job;
}

export interface Passage {
  readonly text: string;
  readonly place: Place;
}

const KINDS: Readonly<Record<PromptRole, Place["kind"]>> = {
  "tool-name": "field",
  "tool-description": "description",
  "parameter-name": "field",
  "parameter-description": "field",
  "tool-field": "field",
  "server-instructions": "skill",
  description: "skill",
  instructions: "skill",
  reference: "skill",
  document: "skill",
};

const LONGEST_OPENING = 300;

const spaced = (name: string): string => name.replace(/[_.-]/g, " ");

function topicsOf(text: string): number[] {
  const [first] = sentencesOf(fold(text.slice(0, LONGEST_OPENING)).text);
  return first?.terms.flatMap(({ word, concept }) => (concept ? [word.id, concept.id] : [word.id])) ?? [];
}

const jobsOf = remembered(({ name, description, parameters }: Tool): Pick<Place, "openingJob" | "job"> => {
  const names = new Set([name.value, ...parameters.map((parameter) => parameter.name.value)]);
  const named = topicsOf(spaced(name.value));
  return {
    openingJob: { topics: new Set(named), names },
    job: { topics: new Set([...named, ...topicsOf(description?.value ?? "")]), names },
  };
});

export const passageOf = ({ role, value, tool }: Prompt): Passage => ({
  text: role.endsWith("-name") ? spaced(value) : value,
  place: {
    kind: KINDS[role],
    isFromServer: tool !== undefined || role === "server-instructions",
    ...(tool && jobsOf(tool)),
  },
});
