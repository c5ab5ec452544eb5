import { manifestTool } from "../../guard/tools/manifests.ts";
import { accept, type Result } from "../../kernel/refusal.ts";
import { parseArguments } from "../../kernel/request.ts";
import { normalise, withDefaults } from "../../manifest/arguments.ts";
import { loadManifest } from "../../manifest/load.ts";
import { Failure } from "../../text/failure.ts";
import { canonical } from "../../text/json.ts";
import type { ManifestTool, WrappedTool } from "./api.ts";
import { textOf } from "./arguments.ts";
import { ToolGate } from "./gate.ts";
import type { SessionInternals } from "./internals.ts";

export function wrapManifest<Output>(
  internals: SessionInternals,
  { server, file, run, facts }: ManifestTool<Output>,
): WrappedTool<Output> {
  const manifest = loadManifest(file);
  if (manifest.backend !== "callback")
    throw new Failure(`${file} does not have dispatch = "callback"; run it with \`toolfence serve\``);
  const source = manifestTool(manifest);
  const prepare = (given: unknown): Result<string> => {
    const text = textOf(given);
    const parsed = text.ok ? parseArguments(text.value) : text;
    // Defaults come first, so that a default destination is judged like any other.
    return parsed.ok ? accept(canonical(withDefaults(manifest, normalise(manifest, parsed.value)))) : parsed;
  };
  const gate = new ToolGate(internals, internals.toolsets.compile(source, server), source.name, facts);
  return gate.wrap(prepare, (args) => run(args as Record<string, unknown>));
}
