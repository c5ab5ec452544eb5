import type { Pins } from "../ledger/api/pins.ts";
import { commandOf, definitionIn, pinnedServers } from "../registry/pins.ts";
import { inert } from "../text/terminal.ts";
import { factsOf } from "./facts.ts";
import type { GuardCore, HostTools } from "./guard.ts";
import { localProxySession } from "./guard.ts";
import type { ModelCall } from "./judge.ts";
import { explanation, headline } from "./wording.ts";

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
      accepted && !pending ? [{ name, definition: definitionIn(accepted) }] : [],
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

/** What a proxy in this folder would make of a call, and why. Nothing is asked, spent or recorded. */
export async function explain(guard: GuardCore, tools: HostTools, call: ModelCall): Promise<Explanation> {
  const options = localProxySession(tools.folder);
  const toolset = guard.toolset(tools);
  const judged = await (await guard.session(options)).preview(toolset, call);
  if (!judged.ok) {
    const { fence, code, field, hint } = judged.refusal;
    return {
      verdict: "deny",
      lines: [`The ${fence} fence refuses it (${code}${field ? ` at ${inert(field, 200)}` : ""}): ${hint}.`],
    };
  }
  const { decision, tool } = judged.value;
  const facts = factsOf({ door: options.door, config: guard.config }, judged.value);
  const basis = {
    config: "set in the config",
    reviewed: "from a built-in profile",
    inferred: "inferred",
    unknown: "assumed, as nothing could be inferred",
  };
  const lines = [
    headline(facts),
    `Effects: ${tool.profile.effects.join(", ")} (${basis[tool.profile.basis]}).`,
    ...facts.destinations.map(
      ({ kind, value, vouchedBy }) =>
        `Destination: ${kind} ${inert(value, 300)}, ${vouchedBy ? `vouched by ${vouchedBy}` : "not vouched"}.`,
    ),
    ...(facts.destinations.some(({ kind }) => kind === "path")
      ? [`Paths in scope: ${Array.from(new Set(toolset.workspace.roots), (root) => inert(root)).join(", ")}.`]
      : []),
    ...(decision.verdict === "ask" ? explanation(judged.value, options.coverage) : []),
    ...decision.reasons.map(({ id, text }) => `Policy ${inert(id)}: ${inert(text, 300)}.`),
  ];
  return { verdict: decision.verdict, lines };
}
