import fs from "node:fs";
import path from "node:path";

const SYSTEM_FOLDER = /^\/(?:usr\/(?:local\/)?)?s?bin$/;

/**
 * Finds a program that the guard runs outside any sandbox. The front of a PATH often leads into a project, where a
 * command can have put its own, so the system's copy wins, and failing that the last.
 */
export function systemCopyOf(name: string): string | undefined {
  const folders = (process.env.PATH ?? "/usr/bin:/bin").split(":").filter(path.isAbsolute);
  return [...folders.filter((folder) => SYSTEM_FOLDER.test(folder)), ...folders.reverse()]
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));
}
