import { textAt } from "../../knowledge/hosts/hook.ts";
import { keysInPrompt, pathsInPrompt } from "../../lineage/prompt.ts";
import { Recent } from "../../text/recent.ts";
import type { HookCall } from "./event.ts";

const PROMPT_FIELDS = ["prompt", "instructions", "message", "context", "objective"];
const LONGEST_PHRASE = 40;
const LONGEST_KEPT = 4096;

/** A person may well type a few plain words that the agent has used too. */
const namesSomething = (text: string): boolean =>
  text.length > LONGEST_PHRASE || keysInPrompt(text).size > 0 || [...pathsInPrompt(text)].length > 0;

/**
 * Prompts that an agent has written for a subagent or for later. Some hosts hand those to the hook just as they do the
 * user's, and they must not vouch for anything.
 */
export class AgentPrompts {
  readonly #written = new Recent<string>(200);

  note({ server, kind, input }: HookCall): void {
    // What a fetch is asked of a page goes to no agent.
    if (server !== undefined || kind === "fetch") return;
    for (const field of PROMPT_FIELDS) {
      const text = textAt(input, field)?.trim().slice(0, LONGEST_KEPT);
      if (text) this.#written.set(text, text);
    }
  }

  includes(prompt: string): boolean {
    return [...this.#written.values()].some((text) => prompt.includes(text) && namesSomething(text));
  }
}
