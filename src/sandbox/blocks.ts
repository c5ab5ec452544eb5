import path from "node:path";
import { isLoopback } from "../knowledge/endpoints.ts";
import { loginAccess } from "../knowledge/logins.ts";
import { type Machine, resolveTemplate } from "../knowledge/paths.ts";
import { matchesIn } from "../text/search.ts";
import { inert } from "../text/terminal.ts";
import { anyPattern, shellWord } from "../text/words.ts";
import { type Mount, mountOver, realPathOf, showsRealFiles } from "./profile.ts";

/** Something that the sandbox kept a program from doing. */
export interface Block {
  readonly kind: "host" | "read" | "write";
  /** A host, an address or an absolute path. */
  readonly target: string;
  /** Follows "Toolfence's sandbox" in a sentence. */
  readonly reason: string;
}

/** Hears what a confined program does at the sandbox's edge. */
export interface Observer {
  contacted(host: string): void;
  blocked(block: Block): void;
}

/** For the agent: what was blocked, and how to ask for it. */
export const explainBlock = ({ kind, target, reason }: Block): string =>
  inert(
    `Toolfence's sandbox ${reason}; to ask for it, run the command as \`toolfence exec --${kind} ${shellWord(target)} -- COMMAND\`.`,
    1000,
  );

/** How one command's sandbox was made, as far as that explains its errors. */
export interface SandboxView {
  readonly cwd: string;
  readonly machine: Machine;
  readonly mounts: readonly Mount[];
  readonly followsLinks: boolean;
}

// The kernel refuses a file or a direct connection without telling anyone but the program. So what was blocked is read
// from the program's own complaints, and checked against what the sandbox held.

