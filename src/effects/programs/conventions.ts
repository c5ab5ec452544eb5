// Programs differ, but they name some subcommands and flags alike. These rules hold also for one that is not listed.

import { anyPattern } from "../../text/words.ts";
import type { Bypass } from "../facts.ts";
import { valuesOf } from "../shell/command.ts";
import { isInterpreter } from "../shell/interpreters.ts";
import type { Invocation, PatternRule, ProgramSpec } from "./spec.ts";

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
export function recordBypassFlags(call: Invocation): void {
  // A word with a space in it is a prompt or a message.
  const words = valuesOf(call.command.args).filter((word) => !/\s/.test(word));
  for (const found of words.join(" ").matchAll(BYPASS_FLAG))
    call.record({ kind: "bypass", flag: found[0], of: bypassedBy(found) });
}

/** For a download that fills files whose names cannot be told, as a clone does. */
export function recordDownload(call: Invocation): void {
  call.record("downloads");
  call.record("unpacks");
}

export const printsSettings = (pattern: RegExp): PatternRule => [pattern, "prints-settings"];

const PRINTS_SECRET: PatternRule = [
  anyPattern(
    [
      /^(?:auth (?:print-)?token|export-key)\b/,
      /^(?:secret|credential|token)s?[ :](?:get|show|print|reveal|access)\b/,
      /^config (?:get )?\S*(?:token|password|secret)\b/,
      /(?:^| )--(?:show|print|reveal)-(?:secret|token|password)s?\b/,
    ],
    "i",
  ),
  "credentials",
];

/** Such as `db reset`, `prisma:drop` or `reset-db`, within the first three words. */
const WIPING_TASK = anyPattern([
  /(?:db|database|schema|prisma|supabase|migrate|migration)[ :](?:drop|reset|wipe|fresh|nuke)/,
  /(?:drop|reset|wipe)[:-]db|sql-drop/,
]);
export const WIPES_DATABASE: PatternRule = [
  new RegExp(`^(?:[\\w:./-]+ ){0,2}(?:[\\w-]+:)?(?:${WIPING_TASK.source})(?: |$)`),
  "wipes-database",
];

export const DELETES_RESOURCE: PatternRule = [
  /^(?:[a-z-]+ )?(?:app|project|db|database|cluster|server|instance|bucket|volume|backup|stack)s?[ :](?:delete|destroy|terminate)(?: |$)(?!-h$|--help$)/,
  "destructive",
  "deletes a hosted resource",
];

const PUBLISHES: PatternRule = [
  /^(?:(?:pub|package) )?(?:publish(?:Signed)?|gh-deploy|trunk push)(?: |$)(?!.{0,500}--(?:dry-run|help)(?: -|$))/,
  "publishes",
];

const INSTALLED: ProgramSpec = { matching: [DELETES_RESOURCE, PUBLISHES] };

/** The entry of any program that has none. Arguments that look like paths or URLs are taken for such. */
export const UNLISTED: ProgramSpec = {
  operands: ["guess*"],
  options: { "no-values": "--env-file" },
  matching: [
    PRINTS_SECRET,
    WIPES_DATABASE,
    [/\bstratum\d?\+\w+:\/\/|--donate-level\b/, "tampering", "mines cryptocurrency"],
  ],
  handler: (call): void => {
    recordBypassFlags(call);
    // The project's own program, which is being tried out, may give these words any meaning.
    const { name, program } = call.command;
    if (!program.value.includes("/") && !isInterpreter(name)) call.apply(INSTALLED);
  },
};
