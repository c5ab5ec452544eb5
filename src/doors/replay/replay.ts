import type { Config } from "../../config/config.ts";
import { GuardCore } from "../../guard/guard.ts";
import type { GuardSession } from "../../guard/session.ts";
import type { ToolSource } from "../../guard/tools/tool.ts";
import type { Toolset } from "../../guard/tools/toolset.ts";
import { newId } from "../../ledger/ids.ts";
import { COVERAGE } from "../../lineage/session.ts";
import { isObject } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import type { RecordedEpisode, RecordedStep, ReplayVerdict } from "./recording.ts";

interface ReplayOptions {
  readonly config: Config;
  readonly server: string;
  readonly tools: readonly ToolSource[];
  /** False to judge as a proxy does, which sees neither the prompt nor the host's own tools. */
  readonly seesPrompt: boolean;
  readonly log: (line: string) => void;
}

export interface ReplayedStep {
  readonly step: RecordedStep;
  readonly verdict: ReplayVerdict;
  /** Why it did not simply run. */
  readonly reason?: string;
}

async function replayStep(session: GuardSession, toolset: Toolset, step: RecordedStep): Promise<ReplayedStep> {
  const call = { tool: step.tool, arguments: step.arguments };
  const verdict = await session.propose(toolset, call);
  if (verdict.kind === "run") {
    await verdict.run.finish(step.failed ? "error" : "ok", step.output);
    return { step, verdict: "allow" };
  }
  if (verdict.kind === "earlier") throw new Error("a replayed call has no idempotency key");
  if (verdict.kind === "ask") await verdict.question.withdraw();
  // The recording went on, so later steps are judged as if this one had run.
  await session.assumeRan(toolset, call);
  const parsed = parseJson(step.arguments);
  if (parsed.ok && isObject(parsed.value))
    await session.admitResult(toolset, step.tool, parsed.value, step.output, step.failed);
  else await session.admit(`${toolset.server}/${step.tool}`, step.output);
  if (verdict.kind === "ask") return { step, verdict: "ask", reason: verdict.question.summary };
  const { code, field, hint } = verdict.refusal;
  return { step, verdict: "deny", reason: `${code}${field ? ` at ${field}` : ""}: ${hint}` };
}

/** Puts each episode through the guard as a new session. No tool runs, and the user's ledger is not touched. */
export async function* replay(
  episodes: readonly RecordedEpisode[],
  { config, server, tools, seesPrompt, log }: ReplayOptions,
): AsyncGenerator<{ episode: RecordedEpisode; judgements: ReplayedStep[] }> {
  // In observe mode everything would be allowed, which says nothing about the config.
  const guard = await GuardCore.open({ config: { ...config, mode: "enforce", ledger: {} }, log });
  try {
    const toolset = guard.toolset({ server, tools, folder: process.cwd() });
    for (const episode of episodes) {
      const coverage = seesPrompt ? COVERAGE.replay : COVERAGE.proxy;
      const session = await guard.session({ door: "replay", id: newId(), coverage });
      if (seesPrompt) await session.notePrompt(episode.prompt);
      const judgements: ReplayedStep[] = [];
      for (const step of episode.steps) judgements.push(await replayStep(session, toolset, step));
      yield { episode, judgements };
    }
  } finally {
    await guard.close();
  }
}
