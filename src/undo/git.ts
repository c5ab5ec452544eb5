import os from "node:os";
import path from "node:path";
import { systemCopyOf } from "../process/environment.ts";
import { runPlainly } from "../process/run.ts";
import type { Launch } from "../process/start.ts";
import { codeOf, Failure, messageOf } from "../text/failure.ts";

/** Where git runs, and with which settings in place of those that it would read. */
export interface GitPlace {
  readonly folder: string;
  readonly config?: Readonly<Record<string, string>>;
  readonly env?: Readonly<Record<string, string>>;
}

/** A repository's config is the agent's to write, so nothing that it names may run. */
const RUN_NOTHING = { "core.hooksPath": os.devNull, "core.fsmonitor": "false", "core.quotePath": "false" };
const LEAVE_NO_TRACE = { GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", LC_ALL: "C" };
/** A push sends the real commits, whatever the repository says to show in their place. */
const REAL_HISTORY = { GIT_NO_REPLACE_OBJECTS: "1", GIT_GRAFT_FILE: "" };

function gitLaunch({ folder, config, env }: GitPlace, args: readonly string[]): Launch {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  const settings = Object.entries({ ...RUN_NOTHING, ...config });
  const overrides = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    command: systemCopyOf("git") ?? "git",
    args: ["-C", folder, ...args],
    // Windows looks for a program in the working folder first.
    cwd: path.parse(folder).root,
    env: {
      ...Object.fromEntries([...inherited, ...overrides]),
      GIT_CONFIG_COUNT: String(settings.length),
      ...LEAVE_NO_TRACE,
      ...REAL_HISTORY,
      ...env,
    },
  };
}

/** Git's standard output. Rejects with a `Failure` if git is missing or fails. */
export async function git(
  place: GitPlace,
  args: readonly string[],
  input: Iterable<string | Buffer> = [],
): Promise<Buffer> {
  const { succeeded, stdout, stderr } = await runPlainly(gitLaunch(place, args), input).catch((error: unknown) => {
    throw new Failure(codeOf(error) === "ENOENT" ? "git is not installed, or not on the PATH" : messageOf(error));
  });
  if (!succeeded) throw new Failure(`git ${args[0]} failed: ${stderr.trim().split("\n")[0] || "it gave no reason"}`);
  return stdout;
}

/** Git's output as records, which end in NUL if `-z` is among the arguments, and otherwise in a line break. */
export async function gitRecords(
  place: GitPlace,
  args: readonly string[],
  input: readonly string[] = [],
): Promise<string[]> {
  const output = await git(place, args, [asLines(input)]);
  return String(output)
    .split(args.includes("-z") ? "\0" : "\n")
    .filter(Boolean);
}

export const asLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

/** The content of each object, by id. Those that are missing are left out. */
export async function readObjects(place: GitPlace, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const objects = new Map<string, Buffer>();
  if (ids.length === 0) return objects;
  const output = await git(place, ["cat-file", "--batch"], [asLines([...new Set(ids)])]);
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

/** For a question that git refuses where the answer is "none", as outside a repository. */
export const gitRecordsOrNone: typeof gitRecords = (...command): Promise<string[]> =>
  gitRecords(...command).catch(() => []);
