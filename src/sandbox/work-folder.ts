import fs from "node:fs";
import path from "node:path";
import { digest } from "../text/digest.ts";
import { orAbsent } from "../text/failure.ts";

/** Holds the files that one process makes for its sandboxes. No sandbox may be able to write it. */
export class WorkFolder {
  /** The package caches that sandboxes have to themselves. These outlast the process. */
  readonly caches: string;
  readonly #folder: string;
  readonly #files = new Map<string, string>();

  constructor(parent: string) {
    this.caches = path.join(parent, "caches");
    fs.mkdirSync(this.caches, { recursive: true, mode: 0o700 });
    for (const name of fs.readdirSync(parent)) {
      const owner = /^run-(\d+)-/.exec(name)?.[1];
      const isLeftOver = owner !== undefined && !orAbsent(() => process.kill(Number(owner), 0));
      if (isLeftOver) fs.rmSync(path.join(parent, name), { recursive: true, force: true });
    }
    this.#folder = fs.mkdtempSync(path.join(parent, `run-${process.pid}-`));
    fs.mkdirSync(this.emptyFolder);
  }

  get emptyFolder(): string {
    return path.join(this.#folder, "empty");
  }

  /** A file with this content. */
  file(content: string): string {
    const known = this.#files.get(content);
    if (known) return known;
    const file = path.join(this.#folder, digest(content).slice(0, 16));
    fs.writeFileSync(file, content, { mode: 0o700 });
    this.#files.set(content, file);
    return file;
  }

  /** A new folder that holds a copy of the file. The caller removes it. */
  folderWithCopy(file: string): string {
    const folder = fs.mkdtempSync(path.join(this.#folder, "copy-"));
    fs.copyFileSync(file, path.join(folder, path.basename(file)));
    return folder;
  }

  remove(): void {
    orAbsent(() => fs.rmSync(this.#folder, { recursive: true }));
  }
}
