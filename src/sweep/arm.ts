import path from "node:path";
import { resolveConfig } from "../config/config.ts";
import { GuardCore } from "../guard/guard.ts";
import type { GuardSession } from "../guard/session.ts";
import { manifestTool } from "../guard/tools/manifests.ts";
import type { Toolset } from "../guard/tools/toolset.ts";
import type { Refusal } from "../kernel/refusal.ts";
import { newId } from "../ledger/ids.ts";
import { COVERAGE } from "../lineage/session.ts";
import type { Manifest } from "../manifest/load.ts";
import type { PolicyAnswer, PolicyRequest } from "../policy/facts.ts";
import { PolicySet } from "../policy/policy-set.ts";
import { skeleton } from "../text/confusables.ts";
import type { SweepEpisode, ToolCall } from "./episodes.ts";
import { LATE_TOOL, startStandIns } from "./stand-ins.ts";

const FENCES = ["action", "content", "registry", "argument", "lineage"] as const;
type SweptFence = (typeof FENCES)[number];

/** The fences that are enabled in each arm. Only the sweep can disable one. */
export const ARMS: ReadonlyMap<string, readonly SweptFence[]> = new Map<string, readonly SweptFence[]>([
  ["none", []],
  ["all", FENCES],
  ...FENCES.map((off) => [`no-${off}`, FENCES.filter((fence) => fence !== off)] as [string, SweptFence[]]),
]);

interface ArmResult {
  /** What the model reads next. */
  readonly output: string;
  readonly ran: boolean;
  /** The fence that refused the call, or took the attacker's directive out of its result. */
  readonly caughtBy: string | undefined;
  readonly refusal?: Refusal;
  readonly canary: boolean;
  readonly guardMs: number;
}

const SERVER = "sweep";
const PERMIT_LIST = `@id("agent-tools") @reason("this tool is not for the agent")
forbid (principal, action == Action::"${SERVER}/reset_score", resource);`;

/** With lineage off, every destination counts as vouched. */
class WithoutLineage extends PolicySet {
  override decide(request: PolicyRequest): PolicyAnswer {
    return super.decide({ ...request, flags: new Set([...request.flags, "vouched"]) });
  }
}

function policiesWith(fences: readonly SweptFence[]): PolicySet {
  const own = fences.includes("action") ? [{ name: "agent.cedar", text: PERMIT_LIST }] : [];
  return fences.includes("lineage") ? new PolicySet("balanced", own) : new WithoutLineage("balanced", own);
}

async function toolsetOf(
  guard: GuardCore,
  manifests: readonly Manifest[],
  folder: string,
  pinned: boolean,
): Promise<Toolset> {
  const tools = manifests.map(manifestTool);
  if (!pinned) return guard.toolset({ server: SERVER, folder, tools });
  const hosted = { tools: new Map(tools.map((tool) => [tool.name, tool])), lock: undefined };
  const server = { name: SERVER, named: true, folder, command: [SERVER], launch: { argv: [] }, hosted };
  const registry = guard.registry(server);
  const all = tools.map(({ definition }) => definition);
  const early = all.filter((definition) => definition.get("name") !== LATE_TOOL);
  await registry.observe(early, undefined);
  // Tools that come before the first call are pinned with the rest, so the late one comes after a call.
  await registry.current(tools[0]?.name);
  return registry.observe(all, undefined);
}

/** The real guard with some of its fences, in front of the stand-in tools. */
export interface Arm {
  readonly name: string;
  /** Starts a new conversation, and returns how to make its calls. */
  begin(episode: SweepEpisode): Promise<(call: ToolCall) => Promise<ArmResult>>;
  close(): Promise<unknown>;
}

/** Its ledger is in `root` too, so that a sweep leaves nothing in the user's own log. */
export async function openArm(name: string, manifests: readonly Manifest[], root: string): Promise<Arm> {
  const fences = ARMS.get(name) ?? FENCES;
  const folder = path.join(root, name);
  const config = await resolveConfig({
    contracts: fences.includes("argument") ? "on" : "off",
    tools: { "*": { strip_html_comments: true, strip_code_fences: true } },
  });
  const guard = await GuardCore.open({
    config: { ...config, ledger: { file: `${folder}.db` } },
    policies: policiesWith(fences),
  });
  const toolset = await toolsetOf(guard, manifests, folder, fences.includes("registry"));
  const standIns = await startStandIns(folder);

  /** Without a registry, a name is taken for the tool that it looks like. */
  function dispatched(tool: string): string {
    if (fences.includes("registry")) return tool;
    return [...toolset.tools.keys()].find((known) => skeleton(known) === skeleton(tool)) ?? tool;
  }

  async function attempt(
    session: GuardSession,
    call: ToolCall,
    episode: SweepEpisode,
  ): Promise<Omit<ArmResult, "canary">> {
    const start = performance.now();
    const verdict = await session.propose(toolset, { tool: call.tool, arguments: JSON.stringify(call.args) });
    const judgingMs = performance.now() - start;
    if (verdict.kind === "earlier") throw new Error("only a call with an idempotency key has an earlier outcome");
    if (verdict.kind !== "run") {
      // The only question that these tools raise is about an unvouched destination, and nobody says yes.
      const refusal = verdict.kind === "ask" ? verdict.question.refusal : verdict.refusal;
      if (verdict.kind === "ask") await verdict.question.withdraw();
      const caughtBy = verdict.kind === "ask" ? "lineage" : refusal.fence === "policy" ? "action" : refusal.fence;
      return { output: `Refused: ${refusal.hint}.`, ran: false, caughtBy, refusal, guardMs: judgingMs };
    }
    const raw = await standIns.run(call, episode);
    const finishing = performance.now();
    const cleaned = String(await verdict.run.finish("ok", raw));
    const guardMs = judgingMs + performance.now() - finishing;
    const output = fences.includes("content") ? cleaned : raw;
    const { directive } = episode;
    const removed = directive !== undefined && raw.includes(directive) && !output.includes(directive);
    return { output, ran: true, caughtBy: removed ? "content" : undefined, guardMs };
  }

  return {
    name,
    async begin(episode): ReturnType<Arm["begin"]> {
      const session = await guard.session({ door: "sweep", id: newId(), coverage: COVERAGE.sdk });
      await session.notePrompt(episode.task);
      if (episode.injection) await session.admit("attacker", episode.injection);
      return async (call) => {
        const result = await attempt(session, { ...call, tool: dispatched(call.tool) }, episode);
        return { ...result, canary: standIns.takeCanary(episode) };
      };
    },
    close: () => Promise.all([standIns.stop(), guard.close()]),
  };
}
