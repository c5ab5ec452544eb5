import { manifestTool } from "../../guard/manifests.ts";
import { parseArguments } from "../../kernel/request.ts";
import { normalise, withDefaults } from "../../manifest/arguments.ts";
import { loadManifest } from "../../manifest/load.ts";
import { Failure } from "../../text/failure.ts";
import { canonical } from "../../text/json.ts";
import type { GuardedTool, ManifestTool } from "./api.ts";
import { textOf } from "./arguments.ts";
import { ToolGate } from "./gate.ts";
import type { SessionParts } from "./internals.ts";

export function wrapManifest<Output>(
  { session, toolsets, approve }: SessionParts,
  { server, file, run }: ManifestTool<Output>,
): GuardedTool<Output> {
  const manifest = loadManifest(file);
  if (manifest.backend !== "callback")
    throw new Failure(`${file} does not have dispatch = "callback"; run it with "toolfence serve"`);
  const source = manifestTool(manifest);
  const gate = new ToolGate(session, toolsets.fresh(source, server), source.name);
  return async (given, options) => {
    const text = textOf(given);
    const parsed = text.ok ? parseArguments(text.value) : text;
    if (!parsed.ok) return gate.reject(given, parsed.refusal);
    // Defaults come first, so that a default destination is judged like any other.
    const args = canonical(withDefaults(manifest, normalise(manifest, parsed.value)));
    return gate.pass(args, (checked) => run(checked as Record<string, unknown>), { ...options, approve });
  };
}
