import path from "node:path";
import { launcherOf, launcherScript } from "../doors/exec/launcher.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import { type Machine, resolveTemplate } from "../knowledge/paths.ts";
import { bashPath } from "../sandbox/back-end.ts";
import { child, scalarOf } from "../surface/tree.ts";
import type { FileChange } from "./change.ts";
import type { Document } from "./edit/document.ts";
import { add, tidy, withObject, without } from "./edit/members.ts";
import type { Traces } from "./edit/traces.ts";
import { readFile } from "./files.ts";
import { isOwnFile, type OwnFile } from "./own-files.ts";
import { type Installation, ownCommandWords } from "./wrapper.ts";

/** The host's launcher, and the rule that lets a rewritten command pass as the original would have. */
export function sandboxFilesOf(host: HookedHost, installation: Installation, machine: Machine): OwnFile[] {
  const { sandbox } = host.hook;
  if (!sandbox) return [];
  const launcher = launcherOf(host);
  const rules = Object.entries(sandbox.rewriting?.allowRule(launcher) ?? {});
  return [
    { file: launcher, content: launcherScript(host, ownCommandWords(installation, "exec"), bashPath()) },
    ...rules.map(([template, content]) => ({
      file: resolveTemplate(template, machine, host.movedBy) as string,
      content,
    })),
  ];
}

export function planSandboxFile({ file, content }: OwnFile, wanted: boolean): FileChange {
  const before = readFile(file);
  if (before.content !== undefined && !isOwnFile(before))
    return {
      before,
      after: before.content,
      done: [],
      left: wanted ? ["it is your own, and the sandbox needs its name"] : [],
    };
  const after = wanted ? content : undefined;
  const verb = wanted ? (before.content === undefined ? "add" : "update") : "remove";
  const what = content.startsWith("#!") ? "the sandbox's launcher" : "the rule that lets the sandbox's launcher start";
  return { before, after, done: after === before.content ? [] : [`${verb} ${what}`], left: [] };
}

/** By its name, so that a launcher in an earlier state folder is known too. */
export const isLauncher = (value: unknown, host: HookedHost): boolean =>
  typeof value === "string" && value.endsWith(`/sandbox/${path.basename(launcherOf(host))}`);

export const prefixIn = ({ root }: Document, { hook }: HookedHost): unknown =>
  scalarOf(child(root, "env", hook.sandbox?.prefix?.variable ?? ""));

/** Why the host's settings leave no room for the sandbox, if they do not. */
export function conflictIn(document: Document, host: HookedHost): string | undefined {
  const { prefix } = host.hook.sandbox ?? {};
  const set = prefixIn(document, host);
  if (!prefix) return undefined;
  if (set && !isLauncher(set, host))
    return `${prefix.variable} is set already; take it out, then run \`toolfence init\``;
  return scalarOf(child(document.root, ...prefix.ownSandbox)) === true
    ? `${host.name}'s own sandbox is on; switch that off, then run \`toolfence init\``
    : undefined;
}

export function addPrefix(given: Document, host: HookedHost, traces: Traces): Document {
  const variable = host.hook.sandbox?.prefix?.variable;
  if (variable === undefined || prefixIn(given, host) === launcherOf(host)) return given;
  const document = without(withObject(given, ["env"], traces), ["env", variable]);
  return add(document, ["env"], variable, launcherOf(host), traces);
}

export function removePrefix(document: Document, host: HookedHost, traces: Traces): Document {
  const variable = host.hook.sandbox?.prefix?.variable;
  if (variable === undefined || !isLauncher(prefixIn(document, host), host)) return document;
  return tidy(without(document, ["env", variable]), ["env"], traces);
}
