// A file that a team tracks must not come to name one person's paths. Where a host lets the user override its servers,
// `init` copies them into the user's own file, and puts the proxy before the copies.
import { checkoutAt, isTracked } from "../config/repository.ts";
import { HOSTS } from "../knowledge/hosts/index.ts";
import { resolveTemplate } from "../knowledge/paths.ts";
import type { Server } from "../surface/surface.ts";
import { child, jsonOf, textsOf } from "../surface/tree.ts";
import { digest } from "../text/digest.ts";
import { canonical, toPlain } from "../text/json.ts";
import { orFault } from "./change.ts";
import type { Document } from "./edit/document.ts";
import { add, withObject, without, withoutEmpty } from "./edit/members.ts";
import { type Traces, traceKey } from "./edit/traces.ts";
import { documentOf, readFile } from "./files.ts";
import { type HostFile, pathsAt, type SetupTarget, whyOutOfReach } from "./host-files.ts";
import { serversOf, unwrapServers } from "./servers.ts";

/** A tracked list of servers, and the user's file that overrides it. */
export interface Override {
  readonly shared: HostFile;
  readonly local: HostFile;
  /** The keys that lead to this project's servers in the local file. */
  readonly keys: readonly string[];
  /** The names of the servers that the user has turned down in the host. A copy would start them. */
  readonly declined: readonly string[];
}

export async function overridesAmong(files: readonly HostFile[], site: SetupTarget): Promise<Override[]> {
  const overrides: Override[] = [];
  for (const host of HOSTS) {
    if (!host.localServers || site.project === undefined) continue;
    const { shared: template, file: own, table, declined: key } = host.localServers;
    const shared = files.find(({ file }) => pathsAt(template, site, host).includes(file));
    if (!shared || whyOutOfReach(shared, site) || !(await isTracked(shared.file))) continue;
    const file = resolveTemplate(own, site.machine, host.movedBy) as string;
    const project = table(checkoutAt(site.project).main);
    const listIn = (settings: string, ...keys: readonly string[]): string[] =>
      orFault(settings, [], () =>
        textsOf(child(documentOf(readFile(settings)).root, ...keys, key)).map(({ value }) => value),
      ).flat();
    const settings = (host.settings ?? []).flatMap((one) => pathsAt(one, site, host));
    overrides.push({
      shared,
      local: { file, host: host.id, level: "user", listsServers: true },
      keys: [...project, ...(host.servers[own] ?? [])],
      declined: [...listIn(file, ...project), ...settings.flatMap((one) => listIn(one))],
    });
  }
  return overrides;
}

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
