import { HOSTS, loadedBy } from "../../knowledge/hosts/index.ts";
import { isUserPath } from "../../knowledge/paths.ts";
import { type FileFault, orFault } from "../change.ts";
import { readDocument } from "../files.ts";
import { hookedHosts, hostFiles, pathsAt, type SetupTarget } from "../host-files.ts";
import type { Installation } from "../installation.ts";
import { overridesAmong } from "../local-overrides.ts";
import type { OwnCommand } from "../own-command.ts";
import { hookFilesOf } from "../own-files.ts";
import { serversOf } from "../servers.ts";
import { broken, type Check, gap } from "./check.ts";
import { checkGuard } from "./guard-check.ts";
import { checkHook, failsOpen } from "./hook-check.ts";
import { probeProxy } from "./probes.ts";
import { checkSandbox } from "./sandbox-check.ts";
import { checkServers } from "./server-check.ts";

/** Hosts on this machine that have tools of their own, and no hook through which to guard them. */
function unhookedHosts(setup: SetupTarget): Check[] {
  return HOSTS.flatMap((host): Check[] => {
    if (host.hook || host.onlyMcpTools || setup.hosts?.includes(host.id) === false) return [];
    const templates = [...(host.folders ?? []), ...loadedBy(host)].filter(isUserPath);
    const [file] = pathsAt(templates, setup, host);
    const diagnosis = gap(
      "Toolfence has no hook for it, so its own shell, file and web tools are not guarded",
      "keep its own approval prompts on",
    );
    return file === undefined ? [] : [{ kind: "hook", host: host.id, file, ...diagnosis }];
  });
}

/** Says what is guarded and what is not. Of the commands in hosts' files it runs only Toolfence's own. */
export async function examine(setup: SetupTarget, installation: Installation): Promise<Check[]> {
  const faults: FileFault[] = [];
  const files = hostFiles(setup).flatMap((found) =>
    orFault(found.file, faults, () => ({ found, document: readDocument(found.file) })),
  );
  const servers = files.flatMap(({ document }) => serversOf(document).map(({ name }) => name.value));
  const guard = await checkGuard(setup, installation, servers);
  const unhooked = unhookedHosts(setup);
  const checks = [...guard.checks, ...unhooked];
  if (files.length + faults.length + hookedHosts(setup).length + unhooked.length === 0)
    checks.push({ kind: "file", ...gap("no agent host was found", "see `toolfence hosts`, or name one with --host") });

  const hooked = new Set<string>();
  for (const host of hookedHosts(setup)) {
    const listed = files.find(({ found }) => found.hook?.host === host);
    // Its file of hooks could not be read, which is reported below.
    if (host.hook.setup.settings && !listed) continue;
    const diagnosis = await checkHook(host, listed?.document, setup, installation);
    const file = listed?.found.file ?? hookFilesOf(host, installation, setup.machine)[0]?.file;
    const place = { host: host.id, file };
    const weakness = diagnosis.status === "ok" && listed && failsOpen(host, listed.document, installation);
    checks.push({ kind: "hook", ...place, ...(weakness || diagnosis) });
    if (diagnosis.status !== "ok") continue;
    hooked.add(host.id);
    checks.push({ kind: "sandbox", ...place, ...(await checkSandbox(host, listed?.document, setup, installation)) });
  }

  const proxies = new Map<string, OwnCommand>();
  const readable = files.map(({ found }) => found);
  const overrides = await overridesAmong(readable, setup);
  const context = { setup, installation, hooked, overrides, withheld: guard.withheld };
  for (const { found, document } of files.filter(({ found }) => found.listsServers)) {
    const { host, file } = found;
    const diagnoses = orFault(file, faults, () => checkServers(document, found, context));
    for (const { ownCommand, ...diagnosis } of diagnoses.flat()) {
      checks.push({ kind: "server", host, file, ...diagnosis });
      if (ownCommand) proxies.set(`${ownCommand.node} ${ownCommand.script}`, ownCommand);
    }
  }
  for (const ownCommand of proxies.values())
    checks.push({ kind: "proxy", file: ownCommand.script, ...(await probeProxy(ownCommand)) });
  for (const { file, reason } of faults)
    checks.push({ kind: "file", file, ...broken(reason, "correct the file, then run `toolfence init`") });
  return checks;
}
