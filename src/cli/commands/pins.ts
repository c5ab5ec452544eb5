import type { Command } from "commander";
import { localUser } from "../../config/locations.ts";
import { nameFaults } from "../../kernel/registry.ts";
import type { Pins, ServerPins, ToolPin } from "../../ledger/stores/pins.ts";
import { describeChange } from "../../registry/change.ts";
import { commandOf, definitionIn, pinnedServers } from "../../registry/pins.ts";
import { redacted } from "../../registry/redact.ts";
import { Failure } from "../../text/failure.ts";
import { canonical } from "../../text/json.ts";
import { inert } from "../../text/terminal.ts";
import { EXIT, repeated, withExamples } from "../command.ts";
import { type LedgerFlags, ledgerSubcommand, withLedger } from "../ledger-options.ts";
import { confirm, print, requireTerminal } from "../terminal.ts";

type AcceptFlags = LedgerFlags & { readonly digest?: readonly string[] };

const SEE_PINS = "`toolfence pins` lists what there is";

function showServer(server: ServerPins): void {
  const { name, identity, tools } = server;
  const pinned = tools.filter(({ accepted }) => accepted).length;
  print(
    `${inert(name)}: ${pinned} pinned${identity && `, calls itself ${inert(identity, 100)}`}\n  ${inert(commandOf(server).join(" "), 500)}`,
  );
}

/** Before a yes, a person sees the whole definition: a diff is cut short, and could be padded. */
function showPending({ name, accepted, pending }: ToolPin, whole: boolean): void {
  if (!pending) return;
  const definition = definitionIn(pending);
  print(`  withheld: ${inert(name, 256)} (${inert(pending.reason, 600)})`);
  if (accepted) print(`    ${describeChange(definitionIn(accepted), definition)}`);
  if (whole || !accepted) print(`    ${inert(canonical(redacted(definition)), whole ? undefined : 300)}`);
  print(`    digest: ${pending.digest}`);
}

async function serversNamed(pins: Pins, name: string | undefined): Promise<ServerPins[]> {
  const servers = await pinnedServers(pins, name);
  if (servers.length === 0 && name !== undefined)
    throw new Failure(`no server is pinned as ${inert(name, 100)}; ${SEE_PINS}`);
  return servers;
}

async function askAndAccept(pins: Pins, server: ServerPins, waiting: readonly ToolPin[]): Promise<void> {
  showServer(server);
  for (const tool of waiting) showPending(tool, true);
  if (!(await confirm(`Accept ${waiting.length === 1 ? "this tool" : `these ${waiting.length} tools`}?`)))
    return print("Still withheld.");
  for (const { name, pending } of waiting) {
    const accepted = await pins.accept(server.key, name, pending?.digest ?? "", localUser());
    const fault = nameFaults(server.tools.map((tool) => tool.name)).get(name);
    const done = fault ? `pinned, but it stays refused while ${fault.hint}` : "accepted";
    print(`${inert(name, 256)}: ${accepted ? done : "it changed again while you read it, and is still withheld"}`);
    if (!accepted) process.exitCode = EXIT.refused;
  }
}

/** Run again, it finds the digests accepted and succeeds. */
async function acceptReviewed(pins: Pins, name: string, digests: readonly string[]): Promise<void> {
  const tools = (await serversNamed(pins, name)).flatMap(({ key, tools }) => tools.map((tool) => ({ key, ...tool })));
  for (const digest of digests) {
    let done = tools.find(({ accepted }) => accepted?.digest === digest);
    for (const tool of tools.filter(({ pending }) => pending?.digest === digest))
      if (await pins.accept(tool.key, tool.name, digest, localUser())) done = tool;
    print(
      done
        ? `${inert(done.name, 256)}: accepted`
        : `${inert(digest, 100)}: no tool with this digest is waiting; ${SEE_PINS}`,
    );
    if (!done) process.exitCode = EXIT.refused;
  }
}

const list = (name: string | undefined, flags: LedgerFlags): Promise<void> =>
  withLedger(flags, async ({ pins }) => {
    const servers = await serversNamed(pins, name);
    for (const server of servers) {
      showServer(server);
      for (const tool of server.tools) showPending(tool, false);
    }
    if (servers.length === 0)
      print("Nothing is pinned yet. A server is pinned when it first runs behind `toolfence proxy`.");
    if (servers.some(({ tools }) => tools.some(({ pending }) => pending)))
      print("\nTo let a tool through, run `toolfence pins accept SERVER TOOL`.");
  });

const accept = (name: string, names: string[], { digest, ...flags }: AcceptFlags): Promise<void> =>
  withLedger(flags, async ({ pins }, { config }) => {
    if (digest && names.length > 0) throw new Failure("give either tools or --digest, not both");
    // An agent can read a digest and run a command. What it lacks is the password of a gateway's ledger.
    if (!digest || !("url" in config.ledger))
      requireTerminal(digest ? "accepting a tool on this machine's own ledger" : "accepting a tool");
    if (digest) return acceptReviewed(pins, name, digest);
    const isChosen = (tool: ToolPin): boolean =>
      tool.pending !== undefined && (names.length === 0 || names.includes(tool.name));
    const servers = (await serversNamed(pins, name)).filter(({ tools }) => tools.some(isChosen));
    if (servers.length === 0) throw new Failure(`${inert(name, 100)} has no such tool waiting; ${SEE_PINS}`);
    for (const server of servers) await askAndAccept(pins, server, server.tools.filter(isChosen));
  });

const forget = (name: string, flags: LedgerFlags): Promise<void> =>
  withLedger(flags, async ({ pins }) => {
    requireTerminal("forgetting pins");
    for (const server of await serversNamed(pins, name)) {
      showServer(server);
      const sure = await confirm("Forget it, and trust whatever it lists next?");
      if (sure) await pins.forget(server.key, localUser());
      print(sure ? "Forgotten." : "Still pinned.");
    }
  });

export default function define(command: Command): void {
  withExamples(command, "toolfence pins", "toolfence pins accept filesystem read_file");
  ledgerSubcommand(command, "list [server]", "show pinned servers and withheld tools", "list", true).action(list);
  ledgerSubcommand(command, "accept <server> [tools...]", "show withheld tools, and ask to pin them", "accept mail")
    .option("--digest <digest>", "on PostgreSQL, accept this definition without asking (may be repeated)", repeated)
    .action(accept);
  ledgerSubcommand(command, "forget <server>", "pin a server afresh when it next starts", "forget mail").action(forget);
}
