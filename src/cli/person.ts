import { createInterface } from "node:readline/promises";
import { Failure } from "../text/failure.ts";

/** Agents run commands on pipes. Insisting on a terminal keeps a model from answering its own question. */
export function requireTerminal(act: string): void {
  if (process.stdin.isTTY && process.stdout.isTTY) return;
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
