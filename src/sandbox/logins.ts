import fs from "node:fs";
import path from "node:path";
import { isLoopback } from "../knowledge/endpoints.ts";
import { LOGINS, type LoginAccess, loginAccess } from "../knowledge/logins.ts";
import { type Machine, resolveTemplate } from "../knowledge/paths.ts";
import { namesSecret } from "../knowledge/secret-names.ts";
import { findSecrets } from "../knowledge/secrets.ts";
import { orAbsent } from "../text/failure.ts";
import { matchesWildcard } from "../text/search.ts";
import { isWithin } from "../text/within.ts";
import type { CommandGrant } from "./grant.ts";
import { existing, expand, type Mount, realPathOf, statOf } from "./profile.ts";
import type { WorkFolder } from "./work-folder.ts";

const COPIES = "/run/toolfence/login";
const LOGIN_VARIABLES = new Set(Object.values(LOGINS).flatMap(({ pathVariables = [] }) => pathVariables));

/** The files and sockets of a login, including those that its variables name. */
function loginPaths({ paths, pathVariables = [] }: LoginAccess, machine: Machine): string[] {
  const named = pathVariables.flatMap((name) => machine.env[name]?.match(/\/(?!\/)[^:,;*]+/g) ?? []);
  return [...existing(paths, machine), ...named.filter(path.isAbsolute).flatMap(expand)];
}

/** The sockets that the user's variables name, such as the SSH agent's, wherever they were made. */
export const agentSockets = (machine: Machine): string[] =>
  loginPaths({ paths: [], variables: [], pathVariables: [...LOGIN_VARIABLES] }, machine).filter((file) =>
    statOf(file)?.isSocket(),
  );

function loginHosts({ servers }: LoginAccess, machine: Machine): string[] {
  if (!servers) return [];
  const text = existing([servers[0]], machine)
    .map((file) => orAbsent(() => fs.readFileSync(file, "utf8")))
    .join("\n");
  return [...text.matchAll(servers[1])].flatMap(([, address = ""]) => URL.parse(address)?.host ?? []);
}

/** The logins that a grant names, and those whose files it opens whole: asking for `~/.ssh` is asking for the agent too. */
function loginsIn({ logins, read, write }: CommandGrant, machine: Machine): LoginAccess[] {
  const opened = [...read, ...write];
  const isOpened = ({ paths: [first = ""] }: LoginAccess): boolean => {
    const file = resolveTemplate(first, machine) ?? "";
    return opened.includes(realPathOf(file) ?? file);
  };
  return [...logins.map(loginAccess), ...(opened.length > 0 ? Object.values(LOGINS).filter(isOpened) : [])];
}

function isSecret(name: string, value: string): boolean {
  if (name === "TOOLFENCE_LEDGER_URL") return true;
  // Tests need the address of any other database on this machine, which is open to them anyway.
  if (/^\w[\w+]*:\/\//.test(value) && isLoopback(URL.parse(value)?.hostname ?? "")) return false;
  return LOGIN_VARIABLES.has(name) || namesSecret(name) || findSecrets(value).length > 0;
}

/** Settings for git, added to those that the environment already gives it. */
function gitSettings({ logins, onlyGit, fullyKnown }: CommandGrant, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // Git would otherwise go on tidying in the background, and be ended halfway.
  const settings = [["gc.autoDetach", "false"]];
  // A commit can hold a bare repository, whose config would name programs to run with this line's rights.
  if (onlyGit || (fullyKnown && logins.length > 0)) settings.push(["safe.bareRepository", "explicit"]);
  const first = Number(env.GIT_CONFIG_COUNT ?? 0);
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(first + settings.length), ...Object.fromEntries(variables) };
}

/** The user's environment without its secrets, other than those that the command was granted. */
function environmentFor(
  grant: CommandGrant,
  logins: readonly LoginAccess[],
  env: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const patterns = logins.flatMap(({ variables, pathVariables = [] }) => [...variables, ...pathVariables]);
  const isGranted = (name: string): boolean =>
    grant.variables.includes(name) || patterns.some((pattern) => matchesWildcard(pattern.split("*"), name));
  const kept = Object.entries(env).filter(([name, value = ""]) => !isSecret(name, value) || isGranted(name));
  const settings = Object.entries(env).filter(([name]) => /^GIT_CONFIG_VALUE_\d+$/.test(name));
  // Git refuses to start if a setting has lost its value.
  const blanks = Object.fromEntries(settings.map(([name]) => [name, ""]));
  return { ...blanks, ...Object.fromEntries(kept), ...gitSettings(grant, env) };
}

/** What a command gets of the user's logins and environment. */
export interface GrantedLogins {
  readonly env: NodeJS.ProcessEnv;
  readonly hosts: readonly string[];
  readonly paths: readonly string[];
  /** Copies of the files that a program writes anew at each use. */
  readonly copies: readonly Mount[];
  readonly removeCopies: () => void;
}

export function grantedLogins(grant: CommandGrant, machine: Machine, work: WorkFolder | undefined): GrantedLogins {
  const logins = loginsIn(grant, machine);
  const seesHome = [...grant.roots, ...grant.read].some((folder) => isWithin(machine.home, folder));
  const canCopy = work !== undefined && machine.platform === "linux" && !seesHome;
  const rewritten = canCopy ? existing([...new Set(logins.flatMap(({ rewrites = [] }) => rewrites))], machine) : [];
  const folders = rewritten.map((file) => work?.folderWithCopy(file) as string);
  return {
    env: environmentFor(grant, logins, machine.env),
    hosts: logins.flatMap((login) => loginHosts(login, machine)),
    paths: logins.flatMap((login) => loginPaths(login, machine)).filter((file) => !rewritten.includes(file)),
    copies: rewritten.flatMap((file, index): Mount[] => [
      { path: `${COPIES}-${index}`, access: "write", source: folders[index] },
      { path: file, access: "link", source: `${COPIES}-${index}/${path.basename(file)}` },
    ]),
    removeCopies(): void {
      for (const folder of folders) orAbsent(() => fs.rmSync(folder, { recursive: true }));
    },
  };
}
