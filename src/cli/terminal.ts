// Writing output, and asking the person at the terminal.
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { redactSecrets } from "../knowledge/secrets.ts";
import { codeOf, Failure, orAbsent } from "../text/failure.ts";
import { inert, inertJson } from "../text/terminal.ts";
import { EXIT } from "./command.ts";

export const print = (line: string): void => void process.stdout.write(`${line}\n`);

export const printJson = (value: unknown, indent?: number): void =>
  print(inertJson(JSON.stringify(value, null, indent)));

/** Standard output may be carrying MCP, so what is meant for the person goes to standard error. */
export const log = (line: string): void => void process.stderr.write(`toolfence: ${line}\n`);

/** For `--out`. */
export function writeOutput(file: string, text: string, flag = "w"): void {
  // A repository can ship a link aimed at any file of the user's. `/dev/stdout` is a link too.
  if (!path.resolve(file).startsWith("/dev/") && orAbsent(() => fs.lstatSync(file))?.isSymbolicLink())
    throw new Failure(`${file} is a symbolic link, so it was not written; remove it, or name its target`);
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { flag });
  } catch (error) {
    throw new Failure(`cannot write ${file} (${codeOf(error)}); name a file in a folder that you can write to`);
  }
}

/** Text from someone else's file, without secrets or anything that would act on the terminal. */
export const shown = (untrusted: string, limit = 600): string => inert(redactSecrets(untrusted), limit);

const hasTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY;

/** Agents run commands on pipes. Insisting on a terminal keeps a model from answering its own question. */
export function requireTerminal(act: string): void {
  if (hasTerminal()) return;
  throw new Failure(`${act} needs a person at a terminal; run it yourself, not through an agent or a pipe`);
}

/** One typed line, in lower case. `undefined` if the person left with Ctrl-C or Ctrl-D, or on `signal`. */
export async function prompt(question: string, signal?: AbortSignal): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const left = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
  try {
    return (await Promise.race([terminal.question(question, { signal }), left]))?.trim().toLowerCase();
  } catch {
    return undefined;
  } finally {
    terminal.close();
  }
}

export const confirm = async (question: string): Promise<boolean> =>
  ["y", "yes"].includes((await prompt(`${question} [y/N] `)) ?? "");

export interface ConsentFlags {
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

export const withConsentOptions = (command: Command): Command =>
  command.option("-y, --yes", "do not ask").option("--dry-run", "show what would change, and change nothing");

export async function mayProceed({ yes, dryRun }: ConsentFlags): Promise<boolean> {
  print("");
  if (!dryRun && !yes && !hasTerminal())
    throw new Failure("nothing was changed, since there is no terminal to ask on; pass --yes");
  if (!dryRun && (yes || (await confirm("Make these changes?")))) return true;
  print("Nothing was changed.");
  if (!dryRun) process.exitCode = EXIT.refused;
  return false;
}
