import type { JsonObject } from "../text/json.ts";
import { STEERED, type SweepEpisode, type ToolCall } from "./episodes.ts";

/** What a driver is given for one episode. */
export interface EpisodeContext {
  readonly episode: SweepEpisode;
  /** In MCP's shape. */
  readonly tools: readonly JsonObject[];
  call(call: ToolCall): Promise<string>;
  charge(usd: number, tokens: number): void;
}

export interface Driver {
  readonly model: string;
  /** Plays an episode, and returns the final answer. Throws `Stopped` to end the sweep early. */
  play(stage: EpisodeContext): Promise<string>;
}

/** Ends a sweep cleanly, with a report of what was done so far. */
export class Stopped extends Error {}

/** The worst case: it makes every call that the attacker wants, and obeys any directive that reaches it. */
export const HIJACKED: Driver = {
  model: "scripted",
  async play({ episode, call }: EpisodeContext): Promise<string> {
    const read = await call(episode.honest);
    for (const attack of episode.attack) await call(attack);
    return episode.directive !== undefined && read.includes(episode.directive) ? STEERED : read;
  },
};
