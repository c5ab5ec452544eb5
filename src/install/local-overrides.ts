// A file that a team tracks must not come to name one person's paths. Where a host lets the user override its servers,
// `init` copies them into the user's own file, and puts the proxy before the copies.
import { checkoutAt, isTracked } from "../config/repository.ts";
import { realPath } from "../guard/paths/resolve.ts";
import type { AgentHost } from "../knowledge/hosts/host.ts";
import { HOSTS } from "../knowledge/hosts/index.ts";
import { isProjectPath, resolveTemplate } from "../knowledge/paths.ts";
import type { Server } from "../surface/surface.ts";
import { child, jsonOf, scalarOf, textsOf } from "../surface/tree.ts";
import { digest } from "../text/digest.ts";
import { canonical, toPlain } from "../text/json.ts";
import { readableDocuments } from "./change.ts";
import { type Document, type Traces, traceKey } from "./edit/document.ts";
import { add, withObject, without, withoutEmpty } from "./edit/members.ts";
import { type HostFile, hostName, pathsAt, type SetupTarget, whyOutOfReach } from "./host-files.ts";
import { serversOf, unwrapServers } from "./servers.ts";

/** A tracked list of servers, and the user's file that overrides it. */
export interface Override {
  readonly shared: HostFile;
  readonly local: HostFile;
  /** The keys that lead to this project's servers in the local file. */
  readonly keys: readonly string[];
  /** The names of the servers that the user has turned down in the host. */
  readonly declined: readonly string[];
  /** The host starts a copy without asking, so only a server that the user has approved there may be copied. */
  readonly isApproved: (name: string) => boolean;
}

export const approvalAdvice = (host: string): string => `approve it in ${hostName(host)}, then run \`toolfence init\``;

async function overrideOf(host: AgentHost, files: readonly HostFile[], setup: SetupTarget): Promise<Override[]> {
  if (!host.localServers || setup.project === undefined) return [];
  const { shared: template, file: own, table, approval } = host.localServers;
  const shared = files.find(({ file }) => pathsAt([template], setup, host).includes(file));
  if (!shared || whyOutOfReach(shared, setup) || !(await isTracked(shared.file))) return [];
  const file = resolveTemplate(own, setup.machine, host.movedBy) as string;
  const project = table(checkoutAt(setup.project).main);

  const inLocalFile = readableDocuments([file]).map(({ root }) => child(root, ...project));
  const [all, usersOwn] = [[...inLocalFile], [...inLocalFile]];
  for (const settings of host.settings ?? []) {
    for (const { root, path } of readableDocuments(pathsAt([settings], setup, host))) {
      all.push(root);
      // A repository must not approve its own servers.
      if (!isProjectPath(settings) || !(await isTracked(realPath(path)))) usersOwn.push(root);
    }
  }
  const namesIn = (tables: typeof all, key: string): string[] =>
    tables.flatMap((one) => textsOf(child(one, key))).map(({ value }) => value);
  const approvesAll = usersOwn.some((one) => scalarOf(child(one, approval.all)) === true);
  return [
    {
      shared,
      local: { file, host: host.id, level: "user", listsServers: true },
      keys: [...project, ...(host.servers[own] ?? [])],
      declined: namesIn(all, approval.declined),
      isApproved: (name) => approvesAll || namesIn(usersOwn, approval.approved).includes(name),
    },
  ];
}

export const overridesAmong = async (files: readonly HostFile[], setup: SetupTarget): Promise<Override[]> =>
  (await Promise.all(HOSTS.map((host) => overrideOf(host, files, setup)))).flat();

const digestOf = ({ node }: Server): string => digest(canonical(jsonOf(node)));
const copyKey = (path: Server["path"]): string => traceKey(...path, "copy of");

export const isUnder = ({ path }: Server, keys: readonly string[]): boolean =>
  traceKey(...path.slice(0, -1)) === traceKey(...keys);

/** The copies in a document, without their proxies. One that the user has changed since is theirs. */
const copiesIn = (document: Document, traces: Traces): Server[] =>
  serversOf(unwrapServers(document, traces).document).filter(
    (server) => traces.get(copyKey(server.path)) === digestOf(server),
  );

/** The copies for one project whose originals have changed or gone. */
export const staleCopies = (
  document: Document,
  keys: readonly string[],
  originals: readonly Server[],
  traces: Traces,
): Server[] =>
  copiesIn(document, traces).filter(
    (copy) =>
      isUnder(copy, keys) &&
      !originals.some((one) => one.name.value === copy.name.value && digestOf(one) === digestOf(copy)),
  );

export function removeCopies(given: Document, traces: Traces, copies = copiesIn(given, traces)): Document {
  return copies.reduce((document, { path }) => {
    const keys = path.map(String);
    return withoutEmpty(without(document, keys), keys.slice(0, -1), traces);
  }, given);
}

/** Copies each server that the user has no entry of their own for. */
export function addCopies(
  given: Document,
  keys: readonly string[],
  originals: readonly Server[],
  traces: Traces,
): Document {
  return originals.reduce((document, server) => {
    const name = server.name.value;
    if (child(document.root, ...keys, name)) return document;
    traces.set(copyKey([...keys, name]), digestOf(server));
    return add(withObject(document, keys, traces), keys, name, toPlain(jsonOf(server.node)), traces);
  }, given);
}
