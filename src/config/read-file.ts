import fs from "node:fs";
import { codeOf, Failure, messageOf } from "../text/failure.ts";

const MAX_BYTES = 4 * 1024 * 1024;

/** A settings or policy file as text, without its byte-order mark. */
export function readTextFile(file: string, maxBytes = MAX_BYTES): string {
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > maxBytes) throw new Error(`it is larger than ${maxBytes} bytes`);
    return new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(file));
  } catch (error) {
    const causes: Readonly<Record<string, string>> = {
      ENOENT: "there is no such file",
      ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8; save it as UTF-8",
    };
    throw new Failure(`cannot read ${file}: ${causes[codeOf(error) ?? ""] ?? messageOf(error)}`);
  }
}
