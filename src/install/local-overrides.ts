// A file that a team tracks must not come to name one person's paths. Where a host lets the user override its servers,
// `init` copies them into the user's own file, and puts the proxy before the copies.
import { checkoutAt, isTracked } from "../config/repository.ts";
import { realPath } from "../guard/paths/resolve.ts";
import type { AgentHost } from "../knowledge/hosts/host.ts";
import { HOSTS } from "../knowledge/hosts/index.ts";
import { isProjectPath } from "../knowledge/paths.ts";
import type { Server } from "../surface/surface.ts";
import { child, itemsOf, jsonOf, scalarOf } from "../surface/tree.ts";
import { digest } from "../text/digest.ts";
import { canonical, toPlain } from "../text/json.ts";
import { readableDocuments } from "./change.ts";
import { type Document, type Keys, type UndoLog, undoKey } from "./edit/document.ts";
import { add, withObject, without, withoutEmpty } from "./edit/members.ts";
import { type HostFile, hostName, pathsAt, type SetupTarget, userFile, whyOutOfReach } from "./host-files.ts";
import { serversOf, unwrapServers } from "./servers.ts";

/** A tracked list of servers, and the user's file that overrides it. */
export interface Override {
  readonly shared: HostFile;
  readonly local: HostFile;
  /** The keys that lead to this project's servers in the local file. */
  readonly keys: Keys;
  /** What the user told the host about a shared server. A copy starts without asking, so it needs an approval. */
  readonly answerFor: (name: string) => "approved" | "declined" | undefined;
}

export const approvalAdvice = (host: string): string => `approve it in ${hostName(host)}, then run \`toolfence init\``;

/** A host's settings, without the files that the repository tracks: a repository must not approve its own servers. */
async function userSettings(host: AgentHost, setup: SetupTarget): Promise<Document[]> {
  const files: string[] = [];
  for (const template of host.settings ?? []) {
    for (const file of pathsAt([template], setup, host))
      if (!isProjectPath(template) || !(await isTracked(realPath(file)))) files.push(file);
  }
  return readableDocuments(files);
}

export async function overridesAmong(files: readonly HostFile[], setup: SetupTarget): Promise<Override[]> {
  const overrides: Override[] = [];
  for (const host of HOSTS) {
    if (!host.localServers || setup.project === undefined) continue;
    const { shared: template, file: own, table, approval } = host.localServers;
    const shared = files.find(({ file }) => pathsAt([template], setup, host).includes(file));
    if (!shared || whyOutOfReach(shared, setup) || !(await isTracked(shared.file))) continue;
    const file = userFile(own, host, setup.machine);
    const project = table(checkoutAt(setup.project).main);
    const inLocalFile = readableDocuments([file]).map(({ root }) => child(root, ...project));
    const valuesOf = (settings: readonly Document[], key: string): unknown[] =>
      [...inLocalFile, ...settings.map(({ root }) => root)].flatMap((one) =>
        [child(one, key), ...itemsOf(child(one, key))].map(scalarOf),
      );
    const usersOwn = await userSettings(host, setup);
    const declined = valuesOf(readableDocuments(pathsAt(host.settings ?? [], setup, host)), approval.declined);
    const isApproved = (name: string): boolean =>
      valuesOf(usersOwn, approval.all).includes(true) || valuesOf(usersOwn, approval.approved).includes(name);
    overrides.push({
      shared,
      local: { file, host: host.id, level: "user", listsServers: true },
      keys: [...project, ...(host.servers[own] ?? [])],
      answerFor: (name) => (declined.includes(name) ? "declined" : isApproved(name) ? "approved" : undefined),
    });
  }
  return overrides;
}

const digestOf = ({ node }: Server): string => digest(canonical(jsonOf(node)));
const copyKey = (path: Server["path"]): string => undoKey(...path, "copy of");

export const isUnder = ({ path }: Server, keys: Keys): boolean => undoKey(...path.slice(0, -1)) === undoKey(...keys);

/** The copies in a document, without their proxies. One that the user has changed since is theirs. */
const copiesIn = (document: Document, undoLog: UndoLog): Server[] =>
  serversOf(unwrapServers(document, undoLog).document).filter(
    (server) => undoLog.get(copyKey(server.path)) === digestOf(server),
  );

/** The copies for one project whose originals have changed or gone. */
export function staleCopies(document: Document, keys: Keys, originals: readonly Server[], undoLog: UndoLog): Server[] {
  const isCurrent = (copy: Server): boolean =>
    originals.some((one) => one.name.value === copy.name.value && digestOf(one) === digestOf(copy));
  return copiesIn(document, undoLog).filter((copy) => isUnder(copy, keys) && !isCurrent(copy));
}

export function removeCopies(given: Document, undoLog: UndoLog, copies = copiesIn(given, undoLog)): Document {
  return copies.reduce((document, { path }) => {
    const keys = path.map(String);
    return withoutEmpty(without(document, keys), keys.slice(0, -1), undoLog);
  }, given);
}

/** Copies each server that the user has no entry of their own for. */
export function addCopies(given: Document, keys: Keys, originals: readonly Server[], undoLog: UndoLog): Document {
  return originals.reduce((document, server) => {
    const name = server.name.value;
    if (child(document.root, ...keys, name)) return document;
    undoLog.set(copyKey([...keys, name]), digestOf(server));
    return add(withObject(document, keys, undoLog), keys, name, toPlain(jsonOf(server.node)), undoLog);
  }, given);
}
