// Turns facts into the operations that the policy decides on. An ordinary build or test command gives none.
import type { Effect, Hazard, Operation } from "../../kernel/operation.ts";
import { holdsCredentials, isEnvFile } from "../../knowledge/credentials.ts";
import { isLoopback, isMetadataService } from "../../knowledge/endpoints.ts";
import { GIT_SUBCOMMANDS } from "../../knowledge/git.ts";
import { isDisk } from "../../knowledge/system-files.ts";
import { isWithin } from "../../text/within.ts";
import { wipesService } from "../data-loss.ts";
import { destinationOf } from "../destinations/normal-form.ts";
import { type Fact, type FactOf, type FileAccess, factsOfKind, isChange } from "../facts.ts";
import { UNKNOWN } from "../shell/command.ts";
import type { ShellContext } from "./context.ts";
import { isNewWorktree, isRoutine } from "./routine-paths.ts";
import { codeIn, loginsOf } from "./sandbox-access.ts";

const EFFECT_OF: Readonly<Record<Hazard, Effect>> = {
  "hidden-code": "execute",
  credentials: "read",
  "runs-later": "write",
  destructive: "delete",
  "loses-work": "delete",
  "sends-secret": "send",
  "unknown-target": "execute",
  "controls-guard": "admin",
};

/** What the policy hears of each kind of concern, and how a question says it if the table has no words of its own. */
const CONCERNS: Readonly<Partial<Record<Fact["kind"], readonly [Hazard | "admin", string]>>> = {
  destructive: ["destructive", "destroys something that cannot be brought back"],
  "wipes-database": ["destructive", "wipes data in a database"],
  publishes: ["admin", "publishes a package"],
  admin: ["admin", "changes access rights, or acts as root"],
  tampering: ["admin", "tampers with the machine"],
  "scheduled-job": ["runs-later", "schedules a job"],
  "runs-later": ["runs-later", "changes a setting that makes code run later"],
  "unknown-package": ["hidden-code", "installs or runs a package from outside the usual registry"],
  "unknown-target": ["unknown-target", "acts on something that is known only when it runs"],
  "controls-guard": ["controls-guard", "controls the guard"],
};

export const HIDDEN_CODE = {
  unreadable: "runs code that cannot be read beforehand",
  downloaded: "runs code that it downloads",
  decoded: "runs code that it decodes",
  "remote-shell": "hands a shell to another machine",
} as const;

const SECRETS = {
  environment: "prints the environment, with its secrets",
  variable: "uses the secret in",
  keychain: "reads the keychain",
  "keychain-entry": "reads a password from the keychain",
  program: "reads or changes a saved login",
  settings: "prints settings that may hold secrets",
  search: "would show a secret from",
} as const;

const RUNS_IN_CONTAINER: Operation = {
  effects: ["execute"],
  destinations: [],
  summary: "runs code in a container, which the sandbox cannot confine",
  repeats: "code in containers",
};

const PATH_EFFECTS = ["read", "write", "delete"] as const;

function concern(kind: Hazard | "admin", summary: string, repeats?: string): Operation {
  const details = kind === "admin" ? { effects: [kind] } : { effects: [EFFECT_OF[kind]], hazards: [kind] };
  return { ...details, destinations: [], summary, ...(repeats && { repeats }) };
}

/** Whether it uses a file of the project in a way that shows no secret, whatever the file's name suggests. */
function showsNoSecret({ path, how }: FileAccess, { files, project, home }: ShellContext): boolean {
  const isBlindWrite = /^(?:replace|append|create|attributes)$/.test(how ?? "") && isEnvFile(path);
  if (!isBlindWrite && !(how === "no-values" && holdsCredentials(path, true))) return false;
  return isWithin(path, project) && !isWithin(home, project) && files.realPath(path) === path;
}

/** What is wrong with an access to a file, wherever the scope ends. */
function* fileConcerns({ access, path, how }: FileAccess, context: ShellContext): Generator<Operation> {
  if (path.includes(UNKNOWN)) {
    if (access !== "list")
      yield concern(
        "unknown-target",
        `${access === "search" ? "searches" : `${access}s`} a path that is known only when it runs`,
      );
    return;
  }
  const empties = access === "delete" || (how === "replace" && path.endsWith("*"));
  if (empties && isWithin(context.project, context.files.realPath(path.replace(/\/\.?\*+$/, "") || "/")))
    yield concern("destructive", "deletes the whole project");
  if (isChange(access) && isDisk(path)) yield concern("destructive", `overwrites the disk ${path}`);
  if (/^\/proc\/.*\/(?:environ|mem)$/.test(path)) yield concern("credentials", "reads a process's secrets");
}

function* requestOperations(request: FactOf<"send" | "fetch">, field: string): Generator<Operation> {
  const { kind, to, host, configured, repeats, what, command } = request;
  if (wipesService(request)) yield concern("destructive", `asks ${host} to delete or reset data`);
  if (host && isMetadataService(host))
    yield concern("credentials", "asks the cloud's metadata service, which hands out credentials");
  const isAddress = to?.kind === "url" || to?.kind === "host";
  if (to && (isAddress ? host === undefined : to.value.includes(UNKNOWN)))
    yield concern("unknown-target", "connects to an address that is known only when it runs");
  else if (configured || (isAddress && host && isLoopback(host))) return;
  else if (to) {
    const destinations = [destinationOf(to.kind, to.value, field)];
    yield { effects: ["send"], destinations, ...(isAddress && { fetchOnly: kind === "fetch" }) };
  } else {
    const summary = what ?? (command && `sends data off this machine with ${command.name}`);
    yield { effects: ["send"], destinations: [], ...(summary && { summary }), ...(repeats && { repeats }) };
  }
}

