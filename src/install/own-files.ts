import fs from "node:fs";
import { OWN_FILE_NOTICE } from "../knowledge/hosts/hook.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import { type Machine, resolveTemplate } from "../knowledge/paths.ts";
import type { FileChange } from "./change.ts";
import { type FileContent, readFile } from "./files.ts";
import { hookWords, type Installation, shellLine } from "./wrapper.ts";

/** A file that is Toolfence's alone, such as the script or the plugin through which a host reaches the hook. */
export interface OwnFile {
  readonly file: string;
  readonly content: string;
}

export const isOwnFile = ({ content }: FileContent): boolean => content?.includes(OWN_FILE_NOTICE) === true;

export function ownFilesOf(host: HookedHost, installation: Installation, machine: Machine): OwnFile[] {
  const { platform } = installation;
  const words = hookWords(installation, host);
  const files = host.hook.setup.ownFiles?.(words, shellLine(words, host, platform), platform) ?? {};
  return Object.entries(files).map(([template, content]) => ({
    file: resolveTemplate(template, machine, host.movedBy) as string,
    content,
  }));
}

/** A host passes over a script that it may not run, and says nothing. */
export const isSwitchedOff = ({ file, content }: OwnFile): boolean =>
  content.startsWith("#!") && fs.existsSync(file) && (fs.statSync(file).mode & 0o100) === 0;

export function planOwnFile(own: OwnFile, { name }: HookedHost): FileChange {
  const before = readFile(own.file);
  if (before.content !== undefined && !isOwnFile(before))
    return {
      before,
      after: before.content,
      done: [],
      left: [`it is your own, so ${name} does not get this part of the hook`],
    };
  const verb = before.content === undefined ? "add" : "update";
  const done = before.content === own.content ? [] : [`${verb} the hook for ${name}'s own tools`];
  return { before, after: own.content, done, left: [] };
}
