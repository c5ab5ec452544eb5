import picomatch from "picomatch";
import { holdsCredentials, inKeyFolder } from "../../knowledge/credentials.ts";
import { configuresGuard, runsLater } from "../../knowledge/runs-later.ts";
import { isHarmlessDevice, isPublicSystemFile, temporaryEntryOf } from "../../knowledge/system-files.ts";
import { GIT_CONFIGS, HOME_TOOLCHAINS, PACKAGE_CACHES, TOOL_DOTFILES } from "../../knowledge/toolchains.ts";
import { isWithin } from "../../text/within.ts";
import { type Access, type Fact, type FactOf, isChange } from "../facts.ts";
import { commandLineOf } from "../shell/command.ts";
import { absolute, type FileView, type ShellContext } from "./context.ts";

const STALE_LOCK = /\/\.git\/(?:index|HEAD)\.lock$/;
/** A setting that may hold a token, or a URL with a user in it. */
const SIGNS_IN = /token|passw|secret|auth|cred|(?<!signing)key|:\/\/[^/\s]*@/i;
/** Launchers keep an agent's skills and plugins in hidden folders of their own. */
const SKILL_TEXT = /^~\/\.[^/]+\/(?:[^/]+\/)*skills\/[^/]+\/.*\.md$/;
const MATCH_LIMIT = 2_000;

export const isTemporary = (path: string, { home, project, temporary }: ShellContext): boolean =>
  (temporaryEntryOf(path) !== undefined || [temporary, "/dev/shm"].some((folder) => isWithin(path, folder))) &&
  ![home, project].some((folder) => isWithin(path, folder));

function isRoutineInHome(access: Access, real: string, { files, home }: ShellContext): boolean {
  const template = `~${real.slice(home.length)}`;
  const isIn = (folders: readonly string[]): boolean => folders.some((folder) => isWithin(template, folder));
  if (isChange(access)) return access === "delete" && isIn(PACKAGE_CACHES);
  if ([...TOOL_DOTFILES, ...GIT_CONFIGS].includes(template))
    return !holdsCredentials(real, false) && !SIGNS_IN.test(files.read(real) ?? "key");
  return isIn(HOME_TOOLCHAINS) || isIn(PACKAGE_CACHES) || SKILL_TEXT.test(template);
}

/** Whether it is an access to a plain file under `/tmp`, beside any of the `guarded` folders that lie there. */
export function isRoutineInTemporary(access: Access, real: string, guarded: readonly string[]): boolean {
  const entry = temporaryEntryOf(real);
  if (!entry) return false;
  if (entry.endsWith("/tmp")) return access === "write" || access === "search";
  // Other programs keep their sockets in hidden folders here.
  const isOthers = /\/tmp\/\.|toolfence|\/\*+$/i.test(real) || configuresGuard(real);
  const isSensitive = real.includes("/.") && (holdsCredentials(real, false) || (isChange(access) && runsLater(real)));
  return !isOthers && !isSensitive && !guarded.some((folder) => isWithin(folder, entry));
}

/** Whether an access is so ordinary that the policy need not hear of it, wherever the scope ends. */
export function isRoutine(access: Access, path: string, context: ShellContext): boolean {
  const { files, home, project, state } = context;
  if (isHarmlessDevice(path)) return true;
  const real = files.realPath(path);
  if (isWithin(real, state)) return false;
  // Names alone give little away, except those of keys.
  if (access === "list") return !inKeyFolder(real);
  if (isWithin(real, project) && !isWithin(home, project)) return access === "delete" && STALE_LOCK.test(real);
  if (isWithin(real, home)) return isRoutineInHome(access, real, context);
  return isRoutineInTemporary(access, real, [home, project, state]) || (!isChange(access) && isPublicSystemFile(real));
}

/**
 * Whether git makes a worktree in a new folder beside the project, and named after it: any other name could be one that
 * programs look for, as `bin` is. The sandbox opens the folder around it, so there git must run alone.
 */
export function isNewWorktree(
  { path, command }: FactOf<"file">,
  facts: readonly Fact[],
  context: ShellContext,
): boolean {
  const { files, project, sandboxed } = context;
  if (!command || !commandLineOf(command).startsWith("git worktree add ") || files.kind(path)) return false;
  const real = files.realPath(path);
  const isAlone = facts.every((fact) => fact.command === command && fact.kind !== "run");
  return real.startsWith(project) && /^[-_][\w-]+$/.test(real.slice(project.length)) && (isAlone || !sandboxed);
}

/** The files that a pattern matches now, or `undefined` if there are too many to judge. */
export function matchesOf(pattern: string, files: FileView): string[] | undefined {
  const [root = "", ...segments] = pattern.split("/");
  let found = [root || "/"];
  for (const segment of segments) {
    if (!/[*?[(]/.test(segment)) {
      found = found.map((folder) => absolute(folder, segment));
      continue;
    }
    // Many stars in one pattern make matching slow.
    if (segment.length > 200 || segment.split(/\*+|\(/).length > 6) return undefined;
    const matches = picomatch(segment.replaceAll("[!", "[^"), { nonegate: true, nobrace: true, posix: true });
    found = found.flatMap((folder) =>
      files
        .list(folder)
        .filter((name) => matches(name))
        .map((name) => absolute(folder, name)),
    );
    if (found.length > MATCH_LIMIT) return undefined;
  }
  return found;
}
