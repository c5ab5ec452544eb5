import type { DestinationKind } from "../../kernel/operation.ts";
import { isEnvFile } from "../../knowledge/credentials.ts";
import { isGeneratedFolder } from "../../knowledge/generated.ts";
import { isWithin } from "../../text/within.ts";
import { decodedPathOf } from "../destinations/normal-form.ts";
import type { Access, Behaviour, ConcernKind, Fact, FactOf, FileUse, Location, Request } from "../facts.ts";
import {
  baseName,
  commandLineOf,
  inputFilesOf,
  isKnown,
  type ShellWord,
  type SimpleCommand,
  UNKNOWN,
} from "../shell/command.ts";
import { holdsOnlyTokens, possiblePaths } from "./computed-paths.ts";
import { absolute, isAbsolute, resolved, type ShellContext } from "./context.ts";
import { matchesOf } from "./routine-paths.ts";
import { inToolchain } from "./toolchains.ts";

/** Names by which the table of programs can state a fact that needs no details. */
const NAMED_FACTS = {
  send: { kind: "send" },
  "configured-fetch": { kind: "fetch", configured: true },
  credentials: { kind: "secret", source: "program" },
  "prints-settings": { kind: "secret", source: "settings" },
  "prints-environment": { kind: "secret", source: "environment" },
  "project-code": { kind: "run", code: "project" },
  "container-code": { kind: "run", code: "project", inContainer: true },
  "unreadable-code": { kind: "run", code: "unreadable" },
  "remote-shell": { kind: "run", code: "remote-shell" },
} as const satisfies Record<string, Behaviour>;

export type FactName = ConcernKind | keyof typeof NAMED_FACTS;

/** What is known of a request beside its address. */
export type RequestDetails = Omit<Request, "to" | "host">;

const isNamed = (name: FactName): name is keyof typeof NAMED_FACTS => name in NAMED_FACTS;

const LONGEST_PATH = 4096;
const PATH_LIMIT = 5_000;
const BACKUP = /^(?:\.(?:bak|backup|old|orig)\d*|~)$/;

export const NAMES_PORT = /(?:^|_)PORT(?:_|$)/i;

/** A computed port stays, since it could go on with `@` and another host. One from the user's `$PORT` is a number. */
function withoutPort(authority: string, { from, variables }: ShellWord): string {
  const isNumber = from.length === 0 && variables.every((name) => NAMES_PORT.test(name));
  return authority.replace(/(?<!:):[^:@\]]*$/, (port) => (isNumber || !port.includes(UNKNOWN) ? "" : port));
}

/** Collects the facts of one call, and turns the words of a command into paths and addresses. */
export class FactRecorder {
  readonly facts: Fact[] = [];
  readonly context: ShellContext;
  /** Where the facts that are recorded next stand. */
  location: Location = { start: 0, end: 0 };
  /** Set once the call has given a toolchain another place, which its commands would then print. */
  toolchainMoved = false;
  /** The assignments so far that choose a cloud account or a cluster. */
  readonly accountChoices: string[] = [];
  readonly #writes = new Map<string, FactOf<"file">[]>();
  #pathsSeen = 0;

  constructor(context: ShellContext) {
    this.context = context;
  }

  /** `what` says it for a question, as words that follow "This". */
  add(fact: Behaviour | FactName, what?: string): void {
    const behaviour = typeof fact !== "string" ? fact : isNamed(fact) ? NAMED_FACTS[fact] : { kind: fact };
    this.facts.push({ ...behaviour, ...(what && { what }), ...this.location } as Fact);
  }

  /** A word that names files, as seen from `folder`. */
  file(access: Access, word: ShellWord, folder: string, how?: FileUse): void {
    if (word.value === "" || word.value === "-") return;
    const [, host] = /^\/dev\/(?:tcp|udp)\/([^/]*)/.exec(word.value) ?? [];
    const known = isKnown(word) ? [word.value] : this.#possiblePaths(word, access === "delete");
    // `rm -r build/$X` is not `rm -r build/*` when X holds `..`.
    const guessed = access === "delete" && !isKnown(word) && word.from.length === 0;
    if (host !== undefined) this.#socket({ ...word, value: host });
    else if (!known || guessed) this.path(access, absolute(folder, word.value), how);
    else for (const path of known) this.#pattern(access, absolute(folder, path), word.glob || !isKnown(word), how);
  }

