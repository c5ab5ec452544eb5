import path from "node:path";
import { loadConfig } from "../../config/config.ts";
import type { HookHostId } from "../../doors/hook/hosts.ts";
import { HOOK_SETTINGS } from "../../doors/hook/settings.ts";
import { child, scalarOf } from "../../surface/tree.ts";
import { messageOf } from "../../text/failure.ts";
import { orFault } from "../change.ts";
import type { Document } from "../edit/document.ts";
import { documentOf, readFile } from "../files.ts";
import { hasOwnHook, installedHooks } from "../hooks.ts";
import type { Site } from "../host-files.ts";
import { type Installation, wordsOfLine } from "../wrapper.ts";
import { broken, gap, RUN_INIT, type Verdict } from "./check.ts";
import { pathFault } from "./paths.ts";
import { probeHook } from "./probes.ts";

interface Switch {
  /** Beside the hook's own file, and in the project. */
  readonly files: readonly string[];
  readonly folder: string;
  readonly keys: readonly string[];
  readonly off: boolean;
}

/** Settings under which a host runs no hook of the user's. A project's file can hold them too. */
const SWITCHES: Partial<Record<HookHostId, Switch>> = {
  "claude-code": {
    folder: ".claude",
    files: ["settings.json", "settings.local.json"],
    keys: ["disableAllHooks"],
    off: true,
  },
  "gemini-cli": { folder: ".gemini", files: ["settings.json"], keys: ["hooksConfig", "enabled"], off: false },
  codex: { folder: ".codex", files: ["config.toml"], keys: ["features", "hooks"], off: false },
};

function switchedOff(host: HookHostId, hookFile: string, { project }: Site): Verdict | undefined {
  const { folder = "", files = [], keys = [], off } = SWITCHES[host] ?? {};
  const folders = [path.dirname(hookFile), ...(project ? [path.join(project, folder)] : [])];
  const culprit = folders
    .flatMap((one) => files.map((name) => path.join(one, name)))
    .flatMap((file) => orFault(file, [], () => documentOf(readFile(file))))
    .find(({ root }) => scalarOf(child(root, ...keys)) === off);
  return culprit && broken(`${culprit.path} switches hooks off`, `take ${keys.join(".")} out of that file`);
}

export async function checkHook(
  document: Document,
  host: HookHostId,
  site: Site,
  installation: Installation,
): Promise<Verdict> {
  const hooks = installedHooks(document);
  if (hooks.length === 0 && hasOwnHook(document))
    return gap("its hook was not written by init, so it is not tested", "take it out, then run `toolfence init`");
  if (hooks.length === 0) return broken("no hook: its own shell, file and web tools are not guarded", RUN_INIT);
  const written = HOOK_SETTINGS[host].entries("");
  const missing = Object.keys(written).filter((name) => hooks.every(({ event }) => event !== name));
  if (missing.length > 0) return broken(`the hook is missing for ${missing.join(", ")}`, RUN_INIT);
  const narrowed = Object.keys(written).filter((name) =>
    hooks.every(
      ({ event, matcher }) =>
        event !== name || ![undefined, "", "*", ".*", written[name]?.matcher].includes(matcher as string),
    ),
  );
  if (narrowed.length > 0)
    return broken(`the hook sees only some tools for ${narrowed.join(", ")}`, "take its matcher out");
  const fault =
    hooks.map(({ door }) => pathFault(door, installation)).find(Boolean) ?? switchedOff(host, document.path, site);
  if (fault) return fault;
  const { door, command } = hooks.find(({ event }) => /^(?:pre|before)tool/i.test(event)) as (typeof hooks)[number];
  try {
    const { mode } = await loadConfig(door.config);
    const verdict = await probeHook(wordsOfLine(command.value), host, mode === "observe");
    return { fix: HOOK_SETTINGS[host].afterwards, ...verdict };
  } catch (error) {
    return broken(`the hook cannot judge a call: ${messageOf(error)}`, "mend what it names");
  }
}
