import { Failure } from "../text/failure.ts";
import type { Document } from "./edit/document.ts";
import { type FileContent, readDocument, writeFile } from "./files.ts";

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

export const noChange = (before: FileContent, ...left: string[]): FileChange => ({
  before,
  after: before.content,
  done: [],
  left,
});

export const changesFile = ({ before, after }: FileChange): boolean => after !== before.content;

/** The result of `work`, or the `Failure` that it throws. */
export const attempt = <T>(work: () => T): T | Failure => {
  try {
    return work();
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
};

/** The result of `work` in a list, or none if it fails: a fault in one file is noted, and does not hold up the others. */
export function orFault<T>(file: string, faults: FileFault[], work: () => T): T[] {
  const result = attempt(work);
  if (!(result instanceof Failure)) return [result];
  faults.push({ file, reason: result.message });
  return [];
}

/** Those of the files that can be read and parsed. */
export const readableDocuments = (files: readonly string[]): Document[] =>
  files.flatMap((file) => orFault(file, [], () => readDocument(file)));

export function writeChanges(changes: readonly FileChange[]): FileFault[] {
  const faults: FileFault[] = [];
  for (const { before, after } of changes.filter(changesFile))
    orFault(before.file, faults, () => writeFile(before, after));
  return faults;
}
