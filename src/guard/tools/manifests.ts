import type { Config } from "../../config/config.ts";
import type { ToolConfig } from "../../config/schema.ts";
import type { TypeName } from "../../contract/argument-type.ts";
import { profileOf } from "../../effects/tools/profile.ts";
import type { DestinationKind, Effect } from "../../kernel/operation.ts";
import type { Result } from "../../kernel/refusal.ts";
import { argumentCheck } from "../../manifest/arguments.ts";
import { definitionOf, endingIn } from "../../manifest/definition.ts";
import type { Manifest } from "../../manifest/load.ts";
import { isScopeChecked, type ManifestParameter } from "../../manifest/parameters.ts";
import { planOf } from "../../manifest/run.ts";
import { placeholdersIn } from "../../manifest/template.ts";
import type { JsonObject } from "../../text/json.ts";
import type { ToolSource } from "./tool.ts";

const KINDS: Partial<Record<TypeName, DestinationKind>> = {
  scope_target: "host",
  hostname: "host",
  ip_address: "host",
  cidr: "host",
  url: "url",
  email: "email",
  path: "path",
  credential_file: "path",
};
const AUTHORITY = /^(?:[^/]*\/\/)?[^/?#]*/;

/** The arguments that choose where data goes. */
function outward({ document: { http }, parameters }: Manifest): ManifestParameter[] {
  const inHost = placeholdersIn(AUTHORITY.exec(http?.url ?? "")?.[0] ?? "");
  const leaves = (parameter: ManifestParameter): boolean =>
    http ? inHost.includes(parameter.name) && !parameter.allowed : isScopeChecked(parameter);
  return [...parameters.values()].filter(leaves);
}

/** Unless the manifest states them: what its name and arguments suggest, and what its backend shows. */
function effectsOf(manifest: Manifest, definition: JsonObject): Effect[] {
  const { tool, http } = manifest.document;
  if (tool.effects) return tool.effects;
  const { effects, basis } = profileOf(definition);
  const found = new Set<Effect>(basis === "unknown" ? [] : effects);
  if (outward(manifest).length > 0 || (http && !isRetrieval(manifest))) found.add("send");
  if (http?.method === "DELETE") found.add("delete");
  if (found.size > 0) return [...found];
  if (http || tool.risk_tier === "info") return ["read"];
  // The manifest fixes the program and its options, so its tier stands in for what cannot be inferred.
  return [tool.risk_tier === "low" ? "write" : "execute"];
}

const isRetrieval = ({ document: { http } }: Manifest): boolean => http?.method === "GET" || http?.method === "HEAD";

function settingsOf(manifest: Manifest, definition: JsonObject): ToolConfig {
  const { human_approval, risk_tier } = manifest.document.tool;
  const aimed = outward(manifest);
  const args = [...manifest.parameters.values()].flatMap((parameter) => {
    const kind = KINDS[parameter.type] ?? (aimed.includes(parameter) ? "host" : parameter.destination);
    const destination = parameter.destination === false ? false : kind;
    return destination === undefined ? [] : [[parameter.name, { destination }] as const];
  });
  return {
    effects: effectsOf(manifest, definition),
    args: Object.fromEntries(args),
    ask: human_approval || risk_tier === "high" || risk_tier === "critical",
    ...(manifest.document.http && { fetch_only: isRetrieval(manifest) }),
  };
}

/** A manifest as the guard takes it: its types and scope file judge arguments, and its labels feed the policy. */
export function manifestTool(manifest: Manifest): ToolSource {
  const { name, risk_tier, cedar } = manifest.document.tool;
  const definition = definitionOf(manifest);
  const typed = argumentCheck(manifest);
  const check = (args: JsonObject): Result<unknown> => {
    const checked = typed(args);
    return checked.ok ? planOf(manifest, args) : checked;
  };
  return {
    name,
    definition,
    settings: settingsOf(manifest, definition),
    manifest: {
      risk_tier,
      resource: cedar?.resource ?? "",
      action: cedar?.action ?? "",
      check,
      endingIn,
    },
  };
}

/** A scope file vouches for what it includes, as long as it is enforced: its exclusions are refused before that. */
export function withScopeFiles(config: Config, manifests: readonly Manifest[]): Config {
  // A scope file is a project's, and may not widen an administrator's scope.
  if (config.contracts === "off" || config.managed) return config;
  const hosts = new Set([...config.scope.hosts, ...manifests.flatMap(({ scope }) => scope?.entries ?? [])]);
  return { ...config, scope: { ...config.scope, hosts: [...hosts] } };
}
