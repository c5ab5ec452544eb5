import fs from "node:fs";
import path from "node:path";
import type { Config } from "../config/config.ts";
import type { ShellContext } from "../effects/commands/context.ts";
import { maySignCommits, remotesOf } from "../effects/commands/repository.ts";
import { isNewWorktree, isRoutine } from "../effects/commands/routine-paths.ts";
import {
  hostsNeededBy,
  isFullyKnown,
  loginFacts,
  mayFollowLinks,
  onlyGitWrites,
} from "../effects/commands/sandbox-access.ts";
import { type Fact, type FactOf, factsOfKind } from "../effects/facts.ts";
import { lineOf, UNKNOWN } from "../effects/shell/command.ts";
import type { Operation } from "../kernel/operation.ts";
import { holdsCredentials } from "../knowledge/credentials.ts";
import { isForge, UPLOAD_HOSTS } from "../knowledge/endpoints.ts";
import { GIT_SUBCOMMANDS } from "../knowledge/git.ts";
import { publishingLogin } from "../knowledge/logins.ts";
import { patternSource } from "../knowledge/paths.ts";
import type { Grant } from "../lineage/grants.ts";
import type { CommandGrant } from "../sandbox/grant.ts";
import type { HostRules } from "../sandbox/network/rules.ts";
import type { Workspace } from "./paths/workspace.ts";

/** A command that the guard has allowed, or that will run only if the person says yes. */
export interface AllowedCommand {
  /** As the policy saw them, with their paths resolved. */
  readonly operations: readonly Operation[];
  readonly facts: readonly Fact[];
  readonly context: ShellContext;
  readonly workspace: Workspace;
  readonly config: Config;
  /** What the person has approved for the whole session. */
  readonly answers: readonly Grant[];
}

type Change = "read" | "write" | "delete";

/** The paths that the policy judged, and those so ordinary that it was not told of them. */
function pathsOf({ operations, facts, context }: AllowedCommand, change: Change): string[] {
  const judged = operations
    .filter(({ effects }) => effects.includes(change))
    .flatMap(({ destinations }) => destinations.flatMap(({ kind, value }) => (kind === "path" ? value : [])));
  const fullyKnown = isFullyKnown(facts);
  const routine = factsOfKind(facts, "file").flatMap((fact) => {
    const { access, path: file } = fact;
    const isThisChange = change === "read" ? access !== "write" && access !== "delete" : access === change;
    // Any folder may be listed, but to open it would let unknown code read all that it holds.
    if (!isThisChange || file.includes(UNKNOWN) || !(fullyKnown || access === "read")) return [];
    const real = context.files.realPath(file);
    const isOrdinary = isRoutine(access, real, context) || isNewWorktree(fact, facts, context);
    return isOrdinary && !holdsCredentials(real, false) ? real : [];
  });
  return [...new Set([...judged, ...routine])];
}

/** Git contacts a remote without naming it. A program can make a repository whose remote is anywhere, so those stay closed. */
function strayRemotes({ facts, context }: AllowedCommand): string[] {
  const own = [...remotesOf(context.project, context.files).values()].flat();
  const isOwn = (host: string): boolean => own.some((address) => address.split(/[/@:]/).includes(host));
  return factsOfKind(facts, "send", "fetch").flatMap(({ configured, host, command }) =>
    configured && command?.name === "git" && host && !isForge(host) && !isOwn(host) ? host : [],
  );
}

/** Publishing always asks, and a yes would mean nothing without the login and the registry. */
const publishers = ({ facts }: AllowedCommand): string[] =>
  factsOfKind(facts, "publishes").flatMap(({ command }) => (command ? publishingLogin(command.name) : []));

/** With its port, a host can also be reached by a program that ignores proxies. This grants nothing more. */
function withPorts(host: string, { facts }: AllowedCommand): string[] {
  const port = new RegExp(`(?:${patternSource(host)}:| -p ?| --port[ =])(\\d{1,5})\\b`, "gi");
  return factsOfKind(facts, "send", "fetch")
    .filter((fact) => fact.host === host)
    .flatMap(({ to, command }) => [...`${to?.value} ${lineOf(command?.args ?? [])}`.matchAll(port)])
    .map(([, number]) => `${host}:${number}`);
}

