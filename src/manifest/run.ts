import { accept, type Result } from "../kernel/refusal.ts";
import { digest } from "../text/digest.ts";
import { Failure, messageOf } from "../text/failure.ts";
import { canonical, type Json, type JsonObject, toJson } from "../text/json.ts";
import {
  type BackendCall,
  type BackendOutcome,
  type ManifestBackend,
  type Plan,
  tooMuchOutput,
} from "./backends/backend.ts";
import { RunEvidence } from "./evidence.ts";
import type { Manifest } from "./load.ts";
import { parseOutputJson } from "./output.ts";
import { MisplacedValue, Secrets, valuesOf } from "./template.ts";

const OUTPUT_BYTES = 1024 * 1024;
const NO_CONTENT = 204;

export interface RunStatus {
  /** The SHA-256 of the output, as it is captured. */
  readonly outputHash: string;
  /** It timed out, was killed or lost its connection, so nobody knows whether it had its effect. */
  readonly cutOff: boolean;
}

export interface ManifestRun extends RunStatus {
  readonly failed: boolean;
  readonly results: Json;
  readonly envelope: JsonObject;
}

/** For a manifest that loads, but has nothing here to run it. */
export function whyNotRunnable({ backend, document: { tool } }: Manifest): string | undefined {
  if (typeof backend !== "string") return undefined;
  return backend === "callback"
    ? `${tool.name} uses callback dispatch, so only a program that uses the library can run it`
    : `${tool.name} is a ${backend} manifest, and running those is not supported`;
}

/** What a call would run, given arguments that fit their types. It refuses a value that does not fit its place. */
export function planOf(manifest: Manifest, args: JsonObject): Result<Plan> {
  const { backend, document } = manifest;
  if (typeof backend === "string") return accept({ command: backend, details: { dispatch: backend, arguments: args } });
  try {
    return accept(backend.plan(args, valuesOf(manifest, args, new RunEvidence(document).generated)));
  } catch (error) {
    if (error instanceof MisplacedValue) return { ok: false, refusal: error.refusal };
    throw error;
  }
}

async function outcomeOf(backend: ManifestBackend, call: BackendCall, evidence: RunEvidence): Promise<BackendOutcome> {
  try {
    evidence.open();
    const outcome = await backend.run(call);
    const output = evidence.written(call.maxBytes) ?? outcome.output;
    const text = output.toString();
    const clean = call.secrets.redact(text, outcome.error === tooMuchOutput(call.maxBytes));
    return { ...outcome, output: clean === text ? output : Buffer.from(clean) };
  } catch (error) {
    return { output: Buffer.alloc(0), error: messageOf(error) };
  }
}

/** Runs a call that the guard has authorized. Every failure of the tool is reported in the envelope. */
export async function runManifest(manifest: Manifest, args: JsonObject, cancelled?: AbortSignal): Promise<ManifestRun> {
  const { tool, output: settings, http } = manifest.document;
  const { backend } = manifest;
  if (typeof backend === "string") throw new Failure(whyNotRunnable(manifest));
  const started = new Date();
  const evidence = new RunEvidence(manifest.document);
  const secrets = new Secrets();
  const lookup = valuesOf(manifest, args, evidence.generated);
  const { command } = backend.plan(args, lookup);
  const deadline = tool.timeout_seconds > 0 ? AbortSignal.timeout(Math.ceil(tool.timeout_seconds * 1000)) : undefined;
  const signal = AbortSignal.any([deadline, cancelled].filter((source) => source !== undefined));
  const maxBytes = settings?.max_bytes ?? OUTPUT_BYTES;
  const call = { args, lookup, secrets, signal, folder: evidence.folder, maxBytes };

  const outcome = await outcomeOf(backend, call, evidence);
  const outputFile = evidence.close(outcome.output);
  const cutOff = outcome.error !== undefined && (outcome.cutOff === true || deadline?.aborted === true);
  const text = new TextDecoder().decode(outcome.output);
  let { error } = outcome;
  let results = error === undefined ? null : toJson({ raw_output: text });
  try {
    const structured = outcome.structured && parseOutputJson(secrets.redact(canonical(outcome.structured)));
    if (outcome.httpStatus !== NO_CONTENT) results ??= await manifest.readOutput(text, structured, call);
  } catch (fault) {
    // Servers answer a write with no body under 200, 201 and 202 too.
    const needsNoBody = text === "" && http !== undefined && http.method !== "GET";
    // Output that breaks its contract is withheld, since passing it on raw would undo the schema.
    if (!needsNoBody) error = `it ran, but ${messageOf(fault)}`;
  }
  const timedOut = error !== undefined && deadline?.aborted;
  if (timedOut) error = `it took longer than ${tool.timeout_seconds} s and was stopped`;
  const outputHash = digest(outcome.output);
  const envelope = toJson({
    status: timedOut ? "timeout" : error === undefined ? "success" : "error",
    error: error && secrets.redact(error),
    scan_id: evidence.scanId,
    tool: tool.name,
    command,
    timestamp: started.toISOString(),
    duration_ms: Date.now() - started.getTime(),
    exit_code: outcome.exitCode,
    stderr: outcome.stderr,
    http_method: http?.method,
    http_status: outcome.httpStatus,
    output_hash: `sha256:${outputHash}`,
    output_file: outputFile,
    results,
  }) as JsonObject;
  return { failed: error !== undefined, outputHash, cutOff, results, envelope };
}
