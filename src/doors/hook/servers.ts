import fs from "node:fs";
import os from "node:os";
import { pathsOf } from "../../discover/hosts.ts";
import type { Project } from "../../guard/paths/project.ts";
import { machineOf } from "../../guard/paths/project.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { withoutAnchor } from "../../knowledge/paths.ts";
import { behindProxy } from "../../registry/launch.ts";
import type { Server } from "../../surface/surface.ts";
import { isWithin } from "../../text/within.ts";
import { liveProxies } from "../presence.ts";
import type { HookCall } from "./event.ts";
import { splitMcpName } from "./tool-names.ts";

/** Hosts replace what a tool's name may not hold. */
const spelled = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "_");

/** The MCP servers that the host's own settings give it in this project. */
async function serversOf(host: HookedHost, project: Project): Promise<Server[]> {
  const { surfaceOf } = await import("../../discover/discover.ts");
  const own = [project.start, project.root, project.main];
  const servers = Object.keys(host.servers).flatMap((template) =>
    pathsOf(template, host, machineOf(project), project.start).flatMap(
      (file) => surfaceOf({ [withoutAnchor(template)]: fs.readFileSync(file, "utf8") }).servers,
    ),
  );
  const isLocal = ({ path: keys }: Server): boolean => keys[0] === "projects";
  const local = servers.filter((server) => isLocal(server) && own.includes(realPath(String(server.path[1]))));
  // What the user has set for one project overrides every other server of that name.
  const isOverridden = ({ name }: Server): boolean => local.some((one) => one.name.value === name.value);
  return [...local, ...servers.filter((server) => !isLocal(server) && !isOverridden(server))];
}

/** Finds the server in a name such as `server-tool`, which the event alone cannot tell from a built-in tool's. */
export async function withServer(call: HookCall, host: HookedHost, project: Project): Promise<HookCall> {
  const separator = host.hook.tools.mcpSeparator;
  if (!separator || call.kind || call.server !== undefined || !call.tool.includes(separator)) return call;
  const names = (await serversOf(host, project)).map(({ name }) => name.value);
  return { ...call, ...splitMcpName(call.tool, separator, names) };
}

/**
 * Whether a proxy will judge this server's calls. A name alone proves nothing, so one must be running under that name,
 * and the host's settings must give the name to no other server. The agent can change neither unasked.
 */
export async function isProxied(server: string, host: HookedHost, project: Project): Promise<boolean> {
  const home = realPath(os.homedir());
  // Desktop apps start servers in the home folder or in `/`.
  const serves = (folder: string): boolean => isWithin(folder, project.root) || isWithin(home, folder);
  if (!liveProxies().some(({ name, folder }) => spelled(name) === spelled(server) && serves(folder))) return false;
  return (await serversOf(host, project))
    .filter(({ name }) => spelled(name.value) === spelled(server))
    .map(({ argv }) => argv.map((word) => word.value))
    .every((argv) => behindProxy({ argv }).argv !== argv);
}
