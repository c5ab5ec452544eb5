import path from "node:path";
import { type Command, Option } from "commander";
import { requestFor, run, runExec } from "../../doors/exec/client.ts";
import { configOption, repeated, withExamples } from "../command.ts";

interface ExecFlags {
  readonly host?: readonly string[];
  readonly read?: readonly string[];
  readonly write?: readonly string[];
  readonly config?: string;
  readonly agent?: string;
}

async function exec(argv: readonly string[], flags: ExecFlags): Promise<void> {
  const { host = [], read = [], write = [], config, agent } = flags;
  const absolute = (files: readonly string[]): string[] => files.map((file) => path.resolve(file));
  if (agent === undefined) return runExec({ argv, hosts: host, read: absolute(read), write: absolute(write) }, config);
  // `--agent` comes from a host's launcher. The thin client handles that, except inside the host's own sandbox.
  const { prepareInHostsSandbox } = await import("../../doors/exec/execution.ts");
  const [given = ""] = argv;
  return run(() => prepareInHostsSandbox(requestFor({ agent, given }, config), agent, given));
}

export default function define(command: Command): void {
  withExamples(
    command,
    "toolfence exec -- npm test",
    "toolfence exec --host api.example.com --read ~/data -- node sync.js",
  )
    .description(
      "Judge a command, and run it in the sandbox. It ends with the command's status, or 125 if it did not run.",
    )
    .argument("<command...>", "the program and its arguments")
    .option("--host <host>", "also ask to connect to this host (may be repeated)", repeated)
    .option("--read <path>", "also ask to read this (may be repeated)", repeated)
    .option("--write <path>", "also ask to change this (may be repeated)", repeated)
    .addOption(configOption())
    .addOption(new Option("--agent <host>").hideHelp())
    .passThroughOptions()
    .action(exec);
}
