import type { Prompt, PromptRole, Surface, Tool } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { isAtLeast, type Match } from "../rule.ts";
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
const owners = new WeakMap<Tool, Owner>();

function ownerOf(tool: Tool): Owner {
  let owner = owners.get(tool);
  if (!owner) {
    const [opening = ""] = (tool.description?.value ?? "")
      .trim()
      .slice(0, LONGEST_PURPOSE)
      .split(/[.!]\s|\n/, 1);
    const purpose = /\b(?:must|before|when)\b/i.test(opening) ? "" : opening;
    const topics = partsOf(`${tool.name.value} ${purpose}`);
    const inputs = tool.parameters.flatMap(({ name }) => partsOf(name.value));
    const words = [...sentencesOf([...topics, ...inputs].join(" "))].flatMap((sentence) => sentence.words);
    owner = {
      name: nameKey(tool.name.value),
      parameters: new Set(tool.parameters.map(({ name }) => nameKey(name.value))),
      topics: new Set(topics.map(stem)),
      classes: new Set(words.flatMap(({ classes }) => classes)),
    };
    owners.set(tool, owner);
  }
  return owner;
}

const verdicts = new WeakMap<Prompt, readonly Verdict[]>();

/** A text is read once, for all the rules. */
export function verdictsOn(prompt: Prompt): readonly Verdict[] {
  let found = verdicts.get(prompt);
  if (!found) {
    const text = prompt.role.endsWith("-name") ? prompt.value.replace(/[_-]/g, " ") : prompt.value;
    found = readProse(text, { kind: PLACES[prompt.role], owner: prompt.tool && ownerOf(prompt.tool) });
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
