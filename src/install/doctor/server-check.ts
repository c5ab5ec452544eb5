import path from "node:path";
import { isWithin, realPath } from "../../guard/paths/resolve.ts";
import { serverEntry } from "../../lock/build.ts";
import { lockedServer } from "../../lock/enforce.ts";
import { changeBetween } from "../../lock/entry.ts";
import { readLock } from "../../lock/file.ts";
import type { Server } from "../../surface/surface.ts";
import type { Document } from "../edit/document.ts";
import { type HostFile, type Site, whyOutOfReach } from "../host-files.ts";
import { doorOf, isProxied, serversOf, targetOf, wordsOf, wrapServers } from "../servers.ts";
import { lockBeside, partLock } from "../user-lock.ts";
import type { Door, Installation } from "../wrapper.ts";
import { broken, gap, ok, RUN_INIT, type Verdict } from "./check.ts";
import { pathFault } from "./paths.ts";

export interface Surroundings {
  readonly site: Site;
  readonly installation: Installation;
  /** The hosts whose hook works, and so judges the calls to any server that has no proxy. */
  readonly hooked: ReadonlySet<string>;
}

export interface ServerVerdict extends Verdict {
  readonly name: string;
  /** Set where the wrapper is the user's own, and so safe to start. */
  readonly door?: Door;
}

const REVIEW = "review it, then run `toolfence init`";

function checkWrapped(server: Server, door: Door, { file, level }: HostFile, around: Surroundings): Verdict {
  const { installation, site } = around;
  if (level === "project" && door.config !== installation.config)
    return broken(`the project's file chooses its guard's config, ${door.config}`, RUN_INIT);
  const fault = pathFault(door, installation);
  if (fault) return fault;
  const locked = lockedServer(path.dirname(door.config), { name: server.name.value, ...targetOf(server) });
  if (!locked) return gap("it is behind the proxy, but there is no lock", RUN_INIT);
  if (locked.drift) return broken(`the proxy will not start it: ${locked.drift}`, REVIEW);
  if (door.config !== installation.config) return ok(`behind the proxy, under ${door.config}`);
  const [entries] = partLock(readLock(lockBeside(door.config))?.entries ?? [], [file], site.machine.home);
  const now = serverEntry(server);
  const changes = entries.filter(({ id }) => id === now.id).map((entry) => changeBetween(entry, now));
  if (changes.includes("")) return ok("behind the proxy, and as it was locked");
  return gap(`its entry is not as it was locked: ${changes[0] ?? "it is new in this file"}`, REVIEW);
}

function checkHandWrapped(server: Server, { level }: HostFile, { site }: Surroundings): Verdict {
  const words = wordsOf(server).flatMap((word) => word.split(/(?<=^--config)=/));
  const flags = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  const config = flags.includes("--config") ? flags[flags.indexOf("--config") + 1] : undefined;
  const { project } = site;
  const isProjects = project && config && isWithin(realPath(path.resolve(project, config)), realPath(project));
  if (level === "project" && isProjects)
    return gap(`the project configures this proxy itself, in ${config}`, "read that file, or take --config out");
  return ok("behind a proxy command that init did not write");
}

export function checkServers(document: Document, found: HostFile, around: Surroundings): ServerVerdict[] {
  const { installation, site, hooked } = around;
  const outOfReach = whyOutOfReach(found, site);
  const { left } = wrapServers(document, { installation, remote: false, keepsConfig: () => true }, new Map());
  const reasons = new Map(left.map(({ server, reason }) => [server.node, reason]));
  return serversOf(document)
    .filter(({ disabled }) => !disabled)
    .map((server): ServerVerdict => {
      const [name, door] = [server.name.value, doorOf(server)];
      if (door) {
        const verdict = checkWrapped(server, door, found, around);
        const isOwn =
          found.level !== "project" || (door.node === installation.node && door.script === installation.script);
        if (verdict.status !== "ok") return { name, ...verdict };
        return isOwn ? { name, ...verdict, door } : { name, ...gap("it names another installation", RUN_INIT) };
      }
      if (isProxied(server)) return { name, ...checkHandWrapped(server, found, around) };
      const reason = outOfReach ?? reasons.get(server.node);
      const cover = hooked.has(found.host) ? "the hook judges its calls, but its tools are not pinned" : "not guarded";
      if (reason === undefined) return { name, ...(hooked.has(found.host) ? gap : broken)(cover, RUN_INIT) };
      const fix = reason.includes("--remote") ? "run `toolfence init --remote`" : "start it through `toolfence proxy`";
      return { name, ...gap(`${cover}; ${reason}`, fix) };
    });
}
