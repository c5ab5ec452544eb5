import { Failure } from "../text/failure.ts";
import { type FileContent, writeFile } from "./files.ts";

/** What is to happen to one file. Its lines are for a person, and hold untrusted text. */
export interface FileChange {
  readonly before: FileContent;
  /** `undefined` if there is to be no file. */
  readonly after: string | undefined;
  readonly done: readonly string[];
  /** What is left as it is, and why. */
  readonly left: readonly string[];
}

export interface FileFault {
  readonly file: string;
  readonly reason: string;
}

export const changesFile = ({ before, after }: FileChange): boolean => after !== before.content;

/** A fault in one file does not hold up the others. */
export function orFault<T>(file: string, faults: FileFault[], work: () => T): T[] {
  try {
    return [work()];
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    faults.push({ file, reason: error.message });
    return [];
  }
}

export function writeChanges(changes: readonly FileChange[]): FileFault[] {
  const faults: FileFault[] = [];
  for (const { before, after } of changes.filter(changesFile))
    orFault(before.file, faults, () => writeFile(before, after));
  return faults;
}
