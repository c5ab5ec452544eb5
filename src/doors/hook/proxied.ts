import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { realPath } from "../../guard/paths/resolve.ts";
import { HOSTS } from "../../knowledge/hosts/index.ts";
import { isProjectPath, resolveTemplate } from "../../knowledge/paths.ts";
import { behindProxy } from "../../registry/launch.ts";
import { isWithin } from "../../text/within.ts";
import { liveProxies } from "../presence.ts";
import type { HookEvent } from "./event.ts";

/** Hosts replace what a tool's name may not hold. */
const spelled = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "_");

/** The command lines of the servers of that name in the host's own settings. */
async function launchesOf({ host, project }: HookEvent, server: string): Promise<string[][]> {
  const [{ existingPaths, thisMachine }, { surfaceOf }] = await Promise.all([
    import("../../discover/hosts.ts"),
    import("../../discover/discover.ts"),
  ]);
  const { servers = {}, movedBy } = HOSTS.find((known) => known.id === host) ?? {};
  return Object.keys(servers).flatMap((template) => {
    const place = isProjectPath(template)
      ? path.join(project, template)
      : resolveTemplate(template, thisMachine(), movedBy);
    return (place === undefined ? [] : existingPaths(place))
      .flatMap((file) => surfaceOf({ [template.replace(/^\W*\//, "")]: fs.readFileSync(file, "utf8") }).servers)
      .filter(
        ({ name, path: keys }) =>
          spelled(name.value) === spelled(server) && (keys[0] !== "projects" || keys[1] === project),
      )
      .map(({ argv }) => argv.map((word) => word.value));
  });
}

/**
 * Whether a proxy will judge this server's calls. A name alone proves nothing, so one must be running under that name,
 * and the host's settings must give the name to no other server. The agent can change neither unasked.
 */
export async function isProxied(event: HookEvent, server: string): Promise<boolean> {
  const [project, home] = [realPath(event.project), realPath(os.homedir())];
  // Desktop apps start servers in the home folder or in `/`.
  const serves = (folder: string): boolean => isWithin(folder, project) || isWithin(home, folder);
  if (!liveProxies().some(({ name, folder }) => spelled(name) === spelled(server) && serves(folder))) return false;
  return (await launchesOf(event, server)).every((argv) => behindProxy({ argv }).argv !== argv);
}
