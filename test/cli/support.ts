import type { Command } from "commander";
import { parse } from "unbash";
import { programFor } from "../../src/cli/program.ts";

export const family = (command: Command): Command[] => [command, ...command.commands.flatMap(family)];

export const isListed = (command: Command) =>
  command.parent.createHelp().visibleCommands(command.parent).includes(command);

/** The arguments of each `toolfence` command in a line of shell. */
export function invocationsIn(line: string): string[][] {
  const found = [];
  const visit = (node) => {
    if (node.type === "Command" && node.name?.value === "toolfence")
      found.push(node.suffix.filter((word) => word.type !== "Redirect").map((word) => word.value));
    for (const child of [...(node.commands ?? []), ...(node.command ? [node.command] : [])]) visit(child);
  };
  visit(parse(line));
  return found;
}

/** Parses with the real definitions and runs no action. Gives the name of the command reached, or throws its error. */
export async function parsed(args: string[]) {
  const program = await programFor(args);
  for (const command of family(program)) command.configureOutput({ writeOut() {}, writeErr() {} });
  // It comes before every action at every level, so none can start.
  program.hook("preAction", (_, command) => Promise.reject({ reached: titleOf(command) }));
  return program.parseAsync(args, { from: "user" }).then(
    () => "",
    (stopped): string | Promise<never> => stopped.reached ?? (stopped.exitCode === 0 ? "" : Promise.reject(stopped)),
  );
}

export const titleOf = (command: Command): string =>
  command.parent ? `${titleOf(command.parent)} ${command.name()}`.trim() : "";
