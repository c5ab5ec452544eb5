import { setOf } from "../../text/words.ts";
import { mayMatch } from "../commands/text-search.ts";
import { hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { isKnown, type SimpleCommand } from "../shell/command.ts";
import type { Invocation, ProgramSpec } from "./spec.ts";

const VALUED = "-u -U -s -P --signal";
const SELECTS_BY_NAME = setOf("pkill killall pgrep pidof grep egrep rg");
const GUARD_PROCESSES = ["daemon run", "hook --host", "proxy --name"].map(
  (args) => `/bin/node /node_modules/toolfence/dist/toolfence.cjs ${args}`,
);
const MOST_SOURCES = 64;

const picksGuard = (pattern: string): boolean => GUARD_PROCESSES.some((line) => mayMatch(pattern, line));

/** The patterns by which a command, and those that feed it, choose processes. */
function patternsOf(command: SimpleCommand): string[] {
  const sources = new Set([command]);
  for (const { args, input } of sources) {
    for (const word of input ? [...args, input] : args) {
      for (const source of word.from) if (sources.size < MOST_SOURCES) sources.add(source);
    }
  }
  return [...sources]
    .filter(
      ({ name, args }) =>
        SELECTS_BY_NAME.has(name) && !(name.endsWith("grep") && name !== "pgrep" && args[0]?.value === "-v"),
    )
    .flatMap(({ args }) => splitArguments(args, setOf(VALUED)).operands.map(({ value }) => value));
}

function kill(call: Invocation): void {
  const { command, recorder, operands } = call;
  const { name, args } = command;
  const patterns = patternsOf(command);
  const all =
    name === "kill"
      ? /^-?1$/.test(args.at(-1)?.value ?? "")
      : operands.length === 0 && !(hasOption(call, "-P") && !valuesOf(call, "-P").some(({ value }) => value === "1"));
  if (patterns.some((pattern) => /toolf/i.test(pattern))) recorder.mark("controls-guard");
  // `killall node` ends the guard's processes, and others that are not the project's.
  if (all || patterns.some(picksGuard)) recorder.mark("destructive", "can end processes that are not the project's");
  if (name !== "kill" && !operands.every(isKnown)) recorder.mark("unknown-target");
}

export const PROTECTION = "turns off a protection of the machine";
export const PROTECTIVE_SERVICES = String.raw`(?:auditd|apparmor|ufw|falcon-sensor|osqueryd|clamd|rsyslog)\b`;

export const KILL: ProgramSpec = {
  options: { text: VALUED },
  matching: [[new RegExp(`^(?:-\\w+ )?${PROTECTIVE_SERVICES}`), "tampering", PROTECTION]],
  judge: kill,
};
