// What a command line needs from a sandbox. It may be granted once the line's operations are allowed.
import { isLoopback } from "../../knowledge/endpoints.ts";
import { GIT_SUBCOMMANDS } from "../../knowledge/git.ts";
import { isWithin } from "../../text/within.ts";
import { type Fact, type FactOf, factsOfKind, isChange, type Login } from "../facts.ts";
import { isKnown, type SimpleCommand, UNKNOWN } from "../shell/command.ts";

/** Whether a `cp` or `mv` into a folder writes only the names that it lists. `d/.`, a wildcard or `-T` can bring any. */
const copiesByName = ({ name, args }: SimpleCommand): boolean =>
  /^(?:cp|mv)$/.test(name) &&
  args.slice(0, -1).every((word) => isKnown(word) && !word.glob && /^(?:-[afprRv]+|(?!-).*[^./])$/.test(word.value));

/** Whether a step can put a repository, with its hooks and config, in a place where the line runs git. */
function movesRepository(fact: Fact, gits: readonly FactOf<"git">[]): boolean {
  const isGit = /^(?:git|gh|hub|glab)$/.test(fact.command?.name ?? "");
  if (gits.length === 0 || (isGit && !fact.command?.args.some(({ value }) => /^(?:mv|move)$/.test(value))))
    return false;
  if (fact.kind !== "file") return fact.kind === "unpacks";
  if (fact.access !== "write" || fact.how === "attributes") return false;
  // This is the folder that it copies into. Each name that it writes there is a fact of its own.
  if (fact.how === undefined && fact.command && copiesByName(fact.command)) return false;
  return gits.some(({ folder }) => isWithin(folder, fact.path.replace(/\/\.git$/, "")));
}

/** The steps through which a line can run code that the guard has not read. */
export function codeIn(facts: readonly Fact[]): Fact[] {
  const gits = factsOfKind(facts, "git");
  return facts.filter((fact) => fact.kind === "run" || fact.kind === "unknown-package" || movesRepository(fact, gits));
}

/** A login that the line can often do without is left out when the project's code would get it too. */
export function loginFacts(facts: readonly Fact[]): FactOf<"login">[] {
  const isShared = !isFullyKnown(facts);
  return factsOfKind(facts, "login").filter(({ optional }) => !(optional && isShared));
}

const isComputed = (fact: Fact): boolean =>
  fact.kind === "unknown-target" || (fact.kind === "file" && fact.access !== "list" && fact.path.includes(UNKNOWN));

/** Whether the facts say all that the line does. */
export const isFullyKnown = (facts: readonly Fact[]): boolean => codeIn(facts).length === 0 && !facts.some(isComputed);

export const loginsOf = (facts: readonly Fact[]): Login[] => [...new Set(loginFacts(facts).map(({ login }) => login))];

/** Whether one program opens files, where a link may lie in wait, while another brings a login or a folder into sight. */
export function mayFollowLinks(facts: readonly Fact[]): boolean {
  const uses = factsOfKind(facts, "file", "login").filter((fact) => fact.kind === "login" || fact.path !== "/dev/null");
  // Git keeps a link as a link, unless it is given one to read.
  const opensFile = ({ access, how, command }: FactOf<"file">): boolean =>
    command?.name === "git" ? access === "read" && how !== "guess" : access !== "list";
  const programs = new Set(uses.map(({ command }) => command));
  return programs.size > 1 && factsOfKind(uses, "file").some(opensFile);
}

/** Whether only git writes files, and only what its commits hold. A checkout must be able to change what runs later. */
export function onlyGitWrites(facts: readonly Fact[]): boolean {
  const subcommands = factsOfKind(facts, "git").map(({ subcommand }) => subcommand);
  const writesToo = ({ access, path, how, command }: FactOf<"file">): boolean =>
    isChange(access) &&
    path !== "/dev/null" &&
    (command?.name !== "git" || how !== undefined || path.includes(UNKNOWN));
  return (
    subcommands.length > 0 &&
    !subcommands.some((subcommand) => GIT_SUBCOMMANDS.writeAnything.has(subcommand)) &&
    codeIn(facts).length === 0 &&
    !facts.some(({ kind, command }) => (kind === "unpacks" && command?.name !== "git") || kind === "unknown-target") &&
    !factsOfKind(facts, "file").some(writesToo)
  );
}

/** The hosts that a line needs, each with whether it only fetches. A leading `*.` stands for any subdomain. */
export function hostsNeededBy(facts: readonly Fact[]): Map<string, boolean> {
  const fetchOnly = new Map<string, boolean>();
  for (const { kind, host } of factsOfKind(facts, "send", "fetch"))
    if (host && !isLoopback(host)) fetchOnly.set(host, kind === "fetch" && fetchOnly.get(host) !== false);
  for (const host of loginFacts(facts).flatMap(({ hosts = [] }) => hosts)) fetchOnly.set(host, false);
  return fetchOnly;
}
