import path from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { findSecrets } from "../../knowledge/secrets.ts";
import { CAPTURE_FOLDER, type Capturable, capturable, listOffer, saveOffer } from "../../registry/capture.ts";
import { redactedLaunch, redactedVariable } from "../../registry/redact.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { canonical } from "../../text/json.ts";
import { counted } from "../../text/words.ts";
import { EXIT, repeated, withExamples } from "../command.ts";
import { discoverTargets } from "../scan-options.ts";
import { log, print, shown } from "../terminal.ts";

interface CaptureFlags {
  readonly server?: readonly string[];
  readonly name?: string;
  readonly out?: string;
  readonly timeout: number;
  readonly dryRun?: boolean;
}

const LONGEST_TIMEOUT = 3600;
const LONGEST_LINE = 2000;
const warn = (untrusted: string): void => log(shown(untrusted, LONGEST_LINE));

function seconds(written: string): number {
  if (Number(written) > 0 && Number(written) <= LONGEST_TIMEOUT) return Number(written);
  throw new InvalidArgumentError(`Give a number of seconds, up to ${LONGEST_TIMEOUT}.`);
}

async function configured(
  paths: readonly string[],
  chosen: readonly string[] | undefined,
): Promise<{ root: string; servers: Capturable[] }> {
  // What the config keeps from a scan was never reviewed, so it must not be started.
  const { root, surface } = await discoverTargets(paths, { quiet: true, color: false });
  for (const { file, reason } of surface.unread) warn(`${file} was not read: ${reason}`);
  const missing = chosen?.find((wanted) => !surface.servers.some(({ name }) => name.value === wanted));
  if (missing !== undefined)
    throw new Failure(`no config here has a server named ${shown(missing)}; --dry-run lists the servers`);
  const servers = new Map<string, Capturable>();
  for (const entry of surface.servers.filter(({ name, disabled }) => chosen?.includes(name.value) ?? !disabled)) {
    const server = capturable(entry, root);
    const first = servers.get(server.name) ?? server;
    servers.set(server.name, first);
    if (launchOf(first) !== launchOf(server))
      warn(`${entry.node.span.source.path} has another server named ${server.name}; only the first is captured`);
  }
  if (servers.size === 0)
    throw new Failure("no MCP server is configured here; to give one, add --name NAME -- COMMAND");
  return { root, servers: [...servers.values()] };
}

const launchOf = ({ argv, url, env = {} }: Capturable): string =>
  [
    ...Object.entries(env).map(([key, value]) => `${key}=${redactedVariable(key, value)}`),
    ...redactedLaunch(argv ?? [url ?? ""]),
  ].join(" ");

async function capture(server: Capturable, folder: string, timeout: number): Promise<void> {
  const offer = await listOffer(server, timeout);
  const file = path.relative(".", saveOffer(folder, server.name, offer));
  print(`  saved ${counted(offer.tools.length, "tool")} to ${shown(file)}`);
  if (findSecrets(canonical([offer.instructions ?? "", offer.tools])).length > 0)
    warn(`${server.name} put a credential in its tool list: do not commit ${file}`);
}

export default function define(command: Command): void {
  withExamples(
    command,
    "toolfence capture --dry-run",
    "toolfence capture --server github",
    "toolfence capture --name memory -- npx -y @modelcontextprotocol/server-memory",
  )
    .description("Start servers to save their tool lists. This runs their code: scan the configs first.")
    .argument("[paths...]", "configs, or folders that hold them; with --name, the server's command")
    .option("--server <name>", "only this server (may be repeated)", repeated)
    .option("--name <name>", "capture the command after -- under this name, and read no config")
    .option("-o, --out <folder>", `where to save the lists (default: ${CAPTURE_FOLDER})`)
    .option("--timeout <seconds>", "how long each server may take", seconds, 60)
    .option("--dry-run", "show what would be started, and start nothing")
    .action(async (words: string[], { server: chosen, name, out, timeout, dryRun }: CaptureFlags) => {
      if (name !== undefined && words.length === 0) throw new Failure("--name needs the server's command after --");
      const { root, servers } =
        name === undefined
          ? await configured(words, chosen)
          : { root: ".", servers: [{ name, argv: words, folder: process.cwd() }] };
      for (const server of servers) {
        print(`${dryRun ? "would start" : "starting"} ${shown(`${server.name}: ${launchOf(server)}`, LONGEST_LINE)}`);
        if (dryRun) continue;
        await capture(server, out ?? path.join(root, CAPTURE_FOLDER), timeout).catch((error: unknown) => {
          warn(`${server.name} was not captured: ${messageOf(error)}`);
          process.exitCode = EXIT.failure;
        });
      }
    });
}
