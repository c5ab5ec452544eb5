import path from "node:path";
import { isLoopback } from "../knowledge/endpoints.ts";
import { loginAccess } from "../knowledge/logins.ts";
import { resolveTemplate } from "../knowledge/paths.ts";
import { matchesIn } from "../text/search.ts";
import type { Block } from "./activity.ts";
import { type Mount, mountOver, realPathOf, showsRealFiles } from "./profile.ts";

// The kernel refuses a file or a direct connection without telling anyone but the program. So what was blocked is read
// from the program's own complaints, and checked against what the sandbox held.

const CANNOT_WRITE = /read-only file system|\bEROFS\b|resource busy|\bEBUSY\b|could not (?:write|lock) config/i;
const CANNOT_OPEN = /no such file|\bENOENT\b|permission denied|\bEACCES\b|not permitted|nonexistent|cannot find/i;
const PATH = /(?<=['"‘`])[^'"’`\s][^'"’`\n]{0,300}(?=['"’`])|(?<=^|\s)[\w.~-]*[/.][^\s:'"’`,;()]{1,300}/g;
const NO_ROUTE =
  /(?:\b(?:EAI_AGAIN|ENOTFOUND|ENETUNREACH) |(?:resolve host(?:name)?:?|translate host name|getaddrinfo for host) "?)([\w.-]{1,253}(?::\d+)?)/g;
/** How programs say that they lack a login, by the name of that login. */
const NO_LOGIN: Readonly<Record<string, RegExp>> = {
  ssh: /Permission denied \(publickey|Host key verification failed|Could not open a connection to your authentication/,
  git: /could not read Username for/,
  gh: /gh auth login/,
  gpg: /gpg failed to sign/,
  docker: /(?:Cannot|failed to) connect to the docker/i,
  aws: /Unable to locate credentials/,
  npm: /code E(?:401|NEEDAUTH)\b/,
};
const LONGEST_LINE = 1000;
const MOST_LINES = 200;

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

function missingLogins(output: string, home: string, mounts: readonly Mount[]): Block[] {
  const machine = { home, platform: process.platform, env: {}, systemRoot: "/" };
  return Object.entries(NO_LOGIN).flatMap(([login, complaint]): Block[] => {
    const target = complaint.test(output) && resolveTemplate(loginAccess(login).paths[0] ?? "", machine);
    if (!target || showsRealFiles(mountOver(mounts, realPathOf(target) ?? target))) return [];
    return [{ kind: "read", target, reason: `kept your ${login} login from this command` }];
  });
}

/** What a command's output shows that the sandbox kept from it. */
export function blocksShownIn(output: string, cwd: string, home: string, mounts: readonly Mount[]): Block[] {
  const lines = output.split("\n").filter((line) => line.length <= LONGEST_LINE);
  const paths = lines
    .filter((line) => CANNOT_WRITE.test(line) || CANNOT_OPEN.test(line))
    .slice(-MOST_LINES)
    .flatMap((line) =>
      // A line begins with the name of the program that complains.
      Array.from(matchesIn(line.replace(/^\S+: (?=.*: )/, " "), PATH), ([name]) => path.resolve(cwd, name)).flatMap(
        (file) => blockedPath(line, file, mounts) ?? [],
      ),
    );
  const hosts = Array.from(matchesIn(lines.join("\n"), NO_ROUTE), ([, host = ""]) => host)
    .filter((host) => host.includes(".") && !isLoopback(host.replace(/:\d+$/, "")))
    .map(
      (target): Block => ({
        kind: "host",
        target,
        reason: `blocked a connection to ${target} that did not use its proxy`,
      }),
    );
  return [...missingLogins(output, home, mounts), ...paths, ...hosts];
}
