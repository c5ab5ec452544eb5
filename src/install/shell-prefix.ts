// The setting through which a host starts every command in the sandbox's launcher.
import path from "node:path";
import { launcherOf } from "../doors/exec/launcher.ts";
import type { HookedHost } from "../knowledge/hosts/host.ts";
import { child, scalarOf } from "../surface/tree.ts";
import type { Document, UndoLog } from "./edit/document.ts";
import { add, restoreIfEmpty, withObject, without } from "./edit/members.ts";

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

export function addPrefix(given: Document, host: HookedHost, undoLog: UndoLog): Document {
  const variable = host.hook.sandbox?.prefix?.variable;
  if (variable === undefined || prefixIn(given, host) === launcherOf(host)) return given;
  const document = without(withObject(given, ["env"], undoLog), ["env", variable]);
  return add(document, ["env"], variable, launcherOf(host), undoLog);
}

export function removePrefix(document: Document, host: HookedHost, undoLog: UndoLog): Document {
  const variable = host.hook.sandbox?.prefix?.variable;
  if (variable === undefined || !isLauncher(prefixIn(document, host), host)) return document;
  return restoreIfEmpty(without(document, ["env", variable]), ["env"], undoLog);
}
