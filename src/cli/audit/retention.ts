import type { Command } from "commander";
import type { Config } from "../../config/config.ts";
import { localUser } from "../../config/locations.ts";
import { backlogOf, destinationOf, forwardAll } from "../../ledger/forward.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { Failure } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import { configOption, EXIT, parseTime, subcommand } from "../command.ts";
import { log, print } from "../terminal.ts";
import { type AuditFlags, auditSubcommand, onTenants } from "./options.ts";

type PruneFlags = AuditFlags & { readonly before: number };
type ForwardFlags = AuditFlags & { readonly forget?: string };

async function prune(ledger: Ledger, tenants: readonly string[], flags: PruneFlags, config: Config): Promise<void> {
  const collector = config.settings.audit?.forward;
  const collectors = new Set<string>();
  let total = 0;
  for (const tenant of tenants) {
    const { audit, forwarding } = ledger.tenant(tenant);
    // Pruning a broken part would leave a log that verifies.
    if ((await audit.verify()).faults.length > 0) {
      process.exitCode = EXIT.refused;
      print(`The log of tenant ${inert(tenant)} is broken, and was left as it is; see \`toolfence audit verify\`.`);
      continue;
    }
    if (collector) await forwarding.progress(destinationOf(collector));
    for (const destination of await forwarding.destinations()) collectors.add(destination);
    total += await audit.prune(flags.before, localUser());
  }
  print(`Pruned ${counted(total, "record")}.`);
  for (const destination of collectors) print(`Any that ${inert(destination)} has not acknowledged were kept.`);
}

async function forward(ledger: Ledger, tenants: readonly string[], flags: ForwardFlags, config: Config): Promise<void> {
  if (flags.forget !== undefined) {
    const destination = destinationOf({ endpoint: flags.forget });
    const known = await Promise.all(tenants.map((tenant) => ledger.tenant(tenant).forwarding.forget(destination)));
    if (!known.includes(true))
      throw new Failure(`nothing was forwarded to ${destination}; give the endpoint as the config wrote it`);
    return print(`Pruning no longer waits for ${destination}.`);
  }
  const collector = config.settings.audit?.forward;
  if (!collector) throw new Failure("the config names no collector; set endpoint under [audit.forward]");
  const onProblem = (message: string): void => {
    process.exitCode = EXIT.refused;
    log(message);
  };
  print(`Sent ${counted(await forwardAll(ledger, collector, onProblem), "record")} to ${destinationOf(collector)}.`);
  let left = 0;
  for (const tenant of tenants) left += await backlogOf(ledger.tenant(tenant), collector);
  if (left > 0)
    onProblem(
      `still to send: ${counted(left, "record")}; the collector asked for a pause, or a running guard sends them`,
    );
}

export function defineRetention(audit: Command): void {
  auditSubcommand(audit, "prune", "delete old records, keeping the rest verifiable", "prune --before 90d")
    .requiredOption("--before <time>", "an age such as 90d, or an ISO date", parseTime)
    .action(onTenants(prune));
  subcommand(audit, "forward", "send remaining records to the OTLP collector")
    .addOption(configOption())
    .option("--forget <endpoint>", "instead, stop keeping records for a collector that is gone")
    .action(onTenants(forward));
}
