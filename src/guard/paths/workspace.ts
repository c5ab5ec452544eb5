import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { Config } from "../../config/config.ts";
import { stateFolder, userConfigFile } from "../../config/locations.ts";
import { holdsHome } from "../../config/repository.ts";
import { isRoutineInTemporary } from "../../effects/commands/routine-paths.ts";
import type { Destination, Operation } from "../../kernel/operation.ts";
import { HOME_ONLY_CREDENTIALS, holdsCredentials, isPublicPem } from "../../knowledge/credentials.ts";
import { configuresGuard, runsLater } from "../../knowledge/runs-later.ts";
import type { Flag } from "../../policy/facts.ts";
import { isWithin } from "../../text/within.ts";
import { isFolder } from "./folders.ts";
import { foldersOf, hostRolesOf, type Project } from "./project.ts";
import { candidatePaths, type ResolvedPath, realPath, smallText } from "./resolve.ts";

/** An operation whose paths are absolute and free of links, with what they showed. */
export interface ResolvedOperation extends Operation {
  readonly flags: readonly Flag[];
}

/** Where a server or an agent works. */
export interface WorkingFolders {
  /** The project: the working folder of the default scope. */
  readonly folder: string;
  /** What relative paths start from, if not the project. */
  readonly cwd?: string | undefined;
  /** The server's command line. Folders on it join the default scope. */
  readonly command?: readonly string[] | undefined;
  /** For a coding agent. Its folders take the place of `folder`, and the hosts' own files may be read. */
  readonly project?: Project | undefined;
}

/** Toolfence's own folder, or a host's bundle, which may be CommonJS. An agent that could write there could switch the guard off. */
function ownCode(): string {
  const file = import.meta.url ? fileURLToPath(import.meta.url) : __filename;
  const isOurBuild = fs.existsSync(path.join(path.dirname(file), "toolfence.cjs"));
  return isOurBuild ? path.dirname(file).replace(/(?<=node_modules[\\/]toolfence)[\\/].*/, "") : file;
}

const OWN_CODE = ownCode();

/** Judges paths: where they really lead, whether that is in scope, and whether it is sensitive. */
export class Workspace {
  readonly cwd: string;
  /** The real path of the project, or of the folder that a server works in. */
  readonly folder: string;
  readonly home = realPath(os.homedir());
  /** Folders that may only be read, free of links. */
  readonly readRoots: readonly string[];
  readonly #fixedRoots: readonly string[];
  /** The project, unless the config's `paths` have taken its place in the scope. */
  readonly #scopedProject: Project | undefined;
  readonly project: Project | undefined;
  readonly #served: readonly string[];
  readonly #state = realPath(stateFolder());
  readonly #temporary = realPath(os.tmpdir());
  readonly #guardFiles: readonly string[];

  constructor(config: Config, { folder, cwd = folder, command = [], project }: WorkingFolders) {
    this.cwd = cwd;
    const named = command
      .slice(1)
      .map((argument) => argument.replace(/^--?[\w-]+=/, ""))
      .filter(Boolean);
    this.#served = named
      .flatMap((argument) => candidatePaths(argument, [cwd], this.home)[0]?.real ?? [])
      .filter(isFolder);
    this.folder = realPath(folder);
    this.project = project;
    this.#scopedProject = config.scope.paths ? undefined : project;
    const defaults = [...(holdsHome(this.folder) ? [] : [folder]), ...this.#served, os.tmpdir()];
    this.#fixedRoots = [...(config.scope.paths ?? defaults), ...(config.scope.extra_paths ?? [])].map((root) =>
      realPath(root),
    );
    this.readRoots = (config.scope.read ?? []).map((root) => realPath(root));
    const files = [
      config.file,
      config.managed?.base.file,
      userConfigFile(),
      ...config.policies.map(({ name }) => name),
    ];
    this.#guardFiles = files.flatMap((file) => (file === undefined ? [] : [file, realPath(file)]));
  }

