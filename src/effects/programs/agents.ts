import { HOSTS } from "../../knowledge/hosts/index.ts";
import type { Bypass } from "../facts.ts";
import { hasOption } from "../shell/arguments.ts";
import { framework } from "./frameworks.ts";
import { type Invocation, isHelp, type ProgramSpec, type ProgramTable } from "./spec.ts";

/** Between a flag and its value, on a command line or in a list of strings. */
const GAP = `["']?[ =,]{1,3}["']?`;
const BYPASS_FLAGS: readonly (readonly [Bypass["of"], string])[] = [
  [
    "approvals",
    `--(?:allow-)?dangerously-[a-z-]{4,40}|--yolo|--trust-all-tools|--allow-all-tools|--yes-always|--permission-mode${GAP}bypassPermissions|--approval-mode${GAP}yolo|--sandbox${GAP}danger-full-access`,
  ],
  ["isolation", `--ask-for-approval${GAP}never|--privileged|--disable-web-security|--skip-permissions(?:-unsafe)?`],
  ["other", "--no-sandbox|--disable-sandbox|--allow-all|--full-auto"],
];

/** Finds the flags that turn a safeguard off, in any text. */
export const BYPASS_FLAG = new RegExp(
  `(?<![\\w-])(?:${BYPASS_FLAGS.map(([, pattern]) => `(${pattern})`).join("|")})(?![\\w-])`,
  "g",
);

export const bypassedBy = (found: RegExpMatchArray): Bypass["of"] =>
  BYPASS_FLAGS.find((_, index) => found[index + 1])?.[0] ?? "other";

/** For a program that may be an agent, a container or a browser, or may pass its arguments on to one. */
export function recordBypassFlags({ command, recorder }: Invocation): void {
  // A word with a space in it is a prompt or a message.
  const words = command.args.map(({ value }) => value).filter((word) => !/\s/.test(word));
  for (const found of words.join(" ").matchAll(BYPASS_FLAG)) {
    recorder.add({ kind: "bypass", flag: found[0], of: bypassedBy(found) });
  }
}

/** Another agent, started with its own guards off or given new servers, would act unwatched. */
const AGENT: ProgramSpec = {
  verbs: { "mcp config doctor plugin extensions help": { judge: recordBypassFlags } },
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
  judge: (call): void => {
    recordBypassFlags(call);
    // What it is told counts as its user's own prompt.
    if (!isHelp(call) && !(call.command.args.length === 1 && hasOption(call, "-v", "-V", "-h")))
      call.recorder.mark("send");
  },
};

/** The subcommands that change nothing of the guard's. Any other, now or in a later version, is refused. */
const ONLY_LOOKS =
  /^(?:|help\b.*|(?:scan|verify|rules|hosts|doctor|suggest|config|policy|replay|sessions|audit (?:verify|export|tail|unknown|revoked)|manifest (?:validate|schema|test)|(?:approvals|pins) (?:list|show))(?: .*)?|approvals|pins|audit)$/s;

function toolfence(call: Invocation): void {
  const line = call.operands.map((word) => word.value).join(" ");
  const listsSnapshots = call.command.args.map(({ value }) => value).join(" ") === "undo --list";
  if (!isHelp(call) && !listsSnapshots && !ONLY_LOOKS.test(line)) call.recorder.mark("controls-guard");
}

/** A request for more than the sandbox gives. The parser follows the command after `--`, as for any wrapper. */
const EXEC: ProgramSpec = {
  judge: ({ command, apply }): void => {
    const end = command.args.findIndex(({ value }) => value === "--");
    const args = end < 0 ? command.args : command.args.slice(0, end);
    apply({ options: { host: "--host", read: "--read", write: "--write" }, judge: onlyRequests }, { ...command, args });
  },
};

function onlyRequests({ options, recorder }: Invocation): void {
  if (options.some(({ name }) => !/^--(?:host|read|write|help)$/.test(name))) recorder.mark("controls-guard");
}

export const TOOLFENCE: ProgramSpec = {
  options: { write: "-o --output --out", text: "--config --tenant --format" },
  judge: (call): void => {
    const [verb, ...args] = call.command.args;
    if (verb?.value === "exec") call.apply(EXEC, { ...call.command, args });
    else toolfence(call);
  },
};

export const AGENTS: ProgramTable = {
  toolfence: { ...TOOLFENCE, selfContained: true },
  [HOSTS.flatMap(({ agentCommand = [] }) => agentCommand).join(" ")]: AGENT,
  // It is also a tool for database migrations.
  goose: { ...framework(/\b(?:reset|down-to 0)\b/), verbs: { "run session": AGENT } },
  "code cursor windsurf": {
    operands: ["guess*"],
    verbs: { "chat agent": AGENT },
    when: { "--install-extension --add-mcp": { marks: ["runs-later"], what: "adds an extension to the editor" } },
  },
};