  path(access: Access, path: string, use?: FileUse): void {
    const { command } = this.location;
    // `[ -f .env ] || cp .env.example .env` overwrites nothing.
    const isNew = use === "replace" && command?.missing === resolved("/", path) && isEnvFile(path);
    const how = isNew ? "create" : use;
    const fact = { kind: "file", access, path, how } as const;
    const [folder, name] = path.split(/\/\*\*\/(?=[^/]+$)/);
    if (++this.#pathsSeen > PATH_LIMIT || path.length > LONGEST_PATH) this.add("unknown-target");
    else if (name) this.add({ ...fact, path: `${folder}/${name}`, anyDepth: true });
    else if (how === "replace" && command && (discardsContent(command) || this.#copiesOtherWork(command, path)))
      this.add({ ...fact, discards: true });
    else this.add(fact);
    if (access === "write" && how !== "attributes" && this.#pathsSeen <= PATH_LIMIT)
      this.#writes.set(resolved("/", path), [...this.writesTo(path), { ...fact, ...this.location }]);
  }

  /** Whether it puts in a file's place one of the project's that the session did not prepare, as an edit would be. */
  #copiesOtherWork({ name, args, folder }: SimpleCommand, target: string): boolean {
    const { files, session } = this.context;
    const isOtherWork = (word: ShellWord): boolean => {
      const source = resolved(folder, word.value);
      const isCopied = word === args.at(-2) || baseName(source) === baseName(target);
      // A backup is meant to replace the one before it.
      if (BACKUP.test(target.replace(source, ""))) return false;
      if (!isCopied || !this.isInProject(word, folder) || files.kind(source) !== "file") return false;
      // Putting a build's output in place is a step of the build.
      if (isGeneratedFolder(word.value.replace(/^\.\//, "").split("/")[0] ?? "", true)) return false;
      return (
        this.writesTo(source).length === 0 && !session?.changed(source) && files.read(source) !== files.read(target)
      );
    };
    return /^(?:cp|mv)$/.test(name) && session !== undefined && args.slice(0, -1).some(isOtherWork);
  }

  /** What the call has so far written to a file. */
  writesTo(path: string): readonly FactOf<"file">[] {
    return this.#writes.get(resolved("/", path)) ?? [];
  }

  /** Whether a word plainly names one place in the project. */
  isInProject(word: ShellWord, folder: string): boolean {
    const { files, project, home } = this.context;
    const path = absolute(folder, word.value);
    const plain = !word.glob && !path.includes(UNKNOWN) && path.length <= LONGEST_PATH;
    return plain && !isWithin(home, project) && isWithin(files.realPath(path), project);
  }

  /** The paths that a known word stands for. */
  namesOf(word: ShellWord, folder: string): string[] {
    const path = absolute(folder, word.value);
    return (word.glob && matchesOf(path, this.context.files)) || [path];
  }

  /** A request to a URL. A fetch counts as a send if a piece of the URL is computed, since that can hold data. */
  url(word: ShellWord, details: RequestDetails): void {
    const address = /^[a-z][a-z\d+.-]*:\/\//i.test(word.value) ? word.value : `http://${word.value}`;
    const authority = address.split(/[/?#]/, 3)[2] ?? "";
    const decisive = withoutPort(authority, word);
    // Parsers disagree about where a host with one of these characters ends.
    const unclear = /[\\\s{]/.test(authority) || decisive.includes(UNKNOWN);
    const url = unclear ? null : URL.parse(address.replace(`:${UNKNOWN}`, "").replaceAll(UNKNOWN, "_"));
    const kind = isKnown(word) || holdsOnlyTokens(word) ? details.kind : "send";
    if (url?.protocol === "file:") this.path(details.kind === "send" ? "write" : "read", decodedPathOf(url));
    else if (!url || word.value.includes(`@${UNKNOWN}`)) this.add({ ...details, to: { kind: "url", value: address } });
    else this.add({ ...details, kind, to: { kind: "url", value: url.href }, host: url.hostname });
  }

  /** A connection to `user@host:port`, or any part of that. */
  host(word: ShellWord, details: RequestDetails): void {
    const authority = word.value.replace(/^[\w+]+:\/\//, "").replace(/^[^/]*@|\/.*/gs, "");
    const value = withoutPort(authority, word).toLowerCase();
    this.add({ ...details, to: { kind: "host", value }, host: value.includes(UNKNOWN) ? undefined : value });
  }

  /** A send to a mailbox, a repository or the like, which may be kept at `host`. */
  send(kind: DestinationKind, value: string, host?: string): void {
    this.add({ kind: "send", to: { kind, value }, host, channel: kind === "email" ? "mail" : undefined });
  }

  /** Bash opens a connection for `/dev/tcp/HOST/PORT`. A command that prints nothing only checks the port. */
  #socket(host: ShellWord): void {
    const { command } = this.location;
    const uploads = command && printsNothing(command) ? undefined : "input";
    this.host(host, { kind: "send", channel: "socket", uploads });
  }

  #possiblePaths(word: ShellWord, deletes: boolean): string[] | undefined {
    const installed = this.toolchainMoved ? undefined : inToolchain(word);
    const paths = installed ? [installed] : possiblePaths(word, deletes, this.toolchainMoved);
    // A command that fails prints nothing, and `$(...)/etc` is then a path from the root.
    const bare = word.value.replaceAll(UNKNOWN, "");
    const top = bare.split("/", 2).join("/");
    const mayBeRooted =
      word.value.startsWith(UNKNOWN) && isAbsolute(bare) && (/[*?[]/.test(top) || this.context.files.kind(top));
    return paths && mayBeRooted ? [...paths, bare] : paths;
  }

  #pattern(access: Access, path: string, glob: boolean, how: FileUse | undefined): void {
    this.path(access, path, how);
    if (!glob || path.includes(UNKNOWN) || path.length > LONGEST_PATH || this.#pathsSeen > PATH_LIMIT) return;
    const matches = matchesOf(path.replace(/\/\*\*\/(?=[^/]+$)/, "/"), this.context.files);
    if (!matches && access !== "list") this.add("unknown-target");
    for (const match of matches ?? []) this.path(access, match, how);
  }
}

function printsNothing(command: SimpleCommand): boolean {
  const { name, args, input } = command;
  const sources = [...args, ...inputFilesOf(command)];
  const isEmpty = sources.every(({ value }) => /^(?:|-n|\/dev\/null|\/dev\/(?:tcp|udp)\/.*)$/.test(value));
  return (
    isEmpty && (/^(?:|echo|printf|true|:)$/.test(name) || (name === "cat" && sources.length > 0 && !input?.from.length))
  );
}

/** Whether what a command writes is nothing, or a file as git holds it. */
function discardsContent(command: SimpleCommand): boolean {
  const line = commandLineOf(command);
  return (
    (printsNothing(command) && !command.input?.value) ||
    /^(?:truncate (?:-c )?(?:-s ?|--size[ =])0 |cp (?:-\w+ )?\/dev\/null |git (?:show|cat-file \S+) \S*:)/.test(line)
  );
}
