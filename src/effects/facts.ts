import type { DestinationKind } from "../kernel/operation.ts";
import type { SimpleCommand } from "./shell/command.ts";

/**
 * One thing that a shell command or a script does, and where it says so. The guard's operations, the sandbox's grant
 * and the scanner's findings all derive from these. Any text in a fact may hold `UNKNOWN` for a piece that is known
 * only at run time.
 */
export type Fact = Behaviour & Location;

export type Behaviour =
  | FileAccess
  | Request
  | SecretRead
  | CodeRun
  | PackageUse
  | Discard
  | GitCommand
  | GitTransfer
  | LoginUse
  | Bypass
  | Spawn
  | Concern;

export interface Location {
  /** Offsets into the analysed text. What is nested in a string or another file has those of the command that runs it. */
  readonly start: number;
  readonly end: number;
  /** Absent in languages other than the shell's. */
  readonly command?: SimpleCommand | undefined;
}

/** `list` shows the names in one folder, and `search` those at any depth. */
export type Access = "list" | "search" | "read" | "write" | "delete";

export interface FileAccess {
  readonly kind: "file";
  readonly access: Access;
  /** Absolute once the analysis has placed it. A wildcard gives one fact for the pattern, and one for each match. */
  readonly path: string;
  /** Set when the last segment of `path` is a name that is looked for at any depth, as by `find -name`. */
  readonly anyDepth?: boolean | undefined;
  /** Without it, a read may show all of the file, a write may edit it in place, and a deletion is for good. */
  readonly how?: FileUse | undefined;
  /** Set on a write that empties the file, or puts a committed version or another file in its place, which is no edit of it. */
  readonly discards?: boolean | undefined;
  /** Set on a read if the line may fail after it has printed. Some hosts let no hook mask a failed command's output. */
  readonly mayFailAfter?: boolean | undefined;
}

export type FileUse =
  /** A read that picks lines or fields out. */
  | "select"
  /** An argument of a program that is not in the table, which may or may not read it. */
  | "guess"
  /** A read of a key that the program signs in with. */
  | "sign-in"
  /** A read that shows no value: a count, a checksum, the names in an env file. */
  | "no-values"
  /** Writes that do not read the file. `create` leaves an existing one alone. */
  | "replace"
  | "append"
  | "create"
  /** A write that changes only modes, owners or times, or makes a folder. */
  | "attributes"
  /** A deletion that keeps the content under another name. */
  | "move";

/** A connection, to this machine too. `fetch` carries no data of the caller's choosing. */
export interface Request {
  readonly kind: "send" | "fetch";
  /** Absent when the program's own settings decide where it goes. */
  readonly to?: { readonly kind: DestinationKind; readonly value: string } | undefined;
  /** In lower case, when it can be told. */
  readonly host?: string | undefined;
  /** Absent for a service's own client, and for an address that an unknown program is merely given. */
  readonly channel?: "http" | "socket" | "dns" | "ssh" | "mail" | undefined;
  /** Set when it goes where the user's own settings say: to the usual registry, or to a remote of the repository. */
  readonly configured?: boolean | undefined;
  readonly method?: string | undefined;
  /** The data that it is given as text. */
  readonly body?: string | undefined;
  readonly uploads?: "file" | "input" | undefined;
  /** Whether it presents a login, so that the data goes to the user's own account. */
  readonly signedIn?: boolean | undefined;
  /** The reads and observations that flow into it through pipes, variables and files, and the encodings on the way. */
  readonly carries?: readonly Fact[] | undefined;
  /** Those of them that it presents only as its login. Set for requests that code makes. */
  readonly signsInWith?: readonly Fact[] | undefined;
  /** Whether it hands over computed data and never looks at the answer, as a beacon does. */
  readonly ignoresReply?: boolean | undefined;
  /** Whether its address is decoded at run time. */
  readonly disguised?: boolean | undefined;
  /** With no `to`: what it does, as words that follow "This". */
  readonly what?: string | undefined;
  /** For a service's own client with no `to`: the words that settle what it changes, if doing so again is routine. */
  readonly repeats?: string | undefined;
}

/** Credentials that are read other than by naming their file. */
export interface SecretRead {
  readonly kind: "secret";
  /**
   * `program`: a tool handles or prints a login. `settings`: it prints its settings with the secrets filled in.
   * `search`: a search of a folder matches a line of an env file.
   */
  readonly source: "environment" | "variable" | "keychain" | "keychain-entry" | "program" | "settings" | "search";
  /** What it does, as words that follow "This", where `source` does not say enough. */
  readonly what?: string | undefined;
  /** The variable, or the file that was searched. */
  readonly name?: string | undefined;
}

export interface CodeRun {
  readonly kind: "run";
  /**
   * `project` is any program or script of which the table cannot say all that it does. `unreadable` is computed at run
   * time or does not parse. `remote-shell` hands a shell to another machine.
   */
  readonly code: "project" | "unreadable" | "downloaded" | "decoded" | "remote-shell";
  /** The request, the decoding or the file that the code came from. */
  readonly source?: Fact | undefined;
  /** Whether the running program evaluates it itself, as `eval` does, and starts no other. */
  readonly evaluated?: boolean | undefined;
  /** Whether it runs in a container, where it has none of the line's logins and no sandbox of ours. */
  readonly inContainer?: boolean | undefined;
  readonly fedBy?: Feed | undefined;
}

