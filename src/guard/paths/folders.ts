import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { thisMachine } from "../../config/locations.ts";
import { credentialPaths } from "../../knowledge/credentials.ts";
import { withoutAnchor } from "../../knowledge/paths.ts";
import { HOME_TOOLCHAINS, SYSTEM_PROGRAMS } from "../../knowledge/toolchains.ts";
import { orAbsent } from "../../text/failure.ts";
import { isWithin, withParents } from "../../text/within.ts";
import { candidatePaths, realPath } from "./resolve.ts";

/** Folders in the home folder that hold the data of many programs. */
const SHARED_BY_PROGRAMS = /^(?:\.[^/]+|\.local\/[^/]+|(?:Library|AppData)(?:\/[^/]+)?)$/;

export const isFolder = (file: string): boolean => orAbsent(() => fs.statSync(file).isDirectory()) ?? false;

/** Whether a prompt or an answer can open a path. A folder that holds the home folder or a login cannot be opened. */
export const mayOpen = (file: string, home: string): boolean =>
  !file.includes("\0") &&
  !isWithin(home, file) &&
  !credentialPaths(thisMachine()).some((store) => isWithin(store, file));

/**
 * The real path of one that a prompt names, unless it is the home folder or holds it. A path into the project or a
 * temporary folder opens nothing, since the agent or a repository may have made it a link.
 */
export function namedPath(written: string, project: string): string | undefined {
  const home = realPath(os.homedir());
  const [candidate] = candidatePaths(written, [project], home);
  const isInside = [project, os.tmpdir(), "/tmp", "/var/tmp"].some(
    (folder) => candidate && isWithin(candidate.named, folder) && !isWithin(home, folder),
  );
  return candidate && !isInside && !isWithin(home, candidate.real) ? candidate.real : undefined;
}

/** A top folder of the system, someone's home folder, or one that many programs share. */
function isTooWide(folder: string, home: string): boolean {
  if (isWithin(folder, home))
    return folder === home || SHARED_BY_PROGRAMS.test(path.relative(home, folder).replaceAll(path.sep, "/"));
  const isOtherHome =
    path.dirname(folder) === path.dirname(home) && /^(?:home|users)$/i.test(path.basename(path.dirname(home)));
  // On macOS, `/etc`, `/tmp` and `/var` are links into `/private`.
  return isOtherHome || withParents(folder.replace(/^\/private(?=\/)/, "")).length <= 2 || isWithin(home, folder);
}

/** Whoever can write in such a folder can replace a program that the user runs, outside any sandbox. */
export const holdsPrograms = (folder: string, home: string): boolean =>
  /^s?bin$/.test(path.basename(folder)) ||
  SYSTEM_PROGRAMS.some(
    (system) => isWithin(folder, system) && !isWithin(folder, home) && !isWithin(folder, "/usr/src"),
  ) ||
  HOME_TOOLCHAINS.some((template) => isWithin(folder, path.join(home, withoutAnchor(template))));

/**
 * The folder that a yes to one path covers, if any: the repository that holds it, or the folder that is yet to be made
 * for it, or else its own. A file that lies beside the project never opens the folder above the project.
 */
export function folderAround(file: string, home: string, project: string): string | undefined {
  const isFile = !isFolder(file) && (fs.existsSync(file) || path.extname(file) !== "");
  const folders = withParents(file)
    .slice(isFile ? 1 : 0)
    .filter((folder) => !isTooWide(folder, home) && (folder === file || !isWithin(project, folder)));
  const repository = folders.find((folder) => fs.existsSync(path.join(folder, ".git")));
  // A folder at the top of the home folder sorts work, as "projects" does, so the one inside it is meant.
  const missing = folders.findLast((folder) => !fs.existsSync(folder) && path.dirname(folder) !== home);
  return repository ?? missing ?? folders[0];
}
