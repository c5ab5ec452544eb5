import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { realPath } from "../guard/paths/resolve.ts";
import { codeOf, Failure, messageOf } from "../text/failure.ts";
import { isWithin } from "../text/within.ts";
import { Document } from "./edit/document.ts";

const LARGEST_MB = 64;
const BYTE_ORDER_MARK = "\uFEFF";

/** A file as it was read. */
export interface FileContent {
  readonly file: string;
  /** With any byte-order mark. `undefined` if there is no such file. */
  readonly content: string | undefined;
}

export function readFile(file: string): FileContent {
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile()) throw new Failure("it is not a regular file");
    if (stats.size > LARGEST_MB * 2 ** 20) throw new Failure(`it is larger than ${LARGEST_MB} MB`);
    return { file, content: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(fs.readFileSync(file)) };
  } catch (error) {
    if (codeOf(error) === "ENOENT") return { file, content: undefined };
    if (error instanceof Failure) throw error;
    const isEncoding = codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA";
    throw new Failure(isEncoding ? "it is not saved as UTF-8" : `it cannot be read (${codeOf(error)})`);
  }
}

export const documentOf = ({ file, content = "" }: FileContent): Document =>
  new Document(file, content.startsWith(BYTE_ORDER_MARK) ? content.slice(1) : content);

export const readDocument = (file: string): Document => documentOf(readFile(file));

/** A document's text, with the byte-order mark of the file that it came from. */
export const contentOf = ({ text }: Document, { content }: FileContent): string =>
  content?.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK + text : text;

/** A rename would replace even a file that its owner has made read-only. */
export function isWritable({ file, content }: FileContent): boolean {
  try {
    fs.accessSync(file, fs.constants.W_OK);
    return (fs.statSync(file).mode & 0o222) !== 0;
  } catch {
    return content === undefined;
  }
}

/** The outermost folder that writing this file would create. */
export function firstMissingFolder(file: string): string | undefined {
  const folder = path.dirname(file);
  return fs.existsSync(folder) ? undefined : (firstMissingFolder(folder) ?? folder);
}

/** Removes a file's folders, up to `outermost`, as far as they are empty. */
export function removeEmptyFolders(file: string, outermost: string): void {
  for (let folder = path.dirname(file); isWithin(folder, outermost); folder = path.dirname(folder)) {
    if (!fs.existsSync(folder)) continue;
    if (fs.readdirSync(folder).length > 0) return;
    fs.rmdirSync(folder);
  }
}

function replace(real: string, content: string, requireUnchanged: () => void): void {
  const stats = fs.statSync(real, { throwIfNoEntry: false });
  if (stats && stats.nlink > 1) {
    // A rename would break its hard links.
    requireUnchanged();
    fs.writeFileSync(real, content, { flush: true });
    return;
  }
  const draft = path.join(path.dirname(real), `.toolfence-${randomUUID()}`);
  try {
    fs.mkdirSync(path.dirname(real), { recursive: true });
    fs.writeFileSync(draft, content, { mode: content.startsWith("#!") ? 0o700 : 0o600, flag: "wx", flush: true });
    const own = fs.statSync(draft);
    if (stats && (stats.uid !== own.uid || stats.gid !== own.gid)) fs.chownSync(draft, stats.uid, stats.gid);
    if (stats) fs.chmodSync(draft, stats.mode);
    requireUnchanged();
    fs.renameSync(draft, real);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Replaces or deletes a file, unless it has changed since it was read. Its mode, owner and links stay. */
export function writeFile(before: FileContent, content: string | undefined): void {
  const requireUnchanged = (): void => {
    if (readFile(before.file).content !== before.content)
      throw new Failure("something else has just changed it; run the command again");
  };
  try {
    if (content === undefined) {
      requireUnchanged();
      fs.rmSync(realPath(before.file), { force: true });
    } else replace(realPath(before.file), content, requireUnchanged);
  } catch (error) {
    throw error instanceof Failure ? error : new Failure(`it cannot be written (${codeOf(error) ?? messageOf(error)})`);
  }
}
