import fs from "node:fs";
import { loadConfig } from "../../config/config.ts";
import { SH_BLOCKS_ON_FAILURE } from "../../knowledge/hosts/hook.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { child, itemsOf, scalarOf } from "../../surface/tree.ts";
import { messageOf } from "../../text/failure.ts";
import { readableDocuments } from "../change.ts";
import type { Document } from "../edit/document.ts";
import { readFile } from "../files.ts";
import { eventsOf, hasHandwrittenHook, installedHooks } from "../hooks.ts";
import { pathsAt, type SetupTarget } from "../host-files.ts";
import type { Installation } from "../installation.ts";
import { hookCommand, hookWords, type OwnCommand, ownCommandIn, wordsOfHook } from "../own-command.ts";
import { hookFilesOf, isOwnFile, type OwnFile } from "../own-files.ts";
import { broken, type Diagnosis, FIX_CAUSE, gap, pathFault, RUN_INIT } from "./check.ts";
import { probeHook } from "./probes.ts";

const NO_HOOK = broken("no hook: its own shell, file and web tools are not guarded", RUN_INIT);

function switchedOff(host: HookedHost, setup: SetupTarget): Diagnosis | undefined {
  const { files = [], keys = [], off } = host.hook.setup.switch ?? {};
  const isOff = ({ root }: Document): boolean => {
    const value = child(root, ...keys);
    return [value, ...itemsOf(value)].some((one) => scalarOf(one) === off);
  };
  const culprit = readableDocuments(pathsAt(files, setup, host)).find(isOff);
  return culprit && broken(`${culprit.path} switches hooks off`, `take ${keys.join(".")} out of that file`);
}

function ownFileFault(own: OwnFile): Diagnosis | undefined {
  const found = readFile(own.file);
  if (found.content === undefined) return NO_HOOK;
  const advice = "call `toolfence hook` from it, or move it away and run `toolfence init`";
  if (!isOwnFile(found)) return gap(`${own.file} is your own, so it is not tested`, advice);
  if (found.content !== own.content) return broken(`${own.file} is not as this installation writes it`, RUN_INIT);
  // A host silently skips a script that is not executable.
  const isSkipped = own.content.startsWith("#!") && (fs.statSync(own.file).mode & fs.constants.S_IXUSR) === 0;
  return isSkipped ? broken(`${own.file} is not executable, so the host skips it`, "run `chmod +x` on it") : undefined;
}

function settingsFault(document: Document, host: HookedHost, installation: Installation): Diagnosis | undefined {
  const hooks = installedHooks(document);
  if (hooks.length === 0 && hasHandwrittenHook(document))
    return gap("its hook was not written by init, so it is not tested", "take it out, then run `toolfence init`");
  if (hooks.length === 0) return NO_HOOK;
  const { events, settings } = host.hook.setup;
  // Without the event for added folders, the agent is only asked about more.
  const needed = eventsOf(host).filter((name) => name !== events.folder);
  const missing = needed.filter((name) => hooks.every(({ event }) => event !== name));
  if (missing.length > 0) return broken(`the hook is missing for ${missing.join(", ")}`, RUN_INIT);
  const seesAll = (name: string, matcher: unknown): boolean =>
    [undefined, "", "*", ".*", settings?.entry({ command: "" }, name).matcher].includes(matcher as string);
  const narrowed = needed.filter(
    (name) => !hooks.some(({ event, matcher }) => event === name && seesAll(name, matcher)),
  );
  if (narrowed.length > 0)
    return broken(`the hook sees only some tools for ${narrowed.join(", ")}`, "take its matcher out");
  const isCurrent = ({ start }: (typeof hooks)[number]): boolean =>
    hookCommand(wordsOfHook(start), host, installation.platform).command === start.command;
  if (installation.platform === "win32" && !hooks.every(isCurrent))
    return broken("its command does not suit the shell that the host has here, so tools may run unguarded", RUN_INIT);
  return hooks.map(({ ownCommand }) => pathFault(ownCommand, installation)).find(Boolean);
}

/** A hook of an earlier release works, but most hosts run the tool if it fails to start. */
export function failsOpen({ hook }: HookedHost, document: Document, { platform }: Installation): Diagnosis | undefined {
  if (platform === "win32" || hook.setup.blocksOnFailure) return undefined;
  if (installedHooks(document).every(({ start }) => start.command.startsWith(SH_BLOCKS_ON_FAILURE))) return undefined;
  return gap("tools would run unguarded if the hook could not start, as after Node has moved", RUN_INIT);
}

/** `document` is the host's file of hooks, if it has one. */
export async function checkHook(
  host: HookedHost,
  document: Document | undefined,
  setup: SetupTarget,
  installation: Installation,
): Promise<Diagnosis> {
  try {
    const fault =
      (document && settingsFault(document, host, installation)) ??
      hookFilesOf(host, installation, setup.machine).map(ownFileFault).find(Boolean) ??
      switchedOff(host, setup);
    if (fault) return fault;
    const { events, afterwards } = host.hook.setup;
    const listed = document && installedHooks(document).find(({ event }) => events.before?.split(" ").includes(event));
    const words = listed ? wordsOfHook(listed.start) : hookWords(installation, host);
    const { config, script } = ownCommandIn(words, "hook") as OwnCommand;
    const diagnosis = await probeHook(words, host, (await loadConfig(config)).mode === "observe");
    if (diagnosis.status !== "ok" && script !== installation.script)
      return broken(`it names another installation, and ${diagnosis.detail}`, RUN_INIT);
    return { fix: afterwards, ...diagnosis };
  } catch (error) {
    return broken(`the hook cannot judge a call: ${messageOf(error).split("\n")[0]}`, FIX_CAUSE);
  }
}
