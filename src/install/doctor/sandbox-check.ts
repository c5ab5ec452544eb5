import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { launcherOf, onlyMasks } from "../../doors/exec/launcher.ts";
import { issueTicket, ticketId, withdrawTicket } from "../../doors/exec/tickets.ts";
import { projectAt } from "../../guard/paths/project.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { canNest, canTurnLinksOff, probeSandbox, tryCanary } from "../../sandbox/probe.ts";
import { shellWord } from "../../text/words.ts";
import { orFault, readableDocuments } from "../change.ts";
import type { Document } from "../edit/document.ts";
import { readFile } from "../files.ts";
import { pathsAt, type SetupTarget } from "../host-files.ts";
import type { Installation } from "../installation.ts";
import { type OwnFile, sandboxFilesOf } from "../own-files.ts";
import { conflictIn, isLauncher, prefixIn } from "../shell-prefix.ts";
import { broken, type Diagnosis, gap, ok, RUN_INIT } from "./check.ts";

const UNCONFINED = "its commands run without the sandbox, so a script can do whatever you can";

/** Hands the canary to the host's own launcher, as the host would. */
async function throughLauncher(host: HookedHost): Promise<string | undefined> {
  const session = randomUUID();
  const prefix = host.hook.sandbox?.prefix;
  let id = "";
  return tryCanary(async ({ grant, argv }) => {
    const command = argv.map(shellWord).join(" ");
    id = ticketId(session, command);
    const ticket = { command, grant, sandboxed: true, session, project: projectAt(grant.project), callId: undefined };
    issueTicket(id, ticket, prefix !== undefined);
    const instance = Object.fromEntries((prefix?.instanceVariables ?? []).map((name) => [name, session]));
    const env = { ...process.env, ...instance };
    return { command: launcherOf(host), args: [prefix ? command : id], cwd: grant.project, env };
  }).finally(() => withdrawTicket(id, false));
}

/** Any of the host's settings files can take the prefix away, a project's too. */
function overridden(host: HookedHost, setup: SetupTarget): Diagnosis | undefined {
  for (const document of readableDocuments(pathsAt(host.settings ?? [], setup, host))) {
    const conflict = conflictIn(document, host);
    if (conflict) return gap(UNCONFINED, `in ${document.path}, ${conflict}`);
  }
  return undefined;
}

export async function checkSandbox(
  host: HookedHost,
  settings: Document | undefined,
  setup: SetupTarget,
  installation: Installation,
): Promise<Diagnosis> {
  const { sandbox } = host.hook;
  if (!sandbox) return gap(UNCONFINED, "this host gives no way to confine them; run the agent in a container");
  const isNamed = settings !== undefined && isLauncher(prefixIn(settings, host), host);
  const isThere = fs.existsSync(launcherOf(host));
  if (isNamed && !isThere) return broken("the sandbox's launcher is missing, so every command fails", RUN_INIT);
  const obstacle = overridden(host, setup);
  if (obstacle) return obstacle;
  const problem = await probeSandbox();
  if (problem) return gap(UNCONFINED, `${problem}; then ${RUN_INIT}`);
  if (!isThere || onlyMasks(host) || (sandbox.prefix && !isNamed)) return gap(UNCONFINED, RUN_INIT);
  const isStale = ({ file, content }: OwnFile): boolean =>
    orFault(file, [], () => readFile(file).content)[0] !== content;
  if (sandboxFilesOf(host, installation, setup.machine).some(isStale))
    return broken("the sandbox was set up by another installation, or its files have changed", RUN_INIT);
  const leak = await throughLauncher(host);
  if (leak) return broken(`the sandbox does not work: ${leak}`, RUN_INIT);
  if (sandbox.hasOwnSandbox && !(await canNest())) {
    const detail = `the sandbox holds, but cannot be made inside ${host.name}'s own, where a script can read your keys`;
    return gap(detail, "turn the host's own sandbox off, so that Toolfence's confines every command");
  }
  if (!(await canTurnLinksOff())) {
    const detail =
      "the sandbox holds, but cannot turn symbolic links off, so a planted one can lead a program to its login, and some lines with a login are refused";
    return gap(detail, "use Linux 5.10 or later, with util-linux 2.38 or later");
  }
  return ok("a canary in the sandbox could not read a key, write outside the project or reach the network");
}
