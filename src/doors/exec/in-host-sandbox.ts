import { canNest } from "../../sandbox/probe.ts";
import { Sandboxes } from "../../sandbox/sandboxes.ts";
import { Failure } from "../../text/failure.ts";
import { CommandReport, confined, shellLaunch } from "./execution.ts";
import { readLauncherArgument } from "./launcher.ts";
import { type ExecRequest, type Execution, unconfined } from "./protocol.ts";
import { readTicket } from "./tickets.ts";

/**
 * Inside a host's own sandbox there is no daemon to ask and no network to grant. Ours is made within it, so the command
 * gets only what both allow. Where one cannot be made in another, the guard has judged the command as unconfined.
 */
export async function prepareInHostsSandbox(request: ExecRequest, agent: string, given: string): Promise<Execution> {
  const { host, id, line } = readLauncherArgument(agent, given, request.env);
  const ticket = readTicket(id);
  if (!ticket) throw new Failure("its hook did not see it; `toolfence doctor` checks the hook");
  const { command, grant, counted } = ticket;
  const launch = shellLaunch(line ?? command, request, host);
  if (!grant || (!counted && !(await canNest()))) return unconfined(launch);
  const report = new CommandReport(async () => {});
  return confined(new Sandboxes(undefined), { launch, grant, command, host, terminal: request.terminal, report });
}
