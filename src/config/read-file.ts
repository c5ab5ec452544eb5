import fs from "node:fs";
import { codeOf, Failure, messageOf } from "../text/failure.ts";

const MAX_BYTES = 4 * 1024 * 1024;

/** Unlike `existsSync`, true of a broken link, so that such a config gives an error and is not silently skipped. */
export function isPresent(file: string): boolean {
  try {
    return fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}

/** Known not to be there. A folder that we may not look into is not the same as an empty one. */
export function isMissing(file: string): boolean {
  try {
    return fs.lstatSync(file, { throwIfNoEntry: false }) === undefined;
  } catch (error) {
    return codeOf(error) === "ENOTDIR";
  }
}

/** A settings or policy file as text, without its byte-order mark. */
export function readTextFile(file: string, maxBytes = MAX_BYTES): string {
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > maxBytes) throw new Error(`it is larger than ${maxBytes} bytes`);
    return new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(file));
  } catch (error) {
    const causes: Readonly<Record<string, string>> = {
      ENOENT: isPresent(file) ? "it is a link to a file that does not exist" : "there is no such file",
      ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8; save it as UTF-8",
    };
    throw new Failure(`cannot read ${file}: ${causes[codeOf(error) ?? ""] ?? messageOf(error)}`);
  }
}
