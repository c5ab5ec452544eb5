import { type Command, Option } from "commander";
import { thisMachine } from "../../config/locations.ts";
import { loadScanSettings } from "../../config/scan-settings.ts";
import { findHosts } from "../../discover/hosts.ts";
import { inert } from "../../text/terminal.ts";
import { withExamples } from "../command.ts";
import { withDisplayOptions } from "../scan-options.ts";
import { print, printJson } from "../terminal.ts";

async function list({ format, config }: { format: string; config?: string }): Promise<void> {
  const hosts = findHosts(thisMachine(), (await loadScanSettings(config)).hosts).map(({ targets, ...host }) => ({
    ...host,
    found: targets.map(({ path }) => path),
  }));
  if (format === "json") return printJson(hosts, 2);
  for (const { name, found } of hosts.filter((host) => host.found.length > 0))
    print([inert(name), ...found.map((path) => `  ${inert(path)}`)].join("\n"));
  const absent = hosts.filter(({ found }) => found.length === 0).map(({ name }) => inert(name));
  if (absent.length > 0) print(`Not found: ${absent.join(", ")}. \`--format json\` lists the paths that were tried.`);
}

export default function define(command: Command): void {
  withExamples(withDisplayOptions(command), "toolfence hosts", "toolfence hosts --format json")
    .description("List the agent hosts on this machine, and the files that `scan --hosts` reads.")
    .addOption(new Option("-f, --format <format>", "the output format").choices(["pretty", "json"]).default("pretty"))
    .option("--config <file>", "read further hosts from this config instead of the working folder's")
    .action(list);
}
