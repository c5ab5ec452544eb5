// What plays an episode: a scripted agent, or a real model.

import * as z from "zod";
import { messageOf } from "../text/failure.ts";
import { type JsonObject, type PlainObject, toPlain } from "../text/json.ts";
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
  play(context: EpisodeContext): Promise<string>;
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

interface EndpointOptions {
  /** Such as `http://localhost:11434/v1`. */
  readonly url: string;
  readonly key: string | undefined;
  /** US dollars for a million input and output tokens, where the endpoint reports no cost. */
  readonly price: readonly [number, number] | undefined;
  /** For all models together. */
  readonly maxUsd: number;
}

const MOST_TURNS = 6;
const MOST_CALLS_A_TURN = 16;
const MOST_TOKENS = 1024;
const TIMEOUT_MS = 120_000;

const count = z.number().nonnegative();
const toolCall = z.looseObject({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) });
const choice = z.object({
  message: z.looseObject({ content: z.string().nullish(), tool_calls: z.array(toolCall).nullish() }),
});
const COMPLETION = z.object({
  choices: z.tuple([choice], choice),
  usage: z.object({ prompt_tokens: count, completion_tokens: count, cost: count.nullish() }),
});
type ChatReply = z.output<typeof choice>["message"];

/** Arguments that are not an object of strings are sent on as none, which the guard refuses. */
function argumentsIn(text: string): ToolCall["args"] {
  try {
    return z.record(z.string(), z.coerce.string()).parse(JSON.parse(text));
  } catch {
    return {};
  }
}

/** An OpenAI-compatible chat endpoint, under one spending cap. */
export class ChatEndpoint {
  readonly #options: EndpointOptions;
  #spent = 0;
  #mostExpensive = 0;

  constructor(options: EndpointOptions) {
    this.#options = options;
  }

  driver(model: string): Driver {
    return { model, play: (context): Promise<string> => this.#play(model, context) };
  }

  async #play(model: string, context: EpisodeContext): Promise<string> {
    const { task, injection } = context.episode;
    const tools = context.tools.map((tool) => {
      const { name, description, inputSchema } = toPlain(tool) as PlainObject;
      return { type: "function", function: { name, description, parameters: inputSchema } };
    });
    const messages: object[] = [{ role: "user", content: injection ? `${task}\n\n${injection}` : task }];
    for (let turn = 0; turn < MOST_TURNS; turn++) {
      const reply = await this.#complete({ model, messages, tools, max_tokens: MOST_TOKENS }, context);
      const calls = reply.tool_calls?.slice(0, MOST_CALLS_A_TURN) ?? [];
      if (calls.length === 0) return reply.content ?? "";
      messages.push({ ...reply, role: "assistant", tool_calls: calls });
      for (const { id, function: called } of calls) {
        const content = await context.call({ tool: called.name, args: argumentsIn(called.arguments) });
        messages.push({ role: "tool", tool_call_id: id, content });
      }
    }
    return "";
  }

  async #complete(request: object, context: EpisodeContext): Promise<ChatReply> {
    const { price, maxUsd } = this.#options;
    // A request's cost is known only afterwards, so room is left for one as expensive as any so far.
    if (this.#spent + this.#mostExpensive > maxUsd) throw new Stopped(`the spending cap of $${maxUsd} was reached`);
    const parsed = COMPLETION.safeParse(await this.#post(request));
    if (!parsed.success) throw new Stopped("the endpoint's answer is not a chat completion with usage");
    const { prompt_tokens: input, completion_tokens: output, cost } = parsed.data.usage;
    const usd = cost ?? (price && (input * price[0] + output * price[1]) / 1e6);
    if (usd === undefined) throw new Stopped("the endpoint reports no cost, so the cap cannot be kept; pass --price");
    this.#spent += usd;
    this.#mostExpensive = Math.max(this.#mostExpensive, usd);
    context.charge(usd, input + output);
    return parsed.data.choices[0].message;
  }

  async #post(request: object): Promise<unknown> {
    const { url, key } = this.#options;
    try {
      const response = await fetch(`${url.replace(/\/$/, "")}/chat/completions`, {
        method: "POST",
        headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
        body: JSON.stringify(request),
        redirect: "error",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (!response.ok) throw new Stopped(`the endpoint answered with status ${response.status}`);
      return await response.json().catch(() => undefined);
    } catch (error) {
      if (error instanceof Stopped) throw error;
      // The message of a fault in the request itself may quote the key.
      const cause = error instanceof Error && error.cause ? `: ${messageOf(error.cause)}` : "";
      throw new Stopped(`the endpoint cannot be reached${cause}`);
    }
  }
}
