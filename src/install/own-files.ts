import { type LauncherUse, launcherOf, launcherScript } from "../doors/exec/launcher.ts";
import { OWN_FILE_NOTICE } from "../knowledge/hosts/hook.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import { HOOKED_HOSTS } from "../knowledge/hosts/index.ts";
import type { Machine } from "../knowledge/paths.ts";
import { bashPath } from "../sandbox/back-end.ts";
import { type FileChange, type FileFault, noChange, writeChanges } from "./change.ts";
import { type FileContent, readFile } from "./files.ts";
import { userFile } from "./host-files.ts";
import type { Installation } from "./installation.ts";
import { hookWords, ownCommandWords, shellLine } from "./own-command.ts";
import { isLauncher } from "./shell-prefix.ts";

/** A file that is Toolfence's alone, such as the script or the plugin through which a host reaches the hook. */
export interface OwnFile {
  readonly file: string;
  readonly content: string;
  /** What it is, in words for the plan. */
  readonly purpose: string;
}

export const ownLaunchers = (): string[] => HOOKED_HOSTS.map(launcherOf);

export const isOwnFile = ({ content }: FileContent): boolean => content?.includes(OWN_FILE_NOTICE) === true;

/** `files` has the content of each file, by the template of its path. */
const ownFiles = (files: Record<string, string>, host: HookedHost, machine: Machine, purpose: string): OwnFile[] =>
  Object.entries(files).map(([template, content]) => ({ file: userFile(template, host, machine), content, purpose }));

export function hookFilesOf(host: HookedHost, installation: Installation, machine: Machine): OwnFile[] {
  const { platform } = installation;
  const words = hookWords(installation, host);
  const files = host.hook.setup.ownFiles?.(words, shellLine(words, host, platform), platform) ?? {};
  return ownFiles(files, host, machine, `the hook for ${host.name}'s own tools`);
}

/** The host's launcher, and the rule that lets a rewritten command pass as the original would have. */
export function sandboxFilesOf(
  host: HookedHost,
  installation: Installation,
  machine: Machine,
  use: LauncherUse = "confines",
): OwnFile[] {
  const { sandbox } = host.hook;
  if (!sandbox) return [];
  const file = launcherOf(host);
  const content = launcherScript(host, ownCommandWords(installation, "exec"), bashPath(), use);
  const purpose = use === "masks" ? "the launcher that masks secrets in failed commands" : "the sandbox's launcher";
  const rules = sandbox.rewriting?.allowRule(file) ?? {};
  return [
    { file, content, purpose },
    ...ownFiles(rules, host, machine, "the rule that lets the sandbox's launcher start"),
  ];
}

/** Writes the file, or removes it if it is not wanted. One that the user has put under the same name stays. */
export function planOwnFile({ file, content, purpose }: OwnFile, wanted: boolean): FileChange {
  const before = readFile(file);
  if (before.content !== undefined && !isOwnFile(before))
    return wanted
      ? noChange(before, `it is your own; move it away and run init again to get ${purpose}`)
      : noChange(before);
  const after = wanted ? content : undefined;
  const verb = wanted ? (before.content === undefined ? "add" : "update") : "remove";
  return { before, after, done: after === before.content ? [] : [`${verb} ${purpose}`], left: [] };
}

export const removesLauncher = ({ before, after }: FileChange): boolean =>
  after === undefined && HOOKED_HOSTS.some((host) => isLauncher(before.file, host));

/** Every command fails while settings name a launcher that is gone, so that goes last, and only if all else was written. */
export function writeHostFiles(changes: readonly FileChange[]): FileFault[] {
  const faults = writeChanges(changes.filter((change) => !removesLauncher(change)));
  return faults.length > 0 ? faults : writeChanges(changes.filter(removesLauncher));
}
