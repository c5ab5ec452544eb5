// What every command is built from: exit statuses, examples, and the parsers of common options.
import { type Command, InvalidArgumentError, Option } from "commander";
import { Failure } from "../text/failure.ts";

export const EXIT = { fine: 0, refused: 1, failure: 2 } as const;

/** Adds the examples that end a command's `--help`. */
export const withExamples = (command: Command, ...examples: string[]): Command =>
  command.addHelpText(
    "after",
    `\nExample${examples.length > 1 ? "s" : ""}:\n${examples.map((line) => `  ${line}`).join("\n")}`,
  );

/** `example` starts with the subcommand's name, and is needed only where that is not enough. */
export function subcommand(
  parent: Command,
  usage: string,
  summary: string,
  example = usage,
  isDefault = false,
): Command {
  const command = parent.command(usage, { isDefault }).description(summary);
  // Otherwise a mistyped subcommand is reported as one argument too many for the default one.
  if (isDefault)
    command.allowExcessArguments().hook("preAction", ({ args, registeredArguments }) => {
      if (args.length > registeredArguments.length) parent.error(`error: unknown command '${args[0]}'`);
    });
  return withExamples(command, `toolfence ${parent.name()} ${example}`);
}

export interface ConfigFlags {
  readonly config?: string;
}

export const configOption = (): Option => new Option("--config <file>", "the config to use (default: your own)");

export interface FormatFlags {
  readonly format: "text" | "json";
}

export const formatOption = (description = "the output format"): Option =>
  new Option("--format <format>", description).choices(["text", "json"]).default("text");

/** For an option that may be given more than once. */
export const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export const wholeNumber =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };

/** The value of an `--arg`. */
export function nameAndValue(pair: string): [name: string, value: string] {
  const [name = "", ...value] = pair.split("=");
  if (value.length === 0) throw new Failure("--arg takes NAME=VALUE");
  return [name, value.join("=")];
}

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 } as const;
const AGE = /^(?<amount>\d{1,5})(?<unit>[smhdw])$/;
const ISO_TIME = /^(?<day>\d{4}-\d\d-\d\d)(?:T(?<time>\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?<zone>Z|[+-]\d\d:\d\d)?)?$/;

/** An age, or an ISO date or time, which is in UTC unless it names its zone. */
export function parseTime(text: string): number {
  const { amount, unit } = AGE.exec(text)?.groups ?? {};
  if (unit) return Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const { day, time = "00:00", zone = "Z" } = ISO_TIME.exec(text)?.groups ?? {};
  const parsed = Date.parse(`${day}T${time}${zone}`);
  // `Date.parse` takes 30 February for a day in March.
  if (day && !Number.isNaN(parsed) && new Date(day).toISOString().startsWith(day)) return parsed;
  throw new InvalidArgumentError("Give an age such as 90m, 12h or 30d, or a date such as 2027-01-31.");
}
