import { setOf } from "../../text/words.ts";
import { mayMatch } from "../commands/text-search.ts";
import { splitArguments } from "../shell/arguments.ts";
import { isKnown, type SimpleCommand, valuesOf } from "../shell/command.ts";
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
    for (const { from } of input ? [...args, input] : args)
      for (const source of from) if (sources.size < MOST_SOURCES) sources.add(source);
  }
  const leavesOut = ({ name, args }: SimpleCommand): boolean => /^e?grep$/.test(name) && args[0]?.value === "-v";
  return [...sources]
    .filter((source) => SELECTS_BY_NAME.has(source.name) && !leavesOut(source))
    .flatMap(({ args }) => valuesOf(splitArguments(args, VALUED).operands));
}

function kill(call: Invocation): void {
  const { command, operands } = call;
  const { name, args } = command;
  const patterns = patternsOf(command);
  const all =
    name === "kill"
      ? /^-?1$/.test(args.at(-1)?.value ?? "")
      : operands.length === 0 && !(call.has("-P") && !call.values("-P").includes("1"));
  if (patterns.some((pattern) => /toolf/i.test(pattern))) call.record("controls-guard");
  // `killall node` ends the guard's processes, and others that are not the project's.
  if (all || patterns.some(picksGuard)) call.record("destructive", "can end processes that are not the project's");
  if (name !== "kill" && !operands.every(isKnown)) call.record("unknown-target");
}

export const PROTECTION = "turns off a protection of the machine";
export const PROTECTIVE_SERVICES = String.raw`(?:auditd|apparmor|ufw|falcon-sensor|osqueryd|clamd|rsyslog)\b`;

export const KILL: ProgramSpec = {
  options: { text: VALUED },
  matching: [[new RegExp(`^(?:-\\w+ )?${PROTECTIVE_SERVICES}`), "tampering", PROTECTION]],
  handler: kill,
};