  /** The scope's folders now, free of links. A project gains the worktrees that are made while it is open. */
  get roots(): readonly string[] {
    return [...new Set([...this.#fixedRoots, ...(this.#scopedProject ? foldersOf(this.#scopedProject) : [])])];
  }

  /** The folders that hold the person's work: the project first, then the rest of the scope but for temporary files. */
  get workFolders(): string[] {
    const own = this.project ? foldersOf(this.project) : holdsHome(this.folder) ? [] : [this.folder];
    return [...new Set([...own, ...this.#served, ...this.#fixedRoots.filter((root) => root !== this.#temporary)])];
  }

  /** The guard's state, and the files that say what it allows. */
  get guardPaths(): string[] {
    return [
      ...new Set([this.#state, ...[path.dirname(userConfigFile()), ...this.#guardFiles].map((one) => realPath(one))]),
    ];
  }

  inScope(real: string): boolean {
    // A home folder that lies in the temporary folder, as in some containers, is not thereby scratch space.
    const onlyTemporary = (root: string): boolean =>
      root === this.#temporary && isWithin(this.home, root) && isWithin(real, this.home);
    const holds = (root: string): boolean => isWithin(real, root) && !onlyTemporary(root);
    return this.#fixedRoots.some(holds) || this.roots.some(holds);
  }

  resolve(operation: Operation): ResolvedOperation {
    const flags = new Set<Flag>();
    const destinations = operation.destinations.flatMap((destination): Destination[] => {
      if (destination.kind !== "path") return [destination];
      const candidates = this.#candidatePaths(destination.value);
      return [...new Set(candidates.map(({ real }) => real))].map((value) => {
        const found = candidates.flatMap((candidate) =>
          candidate.real === value ? [...this.#flagsOf(candidate, operation)] : [],
        );
        for (const flag of found) flags.add(flag);
        return { ...destination, value, flags: found };
      });
    });
    return { flags: [...flags], ...operation, destinations };
  }

  /** A server may start a relative path from its working folder or from one that it serves. */
  #candidatePaths(written: string): ResolvedPath[] {
    const candidates = candidatePaths(written, [...this.#served, this.cwd], this.home);
    if (this.#served.length === 0 || this.inScope(realPath(this.cwd))) return candidates;
    // Desktop apps start servers in `/`, which would put every relative path out of scope.
    const served = candidatePaths(written, this.#served, this.home);
    return [...served, ...candidates.filter(({ real }) => written !== "." && fs.existsSync(real))];
  }

  /** Such a file holds the user's tokens even when its folder is in scope. */
  #isHomeSetting(file: string): boolean {
    return HOME_ONLY_CREDENTIALS.some((template) => isWithin(file, path.join(this.home, template.slice(2))));
  }

  *#flagsOf({ named, real }: ResolvedPath, { effects }: Operation): Generator<Flag> {
    const names = named === real ? [real] : [real, named];
    const deletes = effects.includes("delete");
    const changes = deletes || effects.includes("write");
    const inScope = this.inScope(real);
    const { project } = this;
    const roles = project && hostRolesOf(real, project);
    const isHostFile = changes ? roles?.plan : roles?.readable;
    // A coding agent's other tools may use `/tmp` as its shell does.
    const access = deletes ? "delete" : changes ? "write" : "read";
    const isTemporary = project && isRoutineInTemporary(access, real, [this.home, this.folder, this.#state]);
    // The user opened these folders to work in, not to have them removed.
    const removesRoot =
      deletes && project !== undefined && real !== project.root && [project.main, ...project.added].includes(real);
    const mayRead = !changes && this.readRoots.some((root) => isWithin(real, root));
    // The system ends a name at NUL, so what follows one could only mislead the checks here.
    if (!(inScope || isHostFile || isTemporary || mayRead) || removesRoot || real.includes("\0")) yield "outside_scope";
    if (isWithin(real, this.#state) || (deletes && isWithin(this.#state, real))) yield "guard_control";
    // A PEM file's name says less than its content.
    const pem = /\.(?:pem|crt|cer|key)$/i.test(real) ? (smallText(real) ?? "") : "";
    const isSecret =
      roles?.login ||
      pem.includes("PRIVATE KEY-----") ||
      names.some((name) => holdsCredentials(name, inScope && !this.#isHomeSetting(name)));
    // Writing a new `.env` shows nothing; editing or moving one that exists can.
    if (isSecret && (changes ? fs.existsSync(real) : !isPublicPem(pem))) yield "credentials";
    if (!changes) return;
    if (isWithin(real, OWN_CODE)) yield "guard_control";
    if (!isHostFile && (roles?.loaded || names.some(runsLater))) yield "runs_later";
    const holdsGuardFile = (file: string): boolean => names.includes(file) || (deletes && isWithin(file, real));
    // Moving a folder takes what it holds along.
    const carries = (file: string): boolean => isWithin(file, real) && !this.roots.some((root) => isWithin(root, real));
    if (
      names.some(configuresGuard) ||
      this.#guardFiles.some(holdsGuardFile) ||
      [...this.#guardFiles, this.#state, OWN_CODE].some((file) => carries(file) && fs.existsSync(file))
    )
      yield "guard_config";
  }
}
