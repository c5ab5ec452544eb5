import { Command } from "commander";
import { VERSION } from "../text/version.ts";
import { type DefineCommand, withExamples } from "./command.ts";

const SUMMARIES: Readonly<Record<string, string>> = {
  init: "protect the coding agents on this machine",
  doctor: "say what is guarded and what is not",
  uninstall: "undo init",
  proxy: "guard an MCP server",
  serve: "offer a folder of manifests as a guarded MCP server",
  hook: "judge one event from a coding agent",
  exec: "judge a command, and run it in the sandbox",
  daemon: "manage the hook's resident process",
  approvals: "answer the guard's questions",
  pins: "review tools that changed after they were pinned",
  sessions: "say what an agent did",
  undo: "put the project back as it was before a call",
  audit: "read and verify the record of calls",
  console: "open sessions and approvals in a browser",
  scan: "audit what an agent loads, running nothing",
  baseline: "accept today's findings",
  lock: "pin what was reviewed",
  verify: "show what changed since the lock",
  capture: "start servers to save their tool lists",
  hosts: "list the agent hosts on this machine",
  rules: "list the scanner's rules",
  policy: "check policies and explain decisions",
  config: "show the settings in force",
  replay: "put recorded calls through the guard",
  suggest: "propose config changes that remove routine questions",
  manifest: "validate, try and run .clad.toml tools",
  sweep: "measure what each fence stops",
  keys: "manage signing keys",
};

/** The command line's parser. Only the chosen command is loaded: start-up time is part of every call. */
export async function programFor(args: readonly string[]): Promise<Command> {
  const program = new Command("toolfence")
    .description("A security layer between AI agents and their tools.")
    .version(VERSION, "-v, --version")
    .enablePositionalOptions()
    .showHelpAfterError("Add --help to see the usage and examples.")
    .exitOverride();
  withExamples(
    program,
    "toolfence init",
    "toolfence scan .",
    "toolfence proxy -- npx -y @modelcontextprotocol/server-filesystem .",
  );
  const chosen = args[0] === "help" ? args[1] : args[0];
  for (const [name, summary] of Object.entries(SUMMARIES)) {
    const command = program.command(name).description(summary);
    if (name === chosen) ((await import(`./commands/${name}.ts`)) as { default: DefineCommand }).default(command);
  }
  return program;
}
