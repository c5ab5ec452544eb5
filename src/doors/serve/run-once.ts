import type { GuardCore } from "../../guard/guard.ts";
import { manifestTool } from "../../guard/manifests.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import { accept, type Result } from "../../kernel/refusal.ts";
import { textOf } from "../../manifest/arguments.ts";
import type { Manifest } from "../../manifest/load.ts";
import { type ManifestRun, runManifest } from "../../manifest/run.ts";
import type { JsonObject } from "../../text/json.ts";

export const DEFAULT_SERVER_NAME = "manifests";

/** One call that a person typed. Its arguments count as their prompt, and its output goes to them and not to a model. */
export async function runOnce(guard: GuardCore, manifest: Manifest, args: JsonObject): Promise<Result<ManifestRun>> {
  const [folder, tool] = [realPath(process.cwd()), manifestTool(manifest)];
  const toolset = guard.toolset({ server: DEFAULT_SERVER_NAME, folder, tools: [tool] });
  const session = await guard.session({
    door: "manifest",
    id: `terminal ${folder}`,
    coverage: { prompts: true, allOutput: true },
    daily: true,
    local: { folder, masksResults: true },
  });
  await session.notePrompt(Array.from(args.values(), textOf).join("\n"));
  const verdict = await session.propose(toolset, { tool: tool.name, arguments: args });
  if (verdict.kind === "refuse") return { ok: false, refusal: verdict.refusal };
  if (verdict.kind === "ask") return { ok: false, refusal: verdict.question.refusal };
  if (verdict.kind !== "run") throw new Error("only a call with an idempotency key has an earlier outcome");
  const run = await runManifest(manifest, args);
  await verdict.run.end(run.cutOff ? "unknown" : run.failed ? "error" : "ok", undefined, run.outputHash);
  return accept({ ...run, envelope: session.clean(run.envelope) as JsonObject, results: session.clean(run.results) });
}