/** What code puts into a text that it runs: `input` from a user or a client, or other `data` that is not its own. */
export type Feed = "input" | "data";

export type Registry = "npm" | "pypi" | "image";

/** A package that is fetched and run in one step, as by `npx`, `uvx` or `docker run`. */
export interface PackageUse {
  readonly kind: "package";
  readonly registry: Registry;
  /** As written, with any version. */
  readonly spec: string;
  /** The registry that the command names instead of the usual one. */
  readonly index?: string | undefined;
  /** Whether a copy that is already installed would run instead. */
  readonly prefersLocal?: boolean | undefined;
}

/** Work that git throws away. Whether that is a loss depends on the repository's state, which the guard looks at. */
export interface Discard {
  readonly kind: "discard";
  /** `changes` are uncommitted edits of tracked files. A `worktree` goes with all three kinds of file in it. */
  readonly what: "changes" | "untracked" | "ignored" | "stash" | "branch" | "commits" | "worktree";
  /** Where git runs. */
  readonly folder: string;
  /** Pathspecs relative to `folder`, or the names of stashes, branches or worktrees; none means all. For `commits`, where the branch is reset to. */
  readonly targets: readonly string[];
  /** For `commits`, unless it is the current branch. */
  readonly branch?: string | undefined;
}

export interface GitCommand {
  readonly kind: "git";
  /** Where it runs, after any `-C`. */
  readonly folder: string;
  readonly subcommand: string;
}

/** What git stages or pushes, in which the guard looks for known secrets. */
export interface GitTransfer {
  readonly kind: "git-stage" | "git-push";
  readonly folder: string;
  /** Pathspecs, of which none means all; or revisions, `--all` and `--tags`, of which none means `HEAD`. */
  readonly targets: readonly string[];
  /** The remote's name or address, if the command gives one. */
  readonly remote?: string | undefined;
  /** Whether ignored files are staged too. */
  readonly force?: boolean | undefined;
}

export type Login =
  "ssh" | "git" | "gh" | "glab" | "docker" | "aws" | "gcloud" | "azure" | "kubernetes" | "npm" | "service";

/** A login of the user's that the program needs. `service` is the program's own, as for `vercel` or `fly`. */
export interface LoginUse {
  readonly kind: "login";
  readonly login: Login;
  /** Where its service is. A leading `*.` stands for any subdomain. */
  readonly hosts?: readonly string[] | undefined;
  /** Whether the command often works without it, as a fetch from a public repository does. */
  readonly optional?: boolean | undefined;
}

/** A flag that turns off an agent's approvals, a container's or browser's isolation, or a lesser safeguard. */
export interface Bypass {
  readonly kind: "bypass";
  readonly flag: string;
  readonly of: "approvals" | "isolation" | "other";
}

/** A command line that code in another language starts. The facts of the line itself come after it. */
export interface Spawn {
  readonly kind: "spawn";
  readonly line: string;
  /** False when the program is given its arguments one by one. */
  readonly viaShell: boolean;
  readonly fedBy?: Feed | undefined;
}

export type ConcernKind =
  /** Destroys something other than a file: a disk, a remote branch, a cloud resource, other people's processes. */
  | "destructive"
  | "wipes-database"
  /** Publishes a package, an image or a release. */
  | "publishes"
  /** Changes who may do what. */
  | "admin"
  /** Turns off one of the machine's protections, wipes its records, or leaves a back door or a miner. */
  | "tampering"
  /** Has the machine run something on a schedule or at login. */
  | "scheduled-job"
  /** Changes a setting, other than by path, that makes a program run code later. */
  | "runs-later"
  /** Installs or runs a package that is neither at hand nor from the usual registry. */
  | "unknown-package"
  | "unknown-target"
  /** Approves, re-pins, stops or removes the guard. */
  | "controls-guard"
  /** These are harmless in themselves. They let text be followed from where it comes in to where it is obeyed. */
  | "obeys-input"
  | "downloads"
  | "decodes"
  | "encodes"
  /** Where a value in code is from: a user or a client, a caller that the code does not show, a folder's listing. */
  | "input"
  | "argument"
  | "listed"
  /** Learns something of the user or the machine, which `what` names. */
  | "observes"
  | "unpacks";

export interface Concern {
  readonly kind: ConcernKind;
  /** What it does, as words that follow "This": "deletes a cloud resource". */
  readonly what?: string | undefined;
  /** For an unknown package that a yes can cover for the session: its name, as words that follow "running". */
  readonly repeats?: string | undefined;
  /** For an encoding that data carries with it: whether a secret went into it. */
  readonly hidesSecret?: boolean | undefined;
}

type OfKind<Kind, Each> = Each extends { readonly kind: infer Own } ? (Kind extends Own ? Each : never) : never;

export type FactOf<Kind extends Fact["kind"]> = OfKind<Kind, Behaviour> & Location;

export const factsOfKind = <Kind extends Fact["kind"]>(facts: readonly Fact[], ...kinds: Kind[]): FactOf<Kind>[] =>
  facts.filter((fact) => (kinds as string[]).includes(fact.kind)) as FactOf<Kind>[];

export const isChange = (access: Access): access is "write" | "delete" => access === "write" || access === "delete";