const CANNOT_WRITE = /read-only file system|\bEROFS\b|resource busy|\bEBUSY\b|could not (?:write|lock) config/i;
const CANNOT_OPEN = /no such file|\bENOENT\b|permission denied|\bEACCES\b|not permitted|nonexistent|cannot find/i;
const PATH = /(?<=['"‘`])[^'"’`\s][^'"’`\n]{0,300}(?=['"’`])|(?<=^|\s)[\w.~-]*[/.][^\s:'"’`,;()]{1,300}/g;
const NO_ROUTE =
  /(?:\b(?:EAI_AGAIN|ENOTFOUND|ENETUNREACH) |(?:resolve host(?:name)?:?|translate host name|getaddrinfo for host) "?)([\w.-]{1,253}(?::\d+)?)/g;
/** As curl and `psql` say it. */
const NO_SUCH_PORT = /connect(?:ion)? to (?:server at )?"?([\w.-]{1,253})"?(?: \([\d.]+\),)? port (\d+)/g;
/** How git says that it could not sign, with each kind of key. */
const CANNOT_SIGN = { gpg: /gpg failed to sign/, ssh: /Couldn't load public key/ };
/** How programs say that they lack a login, by the name of that login. */
const NO_LOGIN: Readonly<Record<string, RegExp>> = {
  ssh: anyPattern([
    /Permission denied \(publickey|Host key verification failed/,
    /Could not open a connection to your authentication/,
    CANNOT_SIGN.ssh,
  ]),
  git: /could not read Username for/,
  gh: /gh auth login/,
  gpg: CANNOT_SIGN.gpg,
  docker: /(?:Cannot|failed to) connect to the docker/i,
  aws: /Unable to locate credentials/,
  npm: /code E(?:401|NEEDAUTH)\b/,
};
const LONGEST_LINE = 1000;
const MOST_LINES = 200;

function namesIn(line: string): string[] {
  // A line begins with the name of the program that complains.
  const names = Array.from(matchesIn(line.replace(/^\S+: (?=.*: )/, " "), PATH), ([name]) => name);
  // A linked package lies outside the project.
  return /Cannot find (?:module|package)/.test(line) ? names.flatMap((name) => [name, `node_modules/${name}`]) : names;
}

/** Cargo and uv name the path a few lines above the cause, and Bundler's wrapping can put it on the line below. */
const NEARBY_LINES = [1, -1, -2, -3];

/** Each complaint about a file, as one line. */
function complaintsAmong(lines: readonly string[]): string[] {
  const namesPath = (line: string): boolean => namesIn(line).some((name) => path.isAbsolute(name));
  return lines.flatMap((line, index) => {
    if (!CANNOT_WRITE.test(line)) return CANNOT_OPEN.test(line) ? [line] : [];
    if (namesIn(line).length > 0) return [line];
    const nearby = NEARBY_LINES.map((distance) => lines[index + distance] ?? "").find(namesPath);
    return nearby ? [`${line} ${nearby}`] : [];
  });
}

function blockedPath(line: string, file: string, mounts: readonly Mount[]): Block | undefined {
  const real = realPathOf(file);
  const folder = realPathOf(path.dirname(file));
  const target = real ?? (folder ? path.join(folder, path.basename(file)) : file);
  const over = mountOver(mounts, target);
  if (over?.access === "write" || /^\/(?:proc|dev|sys)\//.test(target) || target === "/") return undefined;
  const isHidden = !showsRealFiles(over);
  if (CANNOT_WRITE.test(line) || (isHidden && folder && /create|write|touch|mkdir/i.test(line)))
    return { kind: "write", target, reason: `blocked a change to ${target}` };
  return real && isHidden ? { kind: "read", target, reason: `blocked reading ${target}` } : undefined;
}

function missingLogins(output: string, { machine, mounts }: SandboxView): Block[] {
  return Object.entries(NO_LOGIN).flatMap(([login, complaint]): Block[] => {
    const target = complaint.test(output) && resolveTemplate(loginAccess(login).paths[0] ?? "", machine);
    if (!target || showsRealFiles(mountOver(mounts, realPathOf(target) ?? target))) return [];
    return [{ kind: "read", target, reason: `kept your ${login} login from this command` }];
  });
}

/** What a command's output shows that the sandbox kept from it. */
export function blocksShownIn(output: string, view: SandboxView): Block[] {
  const { cwd, mounts } = view;
  const lines = output.split("\n").filter((line) => line.length <= LONGEST_LINE);
  const paths = complaintsAmong(lines)
    .slice(-MOST_LINES)
    .flatMap((line) => namesIn(line).flatMap((name) => blockedPath(line, path.resolve(cwd, name), mounts) ?? []));
  const hosts = [NO_ROUTE, NO_SUCH_PORT]
    .flatMap((pattern) => [...matchesIn(lines.join("\n"), pattern)])
    .map(([, host = "", port]) => (port ? `${host}:${port}` : host))
    .filter((host) => host.includes(".") && !isLoopback(host.replace(/:\d+$/, "")))
    .map(
      (target): Block => ({
        kind: "host",
        target,
        reason: `blocked a connection to ${target} that did not use its proxy`,
      }),
    );
  return [...missingLogins(output, view), ...paths, ...hosts];
}

const NEEDS_ROOT = /^sudo: .*(?:no new privileges|must be owned by uid 0)/m;
const NO_ROOT = "Toolfence's sandbox lets no command act as root; ask the user to run this one in their own terminal.";
const SIGN_ALONE =
  "Toolfence's sandbox gives the signing key only to a line on which git alone writes and runs no hook; try git on a line of its own.";
const LINK_REFUSED = /too many levels of symbolic links/i;
const NO_LINKS =
  "Toolfence's sandbox follows no symbolic link on a line that also uses a login or a folder outside the project; run those parts as separate commands.";

/** Advice on the errors that `toolfence exec` cannot ask a way round. */
export function adviceOn(output: string, { followsLinks }: SandboxView): string[] {
  return [
    ...(NEEDS_ROOT.test(output) ? [NO_ROOT] : []),
    ...(Object.values(CANNOT_SIGN).some((complaint) => complaint.test(output)) ? [SIGN_ALONE] : []),
    ...(!followsLinks && LINK_REFUSED.test(output) ? [NO_LINKS] : []),
  ];
}
