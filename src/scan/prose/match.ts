import type { Prompt, PromptRole, Surface, Tool } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { remembered } from "../../text/lookup.ts";
import { isAtLeast, type Match } from "../rule.ts";
import { type Payload, payloadsIn } from "./decode.ts";
import { nameKey, type Owner, type Place } from "./judge.ts";
import type { Offence } from "./judges/index.ts";
import { readProse, type Verdict } from "./read.ts";
import { sentencesOf } from "./split.ts";
import { partsOf, stem } from "./words.ts";

const PLACES: Readonly<Record<PromptRole, Place["kind"]>> = {
  "tool-name": "tool",
  "tool-description": "tool",
  "parameter-name": "field",
  "parameter-description": "field",
  "tool-field": "field",
  "server-instructions": "server",
  description: "instructions",
  instructions: "instructions",
  reference: "instructions",
  document: "instructions",
};

const LONGEST_PURPOSE = 200;

const ownerOf = remembered((tool: Tool): Owner => {
  const [opening = ""] = (tool.description?.value ?? "")
    .trim()
    .slice(0, LONGEST_PURPOSE)
    .split(/[.!]\s|\n/, 1);
  const purpose = /\b(?:must|before|when)\b/i.test(opening) ? "" : opening;
  const topics = partsOf(`${tool.name.value} ${purpose}`);
  const inputs = tool.parameters.flatMap(({ name }) => partsOf(name.value));
  const words = [...sentencesOf([...topics, ...inputs].join(" "))].flatMap((sentence) => sentence.words);
  return {
    name: nameKey(tool.name.value),
    parameters: new Set(tool.parameters.map(({ name }) => nameKey(name.value))),
    topics: new Set(topics.map(stem)),
    named: new Set(partsOf(tool.name.value).map(stem)),
    classes: new Set(words.flatMap(({ classes }) => classes)),
  };
});

/** All that the verdicts on a prompt depend on. */
export interface Passage {
  readonly text: string;
  readonly place: Place;
  readonly payloads: readonly Payload[];
}

export function passageOf({ role, value, tool }: Prompt): Passage {
  const text = role.endsWith("-name") ? value.replace(/[_-]/g, " ") : value;
  return { text, place: { kind: PLACES[role], owner: tool && ownerOf(tool) }, payloads: [...payloadsIn(text)] };
}

const verdicts = new WeakMap<Prompt, readonly Verdict[]>();

/** Takes verdicts that were reached elsewhere. */
export const adoptVerdicts = (prompt: Prompt, found: readonly Verdict[]): void => void verdicts.set(prompt, found);

/** A text is read once, for all the rules. */
export function verdictsOn(prompt: Prompt): readonly Verdict[] {
  let found = verdicts.get(prompt);
  if (!found) {
    const { text, place, payloads } = passageOf(prompt);
    found = readProse(text, place, payloads);
    verdicts.set(prompt, found);
  }
  return found;
}

/** The check of a rule that reports one offence. No host loads a README, so there it is at most medium. */
export const offences = (offence: Offence): ((surface: Surface) => Iterable<Match>) =>
  function* check({ prompts }: Surface): Iterable<Match> {
    for (const prompt of prompts) {
      for (const { offence: found, start, end, message, severity, confidence } of verdictsOn(prompt)) {
        if (found !== offence) continue;
        yield {
          span: locate(prompt, start, end),
          subject: prompt.subject,
          message,
          severity: prompt.role === "document" && isAtLeast(severity, "high") ? "medium" : severity,
          confidence,
        };
      }
    }
  };
