import { type Command, Option } from "commander";

/** Standard output may be carrying MCP, so what is meant for the person goes to standard error. */
export const log = (line: string): void => void process.stderr.write(`toolfence: ${line}\n`);

/** What a file in `commands/` exports: it adds flags, subcommands and an action to its command. */
export type DefineCommand = (command: Command) => void;

export const EXIT = { fine: 0, refused: 1, failure: 2 } as const;

/** Adds the examples that end a command's `--help`. */
export const withExamples = (command: Command, ...examples: string[]): Command =>
  command.addHelpText(
    "after",
    `\nExample${examples.length > 1 ? "s" : ""}:\n${examples.map((line) => `  ${line}`).join("\n")}`,
  );

export const formatOption = (description = "how to print"): Option =>
  new Option("--format <format>", description).choices(["text", "json"]).default("text");

export const print = (line: string): void => void process.stdout.write(`${line}\n`);

/** For an option that may be given more than once. */
export const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];
