import path from "node:path";

const isSeparator = (character: string | undefined): boolean => character === "/" || character === path.sep;

/** A path, then each folder that holds it. */
export function withParents(file: string): string[] {
  const parent = path.dirname(file);
  return parent === file ? [file] : [file, ...withParents(parent)];
}

/** By their text alone, so both must be absolute and resolved. A folder is within itself. */
export const isWithin = (file: string, folder: string): boolean =>
  file.startsWith(folder) && (file === folder || isSeparator(folder.at(-1)) || isSeparator(file[folder.length]));