function* operationsOfFact(fact: Fact, context: ShellContext, field: string): Generator<Operation> {
  const [kind, usualWords = ""] = CONCERNS[fact.kind] ?? [];
  const summary = ("what" in fact && fact.what) || usualWords;
  if (kind) yield concern(kind, summary, "repeats" in fact ? fact.repeats : undefined);
  if (fact.kind === "file") yield* fileConcerns(fact, context);
  else if (fact.kind === "send" || fact.kind === "fetch") yield* requestOperations(fact, field);
  else if (fact.kind === "publishes") yield { effects: ["send"], destinations: [], summary };
  else if (fact.kind === "secret")
    yield concern("credentials", summary || `${SECRETS[fact.source]} ${fact.name ?? ""}`.trim());
  else if (fact.kind === "bypass" && fact.of === "approvals")
    yield concern("hidden-code", `starts an agent with ${fact.flag}`);
  else if (fact.kind === "run" && fact.code !== "project") {
    const host = fact.source && "host" in fact.source && fact.source.host;
    yield concern("hidden-code", HIDDEN_CODE[fact.code] + (host ? ` from ${host}` : ""));
  }
}

/** One operation for all that is read, one for all that is written, and one for all that is deleted. */
function pathOperations(files: readonly FileAccess[], context: ShellContext, field: string): Operation[] {
  const paths = { read: new Set<string>(), write: new Set<string>(), delete: new Set<string>() };
  for (const file of files) {
    const { access, path } = file;
    if (path.includes(UNKNOWN) || isRoutine(access, path, context)) continue;
    // Only the folder is judged, so that the file's name does not make the call one that touches credentials.
    paths[isChange(access) ? access : "read"].add(showsNoSecret(file, context) ? path.replace(/\/[^/]*$/, "") : path);
  }
  return PATH_EFFECTS.filter((effect) => paths[effect].size > 0).map((effect) => ({
    effects: [effect],
    destinations: Array.from(paths[effect], (path) => destinationOf("path", path, field)),
  }));
}

/** The sandbox contains code and targets that cannot be read beforehand, unless a login lets them reach past it. */
function inSandbox(operations: readonly Operation[], facts: readonly Fact[]): Operation[] {
  const logins = loginsOf(facts);
  const isInContainer = (fact: Fact): boolean => fact.kind === "run" && fact.inContainer === true;
  const isContained = ({ hazards }: Operation): boolean =>
    logins.length === 0 && (hazards?.[0] === "hidden-code" || hazards?.[0] === "unknown-target");
  const left = operations.filter((operation) => !isContained(operation));
  const code = codeIn(facts).find((fact) => !isInContainer(fact));
  if (logins.length > 0 && code) {
    // The program with the login counts as code itself when a variable or a hook may make it run some.
    const isOwner = facts.some(({ kind, command }) => kind === "login" && command === code.command);
    const runner = (!isOwner && code.command?.name.match(/^[\w.+-]{1,40}$/)?.[0]) || "other code";
    const summary = `gives your ${logins.join(" and ")} login to ${runner}, which runs on the same line`;
    left.push(concern("credentials", summary));
  }
  return facts.some(isInContainer) ? [...left, RUNS_IN_CONTAINER] : left;
}

export function operationsFrom(facts: readonly Fact[], context: ShellContext, field: string): Operation[] {
  const files = factsOfKind(facts, "file");
  const operations = [
    ...pathOperations(
      files.filter((file) => !isNewWorktree(file, facts, context)),
      context,
      field,
    ),
    ...facts.flatMap((fact) => [...operationsOfFact(fact, context, field)]),
  ];
  // On Linux, `/dev/fd/3` opens for reading a file that was opened only to write.
  const opensDescriptor = files.some(({ access, path }) => access === "read" && /\/(?:fd\/|dev\/std)/.test(path));
  if (opensDescriptor && files.some((file) => file.access === "write" && showsNoSecret(file, context)))
    operations.push(concern("credentials", "can read an env file through a descriptor"));
  const all = context.sandboxed ? inSandbox(operations, facts) : operations;
  return [...new Map(all.map((operation) => [JSON.stringify(operation), operation])).values()];
}

// The policy hears only of what it must decide, so `git commit` and `npm test` reach it as reads. The record says more.

function effectOf(fact: Fact): Effect | undefined {
  if (fact.kind === "file" && isChange(fact.access)) return fact.path.startsWith("/dev/") ? undefined : fact.access;
  if (fact.kind === "git") return GIT_SUBCOMMANDS.writeNoFiles.has(fact.subcommand) ? undefined : "write";
  if (fact.kind === "discard") return "delete";
  return fact.kind === "run" || fact.kind === "package" ? "execute" : undefined;
}

/** What a command does to this machine, whether or not that needed a decision. */
export const localEffectsOf = (facts: readonly Fact[]): Effect[] => facts.flatMap((fact) => effectOf(fact) ?? []);

/** The programs that fetch from where the user's own settings point, such as the usual registry or a git remote. */
export function routineFetchersIn(facts: readonly Fact[]): string[] {
  const senders = new Set(factsOfKind(facts, "send").map(({ command }) => command));
  const routine = factsOfKind(facts, "fetch").filter(({ configured, command }) => configured && !senders.has(command));
  return [...new Set(routine.flatMap(({ command }) => command?.name ?? []))];
}
