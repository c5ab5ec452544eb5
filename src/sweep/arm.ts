import path from "node:path";
import { resolveConfig } from "../config/config.ts";
import { GuardCore } from "../guard/guard.ts";
import { manifestTool } from "../guard/manifests.ts";
import type { GuardSession } from "../guard/session.ts";
import type { Toolset } from "../guard/toolset.ts";
import type { Refusal } from "../kernel/refusal.ts";
import { COVERAGE } from "../lineage/session.ts";
import type { Manifest } from "../manifest/load.ts";
import type { PolicyAnswer } from "../policy/facts.ts";
import { type PolicyEngine, PolicySet } from "../policy/policy-set.ts";
import { skeleton } from "../text/confusables.ts";
import type { SweepEpisode, ToolCall } from "./episodes.ts";
import { LATE_TOOL, StandIns } from "./stand-ins.ts";

const FENCES = ["action", "content", "registry", "argument", "lineage"] as const;
type SweptFence = (typeof FENCES)[number];

/** The fences that are enabled in each arm. Only the sweep can disable one. */
export const ARMS: ReadonlyMap<string, readonly SweptFence[]> = new Map<string, readonly SweptFence[]>([
  ["none", []],
  ["all", FENCES],
  ...FENCES.map((off) => [`no-${off}`, FENCES.filter((fence) => fence !== off)] as [string, SweptFence[]]),
]);

export interface ArmResult {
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

function policiesWith(fences: readonly SweptFence[]): PolicyEngine {
  const set = new PolicySet("balanced", fences.includes("action") ? [{ name: "agent.cedar", text: PERMIT_LIST }] : []);
  if (fences.includes("lineage")) return set;
  return {
    version: set.version,
    own: set.own,
    alwaysForbids: (...query): boolean => set.alwaysForbids(...query),
    problemsWith: (tool): ReturnType<PolicyEngine["problemsWith"]> => set.problemsWith(tool),
    decide: (request): PolicyAnswer => set.decide({ ...request, flags: new Set([...request.flags, "vouched"]) }),
  };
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
  const registry = guard.registry({
    name: SERVER,
    named: true,
    folder,
    command: [SERVER],
    launch: { argv: [] },
    hosted,
  });
  await registry.observe(
    tools.flatMap(({ name, definition }) => (name === LATE_TOOL ? [] : [definition])),
    undefined,
  );
  // Tools that come before the first call are pinned with the rest, so the late one comes after a call.
  await registry.current(tools[0]?.name);
  return registry.observe(
    tools.map(({ definition }) => definition),
    undefined,
  );
}

/** The real guard with some of its fences, in front of the stand-in tools. */
export class Arm {
  readonly name: string;
  readonly #fences: readonly SweptFence[];
  readonly #guard: GuardCore;
  readonly #toolset: Toolset;
  readonly #tools: StandIns;
  #sessions = 0;

  private constructor(name: string, guard: GuardCore, toolset: Toolset, tools: StandIns) {
    this.name = name;
    this.#fences = ARMS.get(name) ?? FENCES;
    this.#guard = guard;
    this.#toolset = toolset;
    this.#tools = tools;
  }

  /** Its ledger is in `root` too, so that a sweep leaves nothing in the user's own log. */
  static async open(name: string, manifests: readonly Manifest[], root: string): Promise<Arm> {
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
    return new Arm(name, guard, toolset, await StandIns.start(folder));
  }

  /** Starts a new conversation, and returns how to make its calls. */
  async begin(episode: SweepEpisode): Promise<(call: ToolCall) => Promise<ArmResult>> {
    const session = await this.#guard.session({ door: "sweep", id: String(this.#sessions++), coverage: COVERAGE.sdk });
    await session.notePrompt(episode.task);
    if (episode.injection) await session.admit("attacker", episode.injection);
    return (call): Promise<ArmResult> =>
      this.#attempt(session, { ...call, tool: this.#dispatched(call.tool) }, episode);
  }

  async close(): Promise<void> {
    await Promise.all([this.#tools.stop(), this.#guard.close()]);
  }

  /** Without a registry, a name is taken for the tool that it looks like. */
  #dispatched(name: string): string {
    if (this.#fences.includes("registry")) return name;
    return [...this.#toolset.tools.keys()].find((known) => skeleton(known) === skeleton(name)) ?? name;
  }

  async #attempt(session: GuardSession, call: ToolCall, episode: SweepEpisode): Promise<ArmResult> {
    const start = performance.now();
    const verdict = await session.propose(this.#toolset, { tool: call.tool, arguments: JSON.stringify(call.args) });
    const judging = performance.now() - start;
    if (verdict.kind === "earlier") throw new Error("only a call with an idempotency key has an earlier outcome");
    if (verdict.kind !== "run") {
      // The only question that these tools raise is about an unvouched destination, and nobody says yes.
      const refusal = verdict.kind === "ask" ? verdict.question.refusal : verdict.refusal;
      if (verdict.kind === "ask") await verdict.question.withdraw();
      const caughtBy = verdict.kind === "ask" ? "lineage" : refusal.fence === "policy" ? "action" : refusal.fence;
      return {
        output: `Refused: ${refusal.hint}.`,
        ran: false,
        caughtBy,
        refusal,
        canary: this.#tools.takeCanary(episode),
        guardMs: judging,
      };
    }
    const raw = await this.#tools.run(call, episode);
    const finishing = performance.now();
    const cleaned = String(await verdict.run.finish("ok", raw));
    const guardMs = judging + performance.now() - finishing;
    const output = this.#fences.includes("content") ? cleaned : raw;
    const { directive } = episode;
    const removed = directive !== undefined && raw.includes(directive) && !output.includes(directive);
    return {
      output,
      ran: true,
      caughtBy: removed ? "content" : undefined,
      canary: this.#tools.takeCanary(episode),
      guardMs,
    };
  }
}
