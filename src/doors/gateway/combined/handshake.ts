import { LEGACY_VERSION, META, MODERN_VERSION, type ResultMembers } from "../../../mcp/era.ts";
import { isArray, type Json, member } from "../../../text/json.ts";
import { VERSION } from "../../../text/version.ts";
import type { Route } from "../routes.ts";
import { combinedName } from "./names.ts";

/** Each upstream's answer to `initialize` or `server/discover`. */
type Handshakes = ReadonlyMap<Route, Json | undefined>;

const SELF = { name: "toolfence-gateway", version: VERSION };
const CHANGES = { listChanged: true };

/** Capabilities cannot be added later, so while an upstream is missing, all that it could have are offered. */
function mergedCapabilities(handshakes: Handshakes, isOneMissing = false): ResultMembers {
  const anyHas = (...path: string[]): true | undefined =>
    isOneMissing || [...handshakes.values()].some((result) => member(result, "capabilities", ...path)) || undefined;
  const instructions = [...handshakes].flatMap(([route, result]) => {
    const text = member(result, "instructions");
    return typeof text === "string" && text !== "" ? `For the tools named ${combinedName(route, "*")}:\n${text}` : [];
  });
  return {
    capabilities: {
      tools: CHANGES,
      prompts: anyHas("prompts") && CHANGES,
      resources: anyHas("resources") && { ...CHANGES, subscribe: anyHas("resources", "subscribe") },
      completions: anyHas("completions") && {},
      logging: anyHas("logging") && {},
    },
    instructions: instructions.join("\n\n") || undefined,
  };
}

/** A server of an older version is understood under a newer one, so the newest that any agreed to is given. */
export function initializeResult(
  handshakes: Handshakes,
  asked: Json | undefined,
  isOneMissing: boolean,
): ResultMembers {
  const versions = Array.from(handshakes.values(), (result) => member(result, "protocolVersion"));
  const agreed = versions.filter((version) => typeof version === "string").sort();
  const protocolVersion = versions.includes(asked) ? asked : (agreed.at(-1) ?? LEGACY_VERSION);
  return { protocolVersion, serverInfo: SELF, ...mergedCapabilities(handshakes, isOneMissing) };
}

export function speaksModern(discovered: Json | undefined): boolean {
  const versions = member(discovered, "supportedVersions");
  return isArray(versions) && versions.includes(MODERN_VERSION);
}

export const discoverResult = (handshakes: Handshakes): ResultMembers => ({
  supportedVersions: [MODERN_VERSION],
  ...mergedCapabilities(handshakes),
  _meta: { [META.server]: SELF },
});
