import fs from "node:fs";
import path from "node:path";
import { definesSecrets, isEnvFile } from "../../knowledge/credentials.ts";
import { hostsAmong, secretsAmong, type Variable, variablesIn, weakPasswordsAmong } from "../../knowledge/env-file.ts";
import { isGeneratedFolder } from "../../knowledge/generated.ts";
import { matches, type Stamp, stampOf } from "../../undo/stamps.ts";

/** Folders are searched from the top down, so what a vast project leaves out lies deepest. */
const MOST_FOLDERS = 3_000;
const LARGEST_FILE = 1024 * 1024;
const MOST_SECRETS = 1_000;

interface Cached<T> {
  readonly stamp: Stamp;
  readonly value: T;
}

interface FolderEntries {
  readonly folders: readonly string[];
  readonly files: readonly string[];
}

/** What a file or an environment defines. */
export interface Definitions {
  readonly secrets: readonly Variable[];
  readonly weakPasswords: readonly Variable[];
  readonly hosts: readonly string[];
}

export const definitionsOf = (variables: readonly Variable[], inEnvFile: boolean): Definitions => ({
  secrets: secretsAmong(variables, inEnvFile),
  weakPasswords: weakPasswordsAmong(variables),
  hosts: hostsAmong(variables),
});

function list(folder: string): FolderEntries {
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  const paths = (wanted: (entry: fs.Dirent) => boolean): string[] =>
    entries.filter(wanted).map(({ name }) => path.join(folder, name));
  return {
    folders: paths((entry) => entry.isDirectory() && entry.name !== ".git" && !isGeneratedFolder(entry.name, false)),
    files: paths((entry) => !entry.isDirectory() && definesSecrets(entry.name)),
  };
}

/** Follows a link, as whatever loads the file does. A pipe, such as a password manager's, is never opened. */
function definedIn(file: string, status: fs.Stats): Definitions {
  const text = status.isFile() && status.size <= LARGEST_FILE ? fs.readFileSync(file, "utf8") : "";
  return definitionsOf(variablesIn(text), isEnvFile(file));
}

/** Reads a path again only if it has changed. What cannot be read holds nothing that an agent could read. */
function reread<T>(
  known: Map<string, Cached<T>>,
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

/** A value that has left its file stays, since moving a secret does not make it public. */
function withNew(kind: "secrets" | "weakPasswords", sources: readonly Definitions[]): Variable[] {
  const byValue = new Map<string, Variable>();
  for (const variable of sources.flatMap((source) => source[kind]))
    if (!byValue.has(variable[1])) byValue.set(variable[1], variable);
  return [...byValue.values()].slice(0, MOST_SECRETS);
}

/** One project's env files and their like, and what they define. */
export class EnvFiles implements Definitions {
  secrets: readonly Variable[] = [];
  weakPasswords: readonly Variable[] = [];
  hosts: readonly string[] = [];
  paths: readonly string[] = [];
  readonly #root: string;
  readonly #listings = new Map<string, Cached<FolderEntries>>();
  readonly #files = new Map<string, Cached<Definitions>>();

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
    const defined = files.flatMap((file) => reread(this.#files, file, definedIn) ?? []);
    this.paths = files;
    this.secrets = withNew("secrets", [this, ...defined]);
    this.weakPasswords = withNew("weakPasswords", [this, ...defined]);
    this.hosts = defined.flatMap(({ hosts }) => hosts);
  }
}
