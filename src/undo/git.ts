import os from "node:os";
import path from "node:path";
import { runToEnd } from "../process/run.ts";
import type { Launch } from "../process/start.ts";
import { Failure } from "../text/failure.ts";

/** Where git runs, and with which settings in place of those that it would read. */
export interface GitPlace {
  readonly folder: string;
  readonly config?: Readonly<Record<string, string>>;
  readonly env?: Readonly<Record<string, string>>;
}

const TIME_LIMIT_MS = 5 * 60_000;
/** More than the largest project that is saved. */
const LARGEST_OUTPUT = 2 * 1024 ** 3;

/** A repository's config is the agent's to write, so nothing that it names may run. */
const RUN_NOTHING = { "core.hooksPath": os.devNull, "core.fsmonitor": "false", "core.quotePath": "false" };
const LEAVE_NO_TRACE = { GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", LC_ALL: "C" };

export function gitLaunch({ folder, config, env }: GitPlace, args: readonly string[]): Launch {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  const settings = Object.entries({ ...RUN_NOTHING, ...config });
  const overrides = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    command: "git",
    args: ["-C", folder, ...args],
    // Windows looks for a program in the working folder first.
    cwd: path.parse(folder).root,
    env: {
      ...Object.fromEntries([...inherited, ...overrides]),
      GIT_CONFIG_COUNT: String(settings.length),
      ...LEAVE_NO_TRACE,
      ...env,
    },
  };
}

export const gitFailure = (command: string | undefined, stderr: string): Failure =>
  new Failure(`git ${command} failed: ${stderr.trim().split("\n")[0] || "it gave no reason"}`);

/** Git's standard output. Rejects with a `Failure` if git is missing or fails. */
export async function git(place: GitPlace, args: readonly string[], input?: string): Promise<Buffer> {
  const limits = { signal: AbortSignal.timeout(TIME_LIMIT_MS), maxBytes: LARGEST_OUTPUT };
  const { exit, stdout, stderr } = await runToEnd(gitLaunch(place, args), limits, Buffer.from(input ?? ""));
  if (exit.code !== 0) throw gitFailure(args[0], String(stderr));
  return stdout;
}

/** Git's output as records, which end in NUL if `-z` is among the arguments, and otherwise in a line break. */
export async function gitRecords(place: GitPlace, args: readonly string[], input?: string): Promise<string[]> {
  const output = await git(place, args, input);
  return String(output)
    .split(args.includes("-z") ? "\0" : "\n")
    .filter(Boolean);
}

/** The content of each object, by id. Those that are missing are left out. */
export async function readObjects(place: GitPlace, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const objects = new Map<string, Buffer>();
  if (ids.length === 0) return objects;
  const output = await git(place, ["cat-file", "--batch"], `${[...new Set(ids)].join("\n")}\n`);
  for (let start = 0; start < output.length; ) {
    const end = output.indexOf("\n", start);
    const [id = "", , size] = output.toString("utf8", start, end).split(" ");
    start = end + 1;
    if (size === undefined) continue;
    objects.set(id, output.subarray(start, start + Number(size)));
    start += Number(size) + 1;
  }
  return objects;
}
