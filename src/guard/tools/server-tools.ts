import type { Config } from "../../config/config.ts";
import type { Role } from "../../kernel/boundary.ts";
import { serverIdentity } from "../../kernel/registry.ts";
import type { Pins } from "../../ledger/stores/pins.ts";
import type { PolicySet } from "../../policy/policy-set.ts";
import { LiveRegistry, type LiveServer, type ReviewedList } from "../../registry/live.ts";
import { Workspace } from "../paths/workspace.ts";
import { configWarnings } from "./config-warnings.ts";
import { profileFor, type ToolSource } from "./tool.ts";
import { Toolset } from "./toolset.ts";

/** A server behind a door. One that is made of manifests says more of each tool than its list does. */
export type GuardedServer = LiveServer & {
  readonly hosted?: { readonly tools: ReadonlyMap<string, ToolSource> } | undefined;
};

export type ServerTools = LiveRegistry<Toolset>;

interface ServerToolsOptions {
  readonly config: Config;
  readonly policies: PolicySet;
  readonly role: Role<"registry">;
  readonly pins: Pins;
  readonly log: (line: string) => void;
}

/** The effects that were reviewed hold, even where inference has since changed its mind. */
function sourceOf({ name, definition, lockedEffects }: ReviewedList["tools"][number], server: string): ToolSource {
  const differs = lockedEffects && String(lockedEffects) !== String(profileFor(definition, {}, server).effects);
  return { name, definition, fromServer: true, settings: differs ? { effects: [...lockedEffects] } : undefined };
}

/** Keeps a toolset of those of a server's tools that pass their review. */
export function serverTools(
  server: GuardedServer,
  { config, policies, role, pins, log }: ServerToolsOptions,
): ServerTools {
  const command = "argv" in server.launch ? server.launch.argv : [];
  const workspace = new Workspace(config, { folder: server.folder, command });
  const publish = ({ identity, tools, withheld }: ReviewedList): Toolset =>
    new Toolset(
      role,
      { config, server: server.name, identity: serverIdentity(server.command, identity), workspace },
      tools.map((tool) => server.hosted?.tools.get(tool.name) ?? sourceOf(tool, server.name)),
      withheld,
    );
  const warningsFor = (toolset: Toolset): string[] => [
    ...[...toolset.tools.values()].flatMap(({ policy }) => policies.problemsWith(policy)),
    ...configWarnings(config, policies.own, toolset.known()).map(({ text }) => text),
  ];
  return new LiveRegistry({ server, config, pins, publish, warningsFor, log });
}
