import fs from "node:fs";
import path from "node:path";
import { resolveFrom } from "../../config/config.ts";
import { isTracked } from "../../config/repository.ts";
import { pathsOf } from "../../discover/hosts.ts";
import { machineOf, type Project } from "../../guard/paths/project.ts";
import type { AddedFolders } from "../../knowledge/hosts/hook.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { isProjectPath } from "../../knowledge/paths.ts";
import { commandsAbove } from "../../process/ancestors.ts";
import { child, textsOf } from "../../surface/tree.ts";
import type { HookInvocation } from "./protocol.ts";

/** A shell or two may stand between a host and its hook. */
const MOST_ANCESTORS = 4;
const RUNS_UNATTENDED = /^(?:-p|--print|--prompt|exec)$/;

function valuesOfFlag(words: readonly string[], { flag, variadic }: AddedFolders): string[] {
  const values: string[] = [];
  let takes = false;
  for (const word of words) {
    if (word === "--") break;
    if (word.startsWith(`${flag}=`)) values.push(word.slice(flag.length + 1));
    if (takes && !word.startsWith("-")) values.push(word);
    takes = word.startsWith("-") ? word === flag : takes && variadic === true;
  }
  return variadic ? values : values.flatMap((value) => value.split(","));
}

async function onCommandLine(
  { hook }: HookedHost,
  added: AddedFolders,
  { parent, platform }: HookInvocation,
): Promise<string[]> {
  const isHost = (word: string): boolean => path.parse(word).name === hook.setup.program;
  const commands = await commandsAbove(parent, MOST_ANCESTORS, platform);
  const { words = [], isExact } = commands.find((command) => command.words.slice(0, 3).some(isHost)) ?? {};
  // An unattended run's prompt may be a stranger's text, and where quoting is lost it could pass for the flag.
  return isExact || !words.some((word) => RUNS_UNATTENDED.test(word)) ? valuesOfFlag(words, added) : [];
}

async function inSettings(host: HookedHost, { settings }: AddedFolders, project: Project): Promise<string[]> {
  const { files = [], keys = [] } = settings ?? {};
  const values: string[] = [];
  for (const template of files) {
    const [file] = pathsOf(template, host, machineOf(project), project.start);
    const content = file && fs.statSync(file).isFile() ? new TextDecoder().decode(fs.readFileSync(file)) : "";
    if (!file || !content.includes(keys.at(-1) ?? "")) continue;
    if (isProjectPath(template) && (await isTracked(fs.realpathSync(file)))) continue;
    const { parseDocument, syntaxOf } = await import("../../discover/syntax/syntax.ts");
    const list = child(parseDocument({ path: file, content }, syntaxOf(file) ?? "json").root, ...keys);
    values.push(...(list ? textsOf(list).map(({ value }) => value) : []));
  }
  return values;
}

/** The folders that the user gave the host when starting it, on its command line or in their own settings. */
export async function addedFolders(host: HookedHost, project: Project, invocation: HookInvocation): Promise<string[]> {
  const added = host.hook.addedFolders;
  if (!added) return [];
  const written = [...(await onCommandLine(host, added, invocation)), ...(await inSettings(host, added, project))];
  return written.filter(Boolean).map((folder) => resolveFrom(project.start, folder));
}
