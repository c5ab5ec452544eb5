import { type Config, loadConfig } from "../../config/config.ts";
import { GuardCore } from "../../guard/guard.ts";
import { openLedger } from "../../ledger/open.ts";
import { messageOf } from "../../text/failure.ts";
import { type Fault, orFault } from "../change.ts";
import { documentOf, readFile } from "../files.ts";
import { hookedHosts, hostFiles, type Site } from "../host-files.ts";
import { ownFilesOf } from "../own-files.ts";
import type { Door, Installation } from "../wrapper.ts";
import { broken, type Check, gap, ok } from "./check.ts";
import { checkHook } from "./hook-check.ts";
import { probeProxy } from "./probes.ts";
import { checkServers } from "./server-check.ts";

const MEND = "mend it; until then the guard refuses every call";

async function checkLedgerAndPolicies(config: Config): Promise<Check[]> {
  let kind: Check["kind"] = "ledger";
  try {
    const ledger = await openLedger(config.ledger);
    kind = "config";
    await GuardCore.open({ config, ledger }).finally(() => ledger.close());
    return [{ kind: "ledger", ...ok("the ledger opens") }];
  } catch (error) {
    return [{ kind, ...broken(messageOf(error), MEND) }];
  }
}

async function checkConfig({ project }: Site): Promise<Check[]> {
  let config: Config;
  try {
    config = await loadConfig(undefined, project);
  } catch (error) {
    return [{ kind: "config", ...broken(messageOf(error), MEND) }];
  }
  const { file, mode, preset, notices } = config;
  const verdict =
    mode === "enforce"
      ? ok(`the config sets the ${preset} policy, in enforce mode`)
      : gap("observe mode refuses nothing", 'run `toolfence suggest`, then set mode = "enforce"');
  return [
    { kind: "config", file, ...verdict },
    ...notices.map((notice): Check => ({ kind: "config", ...ok(notice) })),
    ...(await checkLedgerAndPolicies(config)),
  ];
}

/** Says what is guarded and what is not. Of the commands in hosts' files it runs only Toolfence's own. */
export async function examine(site: Site, installation: Installation): Promise<Check[]> {
  const checks = await checkConfig(site);
  const faults: Fault[] = [];
  const files = hostFiles(site).flatMap((found) =>
    orFault(found.file, faults, () => ({ found, document: documentOf(readFile(found.file)) })),
  );
  if (files.length + faults.length + hookedHosts(site).length === 0)
    checks.push({ kind: "file", ...gap("no agent host was found", "see `toolfence hosts`, or name one with --host") });

  const hooked = new Set<string>();
  for (const host of hookedHosts(site)) {
    const listed = files.find(({ found }) => found.hook?.host === host);
    // Its file of hooks is among the faults.
    if (host.hook.setup.settings && !listed) continue;
    const diagnosis = await checkHook(host, listed?.document, site, installation);
    if (diagnosis.status === "ok") hooked.add(host.id);
    const file = listed?.found.file ?? ownFilesOf(host, installation, site.machine)[0]?.file;
    checks.push({ kind: "hook", host: host.id, file, ...diagnosis });
  }

  const doors = new Map<string, Door>();
  for (const { found, document } of files.filter(({ found }) => found.listsServers)) {
    const { host, file } = found;
    const verdicts = orFault(file, faults, () => checkServers(document, found, { site, installation, hooked }));
    for (const { door, ...verdict } of verdicts.flat()) {
      checks.push({ kind: "server", host, file, ...verdict });
      if (door) doors.set(`${door.node} ${door.script}`, door);
    }
  }
  for (const door of doors.values()) checks.push({ kind: "proxy", file: door.script, ...(await probeProxy(door)) });
  for (const { file, reason } of faults)
    checks.push({ kind: "file", file, ...broken(reason, "mend the file, then run `toolfence init`") });
  return checks;
}
