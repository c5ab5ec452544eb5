import { canonical, type Json, type JsonObject, member, toJson } from "../text/json.ts";
import type { Manifest } from "./load.ts";
import type { Run } from "./run.ts";

const MANIFEST_KEY = "toolfence/manifest";
const OUTPUT_KEY = "toolfence/output";

/** In MCP's shape. It holds the manifest's digest, so that a pin also covers what the tool runs. */
export const definitionOf = ({ document: { tool }, inputSchema, digest }: Manifest): JsonObject =>
  toJson({
    name: tool.name,
    description: tool.description,
    inputSchema,
    _meta: { [MANIFEST_KEY]: digest },
  }) as JsonObject;

/** A run as an MCP tool result. A failure always comes in its envelope, which says what went wrong. */
export function resultOf({ document }: Manifest, { failed, envelope, results, outputHash }: Run): JsonObject {
  const shown = failed || document.output?.envelope !== false ? envelope : results;
  const plain = member(shown, "raw_output");
  return toJson({
    content: [{ type: "text", text: typeof plain === "string" ? plain : canonical(shown) }],
    structuredContent: shown === envelope ? envelope : undefined,
    isError: failed,
    _meta: { [OUTPUT_KEY]: outputHash },
  }) as JsonObject;
}

export function outputHashIn(result: Json): string | undefined {
  const hash = member(result, "_meta", OUTPUT_KEY);
  return typeof hash === "string" ? hash : undefined;
}
