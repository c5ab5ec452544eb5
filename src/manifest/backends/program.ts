import { runToEnd, STDERR_BYTES } from "../../process/run.ts";
import { describeExit } from "../../process/start.ts";
import { shellWord } from "../../text/words.ts";
import type { CommandLine } from "../command-line.ts";
import type { ManifestDocument } from "../format.ts";
import { variableName } from "../parameters.ts";
import type { Lookup } from "../template.ts";
import {
  type BackendOutcome,
  fillEnvironment,
  type LaunchSettings,
  launchOf,
  type ManifestBackend,
  type Plan,
  tooMuchOutput,
} from "./backend.ts";

/** How an `executor` is told its arguments. */
function executorVariables({ tool, args }: ManifestDocument, lookup: Lookup): Record<string, string> {
  const given = Object.keys(args).flatMap((name) => {
    const text = lookup(name)?.text;
    return text === undefined ? [] : [[`TOOLCLAD_ARG_${variableName(name)}`, text]];
  });
  return {
    ...Object.fromEntries(given),
    TOOLCLAD_TOOL_NAME: tool.name,
    TOOLCLAD_SCAN_ID: lookup("_scan_id")?.text ?? "",
  };
}

/** The `exec`, `template` and `executor` backends. No shell is involved. */
export function programBackend(
  document: ManifestDocument,
  commandLine: CommandLine,
  settings: LaunchSettings,
): ManifestBackend {
  const { executor, env } = document.command;
  const variables = (lookup: Lookup): Record<string, string> | undefined =>
    executor === undefined ? undefined : executorVariables(document, lookup);
  return {
    plan(_args, lookup): Plan {
      const argv = commandLine(lookup);
      return { command: argv.map(shellWord).join(" "), details: { argv, env: variables(lookup) } };
    },
    async run(call): Promise<BackendOutcome> {
      const extra = { ...fillEnvironment(env, call), ...variables(call.lookup) };
      const launch = await launchOf(commandLine(call.lookup), extra, settings, call.folder);
      const { exit, stdout, stderr, cutOff } = await runToEnd(launch, call);
      const failed = exit.code === 0 && !cutOff ? undefined : `it ${describeExit(exit)}`;
      const error = cutOff === "overflow" ? tooMuchOutput(call.maxBytes) : failed;
      const said = call.secrets.redact(stderr.toString(), stderr.length === STDERR_BYTES);
      return { output: stdout, error, exitCode: exit.code, stderr: said, cutOff: exit.code === null };
    },
  };
}
