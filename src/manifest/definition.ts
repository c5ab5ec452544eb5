import { canonical, type Json, type JsonObject, member, toJson } from "../text/json.ts";
import type { Manifest } from "./load.ts";
import type { Ending, Run } from "./run.ts";

const MANIFEST_KEY = "toolfence/manifest";
const OUTPUT_KEY = "toolfence/output";
const CUT_OFF_KEY = "toolfence/cutOff";

/** In MCP's shape. It holds the manifest's digest, so that a pin also covers what the tool runs. */
export const definitionOf = ({ document: { tool }, inputSchema, digest }: Manifest): JsonObject =>
  toJson({
    name: tool.name,
    description: tool.description,
    inputSchema,
    _meta: { [MANIFEST_KEY]: digest },
  }) as JsonObject;

/** A failure always comes in its envelope, which says what went wrong. */
const isEnveloped = ({ document }: Manifest, { failed }: Run): boolean => failed || document.output?.envelope !== false;

export function runAsText(manifest: Manifest, run: Run): string {
  if (isEnveloped(manifest, run)) return canonical(run.envelope);
  const plain = member(run.results, "raw_output");
  return typeof plain === "string" ? plain : canonical(run.results);
}

/** A run as an MCP tool result. */
export function resultOf(manifest: Manifest, run: Run): JsonObject {
  return toJson({
    content: [{ type: "text", text: runAsText(manifest, run) }],
    structuredContent: isEnveloped(manifest, run) ? run.envelope : undefined,
    isError: run.failed,
    _meta: { [OUTPUT_KEY]: run.outputHash, [CUT_OFF_KEY]: run.cutOff || undefined },
  }) as JsonObject;
}

export function endingIn(result: Json): Ending | undefined {
  const outputHash = member(result, "_meta", OUTPUT_KEY);
  const cutOff = member(result, "_meta", CUT_OFF_KEY) === true;
  return typeof outputHash === "string" ? { outputHash, cutOff } : undefined;
}
