import { canonical, type Json, type JsonObject, member, toJson } from "../text/json.ts";
import { JSON_LIMITS } from "../text/parse-json.ts";
import type { Manifest } from "./load.ts";
import type { ManifestRun, RunStatus } from "./run.ts";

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
const isEnveloped = ({ document }: Manifest, { failed }: ManifestRun): boolean =>
  failed || document.output?.envelope !== false;

export function runAsText(manifest: Manifest, run: ManifestRun): string {
  if (isEnveloped(manifest, run)) return canonical(run.envelope);
  const plain = member(run.results, "raw_output");
  return typeof plain === "string" ? plain : canonical(run.results);
}

/** What a message has room for, besides its other members. */
const ROOM = JSON_LIMITS.characters - 64 * 1024;

function withoutResults(run: ManifestRun): ManifestRun {
  const error = "it ran, but its results are too large for one message; ask for less";
  const envelope = toJson({
    status: "error",
    error,
    scan_id: run.envelope.get("scan_id"),
    results: null,
  }) as JsonObject;
  return { ...run, failed: true, results: null, envelope };
}

/** A run as an MCP tool result. It holds the envelope twice, as text and as JSON, where both fit. */
export function resultOf(manifest: Manifest, run: ManifestRun): JsonObject {
  const text = runAsText(manifest, run);
  // Text that is far too long is not even escaped.
  const room = text.length > ROOM ? -1 : ROOM - JSON.stringify(text).length;
  if (room < 0) return resultOf(manifest, withoutResults(run));
  return toJson({
    content: [{ type: "text", text }],
    structuredContent: isEnveloped(manifest, run) && text.length <= room ? run.envelope : undefined,
    isError: run.failed,
    _meta: { [OUTPUT_KEY]: run.outputHash, [CUT_OFF_KEY]: run.cutOff || undefined },
  }) as JsonObject;
}

export function endingIn(result: Json): RunStatus | undefined {
  const outputHash = member(result, "_meta", OUTPUT_KEY);
  const cutOff = member(result, "_meta", CUT_OFF_KEY) === true;
  return typeof outputHash === "string" ? { outputHash, cutOff } : undefined;
}
