import fs from "node:fs";
import path from "node:path";
import { codeOf, messageOf } from "../../text/failure.ts";
import { LedgerUnavailable } from "./driver.ts";
import { isLocked, RESULT, resultOf } from "./sqlite-engine.ts";

/** With less free space than this, a failed write is put down to a full disk. */
const NEARLY_FULL = 256 * 1024;

const statOf = (file: string): fs.Stats | undefined => fs.statSync(file, { throwIfNoEntry: false });

function isReadOnly(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.W_OK);
    return false;
  } catch (error) {
    return ["EACCES", "EROFS", "EPERM"].includes(codeOf(error) ?? "");
  }
}

/** The three files of a database in write-ahead mode: which ones a connection holds, and what is wrong with them. */
export class SqliteFiles {
  readonly database: string;
  readonly #wal: string;
  readonly #shm: string;
  #opened: { database?: number; wal?: number; shm?: number } = {};

  constructor(database: string) {
    this.database = database;
    this.#wal = `${database}-wal`;
    this.#shm = `${database}-shm`;
  }

  exist(): boolean {
    return fs.existsSync(this.database);
  }

  /** SQLite gives the other two files the mode of the database. */
  createPrivately(): void {
    const file = this.database;
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    const sideFiles = [this.#wal, this.#shm].filter((side) => fs.existsSync(side));
    const found = statOf(file);
    // A process may still hold those of a deleted database, and a new one must not share them.
    if (!found) for (const side of sideFiles) fs.rmSync(side, { force: true });
    // Closing any descriptor of a database drops this process's locks on it, so an existing file is never opened here.
    if (!found) fs.closeSync(fs.openSync(file, "a", 0o600));
    else if (!found.isFile()) throw new LedgerUnavailable(file, "it is not a file");
    else if (found.mode & 0o077) fs.chmodSync(file, found.mode & 0o700);
  }

  noteOpened(): void {
    this.#opened = { database: statOf(this.database)?.ino, wal: statOf(this.#wal)?.ino, shm: statOf(this.#shm)?.ino };
  }

  /** Which of the opened files are no longer at their paths, and the size of the log that is there now. */
  look(): { gone?: "database" | "wal" | "shm" | "wal and shm"; walSize: number } {
    const wal = statOf(this.#wal);
    const walSize = wal?.size ?? 0;
    if (statOf(this.database)?.ino !== this.#opened.database) return { gone: "database", walSize };
    const walGone = wal?.ino !== this.#opened.wal;
    if (statOf(this.#shm)?.ino !== this.#opened.shm) return { gone: walGone ? "wal and shm" : "shm", walSize };
    return { gone: walGone ? "wal" : undefined, walSize };
  }

  /** SQLite would apply the log of a replaced database to the new one, and damage it. */
  removeLeftovers(): void {
    if (statOf(this.#wal)?.ino === this.#opened.wal) fs.rmSync(this.#wal, { force: true });
    if (statOf(this.#shm)?.ino === this.#opened.shm) fs.rmSync(this.#shm, { force: true });
  }

  /** The cause of a failure and the way out. SQLite's own codes often cannot tell a full disk from a read-only one. */
  causeOf(error: unknown): string {
    const result = resultOf(error);
    if (isLocked(error)) return "another process keeps it locked; end that process, or try again";
    if (result === RESULT.corrupt || result === RESULT.foreign)
      return "the file is damaged or is not a ledger; restore it, or move it aside to start a new one";
    let folder = path.dirname(this.database);
    while (!fs.existsSync(folder) && folder !== path.dirname(folder)) folder = path.dirname(folder);
    const readOnly = [folder, this.database, this.#wal, this.#shm].find(isReadOnly);
    if (readOnly) return `${readOnly} is read-only; make it writable, or set TOOLFENCE_HOME to a folder that is`;
    const { bavail, bsize } = fs.statfsSync(folder);
    if (result === RESULT.full || ["ENOSPC", "EDQUOT"].includes(codeOf(error) ?? "") || bavail * bsize < NEARLY_FULL)
      return `the disk is full; free some space on the disk that holds ${folder}`;
    if (result === RESULT.io)
      return "a read or a write failed; check the disk and your quota, and if a -wal file was deleted, restart the agent";
    return messageOf(error);
  }
}
