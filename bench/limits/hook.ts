import { KiB, type Limits, MiB, times } from "./limit.ts";
import type { Trial } from "./trial.ts";

const [SILENT, ASKS] = [/^exit 0: $/, /"permissionDecision":"ask"/];

const shell = (trial: Trial, command: string): Promise<string> =>
  trial.hook({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } });
const addresses = (size: number): string => times(size / 24, (at) => `user${at}@example.com`.padEnd(24)).join("");

export const HOOK: Limits = {
  "shell characters": [
    [999_000, SILENT],
    [50_000_000, ASKS],
    (trial, size) => shell(trial, `echo ${"a ".repeat(size / 2)}`),
  ],
  "shell commands": [[9_990, SILENT], [190_000, ASKS], (trial, size) => shell(trial, "true;".repeat(size))],
  "shell paths": [
    [4_990, SILENT],
    [100_000, ASKS],
    (trial, size) => shell(trial, `cat ${times(size, (at) => `f${at}`).join(" ")}`),
  ],
  "shell layers": [[15, SILENT], [100_000, ASKS], (trial, size) => shell(trial, `${"eval ".repeat(size)}true`)],
  "prompt bytes": [
    [255 * KiB, SILENT],
    [50 * MiB, SILENT],
    (trial, size) => trial.hook({ hook_event_name: "UserPromptSubmit", prompt: addresses(size) }),
  ],
  "hook event bytes": [
    [63 * MiB, SILENT],
    [256 * MiB, /^exit 2.*larger than/],
    (trial, size) =>
      trial.hook({
        hook_event_name: "PostToolUse",
        tool_name: "WebFetch",
        tool_input: {},
        tool_response: addresses(size),
      }),
  ],
  "shell wildcard matches": [
    [2000, SILENT],
    [20_000, ASKS],
    (trial, size) => {
      for (const name of times(size, (at) => `notes/${at}.txt`)) trial.write(name, "");
      return shell(trial, "cat notes/*.txt");
    },
  ],
};
