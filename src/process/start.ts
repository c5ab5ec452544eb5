import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import spawn from "cross-spawn";
import { redactSecrets } from "../knowledge/secrets.ts";
import { codeOf, Failure, messageOf } from "../text/failure.ts";
import { type Descriptors, withDescriptors } from "./descriptors.ts";
import { ProcessTree } from "./tree.ts";

export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd?: string;
  /** The whole environment. Ours is inherited when this is absent. */
  readonly env?: NodeJS.ProcessEnv;
  readonly descriptors?: Descriptors;
}

/** A launch with nothing left to inherit. */
export type FullLaunch = Required<Omit<Launch, "descriptors">>;

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface Child {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly exited: Promise<Exit>;
  /** Closes its input, waits up to `patience` ms for it to leave, then ends it and all that it started. */
  stop(patience?: number): Promise<void>;
}

export const describeExit = ({ code, signal }: Exit): string =>
  signal ? `was ended by ${signal}` : `exited with status ${code}`;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such command (a desktop app has a short PATH: try the full path)",
  EACCES: "it is not executable",
};

const ONE_WORD = "there is no such command; give the program and each argument as separate words";

/** Starts a program, with no shell, in a process group of its own. */
export async function startProcess({ command, args, cwd, env, descriptors }: Launch): Promise<Child> {
  if (command === "") throw new Failure("cannot start an empty command; is a variable unset?");
  const detached = process.platform !== "win32";
  const child = withDescriptors(descriptors, (more) =>
    spawn(command, args, { cwd, env, detached, windowsHide: true, stdio: ["pipe", "pipe", "pipe", ...more] }),
  ) as ChildProcessWithoutNullStreams;
  const exited = new Promise<Exit>((resolve) => child.once("exit", (code, signal) => resolve({ code, signal })));
  try {
    await once(child, "spawn");
  } catch (error) {
    // A whole command line in one word may hold a credential.
    const cause = codeOf(error) === "ENOENT" && /^[\w.-]+ /.test(command) ? ONE_WORD : CAUSES[codeOf(error) ?? ""];
    throw new Failure(redactSecrets(`cannot start ${JSON.stringify(command)}: ${cause ?? messageOf(error)}`));
  }
  // A closed input means that it has gone, which `exited` reports.
  child.stdin.on("error", () => {});
  const tree = new ProcessTree(child.pid as number, exited);
  let stopping: Promise<void> | undefined;
  const stop = (patience = 0): Promise<void> => {
    stopping ??= tree.end(() => child.stdin.end(), patience);
    return stopping;
  };
  return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, exited, stop };
}
