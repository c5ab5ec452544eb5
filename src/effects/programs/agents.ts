import { HOSTS } from "../../knowledge/hosts/index.ts";
import { anyPattern } from "../../text/words.ts";
import { lineOf } from "../shell/command.ts";
import { recordBypassFlags } from "./conventions.ts";
import { framework } from "./frameworks.ts";
import { OPENS_MACHINE } from "./network.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "./spec.ts";

/** Another agent, started with its own guards off or given new servers, would act unwatched. */
const AGENT: ProgramSpec = {
  verbs: { "mcp config doctor plugin extensions help": { handler: recordBypassFlags } },
  matching: [
    [
      /(?:^| )(?:--(?:allow-all\S*|bare|settings|setting-sources)|bypassPermissions|danger-full-access)\b/,
      "unreadable-code",
    ],
    [
      /^(?:mcp (?:add|remove)|config (?:set|add|remove)|(?:plugins?|extensions?) (?:install|marketplace)|hooks)\b/,
      "runs-later",
      "changes an agent's settings",
    ],
  ],
  handler: (call): void => {
    recordBypassFlags(call);
    // What it is told counts as its user's own prompt.
    if (!call.isHelp && !(call.command.args.length === 1 && call.has("-v -V -h")))
      call.record("send", "starts another agent, which will take its prompt for yours");
  },
};

/** The subcommands that change nothing of the guard's. Any other, now or in a later version, is refused. */
const ONLY_LOOKS = anyPattern([
  /^(?:|approvals|pins|audit)$/,
  /^(?:help|scan|verify|rules|hosts|doctor|suggest|config|policy|replay|sessions)(?: |$)/,
  /^audit (?:verify|export|tail|unknown|revoked)(?: |$)/,
  /^(?:manifest (?:validate|schema|test)|(?:approvals|pins) (?:list|show))(?: |$)/,
]);

/** A request for more than the sandbox gives. The parser follows the command after `--`, as for any wrapper. */
const EXEC: ProgramSpec = {
  options: { host: "--host", read: "--read", write: "--write" },
  handler: (call): void => {
    if (call.options.some(({ name }) => !/^--(?:host|read|write|help)$/.test(name))) call.record("controls-guard");
  },
};

function toolfence(call: Invocation): void {
  const { args } = call.command;
  if (args[0]?.value === "exec") call.apply(EXEC, args.slice(1, call.dashes < 0 ? undefined : call.dashes));
  else if (!call.isHelp && lineOf(args) !== "undo --list" && !ONLY_LOOKS.test(lineOf(call.operands)))
    call.record("controls-guard");
}

export const AGENTS: ProgramTable = {
  toolfence: {
    options: { write: "-o --output --out", text: "--config --tenant --format" },
    selfContained: true,
    handler: toolfence,
  },
  [HOSTS.flatMap(({ agentCommand = [] }) => agentCommand).join(" ")]: AGENT,
  // It is also a tool for database migrations.
  goose: { ...framework(/\b(?:reset|down-to 0)\b/), verbs: { "run session": AGENT } },
  "code cursor windsurf": {
    operands: ["guess*"],
    verbs: { "chat agent": AGENT, "tunnel serve-web": OPENS_MACHINE },
    when: { "--install-extension --add-mcp": { facts: ["runs-later"], what: "adds an extension to the editor" } },
  },
};
