import { Command } from "commander";
import { VERSION } from "../text/version.ts";
import { withExamples } from "./command.ts";

/** A file in `commands/`. Its function adds flags, subcommands and an action to its command. */
interface CommandModule {
  readonly default: (command: Command) => void;
}

/** Each command with its summary, under the task that `--help` lists it for. */
const TASKS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "Set up": {
    init: "guard the coding agents on this machine",
    doctor: "say what is guarded and what is not",
    uninstall: "remove what init added",
    hosts: "list the agent hosts on this machine",
  },
  "Work with an agent": {
    sessions: "say what an agent changed, sent and was stopped from doing",
    undo: "put the project back as it was before a call",
    approvals: "answer the guard's questions",
    console: "open sessions and approvals in a browser",
    exec: "judge a command, and run it in the sandbox",
  },
  "Guard MCP servers and your own tools": {
    proxy: "guard an MCP server",
    pins: "review tools that changed after they were pinned",
    serve: "offer a folder of manifests as a guarded MCP server",
    manifest: "validate, try and run .clad.toml tools",
  },
  "Review extensions": {
    scan: "audit what an agent loads, running nothing",
    rules: "list the scanner's rules",
    baseline: "accept today's findings",
    capture: "start servers to save their tool lists",
    lock: "pin what was reviewed",
    verify: "show what changed since the lock",
  },
  "Tune the guard": {
    config: "show the settings in force",
    policy: "check policies and explain decisions",
    suggest: "propose config changes that remove routine questions",
    replay: "put recorded calls through the guard",
    sweep: "measure what each of the guard's checks stops",
  },
  Operate: {
    audit: "read, verify and maintain the audit log",
    keys: "manage signing keys",
    hook: "judge one event from a coding agent; init installs it",
    daemon: "manage the hook's background process",
  },
};

/** The command line's parser. Only the chosen command is loaded: start-up time is part of every call. */
export async function programFor(args: readonly string[]): Promise<Command> {
  const program = new Command("toolfence")
    .description("A security layer between AI agents and their tools. Start with `toolfence init`.")
    .version(VERSION, "-v, --version")
    .enablePositionalOptions()
    .showHelpAfterError("Add --help to see the usage and examples.")
    .exitOverride();
  withExamples(
    program,
    "toolfence init",
    "toolfence sessions last",
    "toolfence scan .",
    "toolfence proxy -- npx -y @modelcontextprotocol/server-filesystem .",
  );
  const chosen = args[0] === "help" ? args[1] : args[0];
  for (const [task, summaries] of Object.entries(TASKS)) {
    program.commandsGroup(`${task}:`);
    for (const [name, summary] of Object.entries(summaries)) {
      const command = program.command(name).description(summary);
      if (name === chosen) ((await import(`./commands/${name}.ts`)) as CommandModule).default(command);
    }
  }
  return program.helpCommand("help [command]", "show a command's flags and examples");
}