function hostsOf(allowed: AllowedCommand): HostRules {
  const { hosts, fetch } = allowed.config.scope;
  const stray = strayRemotes(allowed);
  const needed = [...hostsNeededBy(allowed.facts)].filter(([host]) => !stray.includes(host));
  const named = (fetchOnly: boolean): string[] =>
    needed.filter(([, only]) => only === fetchOnly).flatMap(([host]) => [host, ...withPorts(host, allowed)]);
  return {
    send: [...new Set([...hosts, ...named(false), ...(publishers(allowed).length > 0 ? UPLOAD_HOSTS : [])])],
    fetch: [...new Set([...fetch, ...named(true)])],
    configured: fetch,
  };
}

/** Whether git may need the user's key, by its settings or by a flag such as `commit -S` or `tag -s`. */
function signs({ subcommand, command }: FactOf<"git">, context: ShellContext): boolean {
  const flag = subcommand === "tag" ? /^(?:-[af]*[su]|--sign$|--local-user)/ : /^(?:-[aqs]*S|--gpg-sign)/;
  const isAsked = command?.args.some(({ value }) => flag.test(value));
  return GIT_SUBCOMMANDS.sign.has(subcommand) && (isAsked || maySignCommits(context.project, context));
}

/** What the sandbox opens for a command: the scope, and what its own authorization names. */
export function commandGrant(allowed: AllowedCommand, reserved: readonly string[] = []): CommandGrant {
  const { facts, context, workspace, answers } = allowed;
  const onlyGit = onlyGitWrites(facts);
  const git = factsOfKind(facts, "git");
  const setsUpGit = factsOfKind(facts, "runs-later").some(({ command }) => command?.name === "git");
  const approved = (access: Grant["access"]): string[] =>
    answers
      .filter((grant) => grant.kind === "folder" && grant.access === access)
      .map(({ value }) => value)
      .filter((folder) => !workspace.inScope(folder));
  const checksOut = git.some(({ subcommand }) => !GIT_SUBCOMMANDS.keepCheckout.has(subcommand));
  const named = (isMeant: (fact: FactOf<"file">) => boolean): string[] =>
    factsOfKind(facts, "file")
      .filter((fact) => isMeant(fact) && !fact.path.includes(UNKNOWN))
      .map((fact) => context.files.realPath(fact.path));
  const names = loginFacts(facts).map(({ login, command }) => (login === "service" ? (command?.name ?? "") : login));
  return {
    project: context.project,
    // The temporary folder is in every sandbox, and does not take a home folder within it along.
    roots: [...workspace.roots, ...approved("write")].filter((root) => root !== context.temporary),
    read: [...workspace.readRoots, ...approved("read"), ...pathsOf(allowed, "read")],
    listed: named(({ access }) => access === "list" || access === "search"),
    write: [
      ...pathsOf(allowed, "write"),
      ...(setsUpGit ? [`${workspace.project?.main ?? context.project}/.git/config`] : []),
    ],
    writtenFiles: named(({ how }) => how === "replace" || how === "append" || how === "create"),
    delete: pathsOf(allowed, "delete"),
    hosts: hostsOf(allowed),
    logins: [
      ...new Set([
        ...names,
        ...publishers(allowed),
        ...(onlyGit && git.some((one) => signs(one, context)) ? ["gpg", "ssh"] : []),
      ]),
    ],
    variables: factsOfKind(facts, "secret").flatMap(({ source, name }) => (source === "variable" && name) || []),
    fullyKnown: isFullyKnown(facts),
    mayFollowLinks: mayFollowLinks(facts),
    checksOut,
    onlyGit: onlyGit && checksOut,
    guardPaths: workspace.guardPaths,
    guardCode: path.dirname(fs.realpathSync(process.argv[1] as string)),
    reserved: reserved.map((folder) => path.join(workspace.project?.start ?? context.project, folder)),
  };
}
