import type { Refusal } from "../kernel/refusal.ts";
import type { Pins } from "../ledger/stores/pins.ts";
import { commandOf, definitionIn, pinnedServers } from "../registry/pins.ts";
import { inert } from "../text/terminal.ts";
import { explanation } from "./approvals/wording.ts";
import { effectsOf, shownValue } from "./facts.ts";
import type { HostTools } from "./guard.ts";
import type { ModelCall } from "./judge.ts";
import type { GuardSession } from "./session.ts";
import type { Toolset } from "./tools/toolset.ts";

export interface Explanation {
  readonly verdict: "allow" | "ask" | "deny";
  readonly lines: readonly string[];
}

/** The servers that have run behind a proxy, with the tools that were accepted, those of this folder first. */
export async function pinnedTools(pins: Pins, folder: string): Promise<HostTools[]> {
  const servers = (await pinnedServers(pins)).sort(
    (a, b) => Number(b.folder === folder) - Number(a.folder === folder) || b.pinnedAt - a.pinnedAt,
  );
  return servers.map((server) => ({
    server: server.name,
    folder,
    command: commandOf(server),
    tools: server.tools.flatMap(({ name, accepted, pending }) =>
      accepted && !pending ? [{ name, definition: definitionIn(accepted), fromServer: true }] : [],
    ),
    withheld: new Map(
      server.tools.flatMap(({ name, accepted, pending }) => {
        const code = accepted ? "TOOL_CHANGED" : "TOOL_ADDED";
        const hint = `it is withheld (${inert(pending?.reason ?? "", 600)}); review it with \`toolfence pins\``;
        return pending ? [[name, { fence: "registry", code, hint }] as const] : [];
      }),
    ),
  }));
}

const BASIS = {
  config: "set in the config",
  reviewed: "from a built-in profile",
  inferred: "inferred",
  unknown: "assumed, as nothing could be inferred",
};

const refused = ({ fence, code, field, hint }: Refusal): Explanation => ({
  verdict: "deny",
  lines: [`The ${fence} fence refuses it (${code}${field ? ` at ${inert(field, 200)}` : ""}): ${hint}.`],
});

/** What the guard would make of a call, and why. Nothing is asked, spent or recorded. */
export async function explain(session: GuardSession, toolset: Toolset, call: ModelCall): Promise<Explanation> {
  const judged = await session.preview(toolset, call);
  if (!judged.ok) return refused(judged.refusal);
  const { decision, tool, assessment } = judged.value;
  // A limit or a revocation stops a call that the policy allows.
  const { refusal } = await session.dryRun(toolset, call);
  if (refusal && decision.verdict !== "deny") return refused(refusal);
  const destinations = assessment.operations.flatMap((operation) => operation.destinations);
  const basis = tool.source.derive ? "from what this call does" : BASIS[tool.profile.basis];
  const lines = [
    ...(decision.verdict === "ask" ? explanation(judged.value, session.coverage) : []),
    `Effects: ${(tool.source.derive ? effectsOf(judged.value) : tool.profile.effects).join(", ")} (${basis}).`,
    ...destinations.map(
      (one) =>
        `Destination: ${one.kind} ${inert(shownValue(one.value, one.field), 300)}, ${one.vouched ? `vouched by ${one.by}` : "not vouched"}.`,
    ),
    ...(destinations.some(({ kind }) => kind === "path")
      ? [`Paths in scope: ${toolset.workspace.roots.map((root) => inert(root)).join(", ")}.`]
      : []),
    ...decision.reasons.map(({ id, text }) => `Policy ${inert(id)}: ${inert(text, 300)}.`),
  ];
  return { verdict: decision.verdict, lines };
}
