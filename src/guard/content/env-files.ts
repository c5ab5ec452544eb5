import fs from "node:fs";
import path from "node:path";
import { definesSecrets, isEnvFile } from "../../knowledge/credentials.ts";
import { secretsAmong, type Variable, variablesIn } from "../../knowledge/env-file.ts";
import { isGeneratedFolder } from "../../knowledge/generated.ts";
import { matches, type Stamp, stampOf } from "../../undo/stamps.ts";

/** Folders are searched from the top down, so what a vast project leaves out lies deepest. */
const MOST_FOLDERS = 3_000;
const LARGEST_FILE = 1024 * 1024;
const MOST_SECRETS = 1_000;

interface Read<T> {
  readonly stamp: Stamp;
  readonly value: T;
}

interface Listing {
  readonly folders: readonly string[];
  readonly files: readonly string[];
}

function list(folder: string): Listing {
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  const paths = (wanted: (entry: fs.Dirent) => boolean): string[] =>
    entries.filter(wanted).map(({ name }) => path.join(folder, name));
  return {
    folders: paths((entry) => entry.isDirectory() && entry.name !== ".git" && !isGeneratedFolder(entry.name, false)),
    files: paths((entry) => !entry.isDirectory() && definesSecrets(entry.name)),
  };
}

/** Follows a link, as whatever loads the file does. A pipe, such as a password manager's, is never opened. */
const secretsIn = (file: string, status: fs.Stats): Variable[] =>
  status.isFile() && status.size <= LARGEST_FILE
    ? secretsAmong(variablesIn(fs.readFileSync(file, "utf8")), isEnvFile(file))
    : [];

/** Reads a path again only if it has changed. What cannot be read holds nothing that an agent could read. */
function reread<T>(
  known: Map<string, Read<T>>,
  file: string,
  read: (file: string, status: fs.Stats) => T,
): T | undefined {
  try {
    const status = fs.statSync(file);
    const earlier = known.get(file);
    if (earlier && matches(earlier.stamp, status)) return earlier.value;
    const fresh = { stamp: stampOf(status), value: read(file, status) };
    known.set(file, fresh);
    return fresh.value;
  } catch {
    known.delete(file);
    return undefined;
  }
}

/** One project's env files and their like, and the secrets in them. */
export class EnvFiles {
  /** Names by value. One that has left its file stays, since moving a secret does not make it public. */
  readonly secrets = new Map<string, string>();
  paths: readonly string[] = [];
  readonly #root: string;
  readonly #listings = new Map<string, Read<Listing>>();
  readonly #files = new Map<string, Read<Variable[]>>();

  constructor(root: string) {
    this.#root = root;
  }

  refresh(): void {
    const [folders, files] = [[this.#root], [] as string[]];
    for (const [index, folder] of folders.entries()) {
      if (index === MOST_FOLDERS) break;
      const listing = reread(this.#listings, folder, list);
      for (const inner of listing?.folders ?? []) folders.push(inner);
      for (const file of listing?.files ?? []) files.push(file);
    }
    this.paths = files;
    for (const [name, value] of files.flatMap((file) => reread(this.#files, file, secretsIn) ?? []))
      if (this.secrets.size < MOST_SECRETS && !this.secrets.has(value)) this.secrets.set(value, name);
  }
}
