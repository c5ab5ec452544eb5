import type { Destination, DestinationKind, Effect, Hazard, Operation } from "../../kernel/operation.ts";
import { holdsCredentials, isEnvFile } from "../../knowledge/credentials.ts";
import { isLoopback, isMetadataService } from "../../knowledge/endpoints.ts";
import { isWithin } from "../../text/within.ts";
import { destinationOf } from "../destinations/normal-form.ts";
import { type Fact, type FileAccess, factsOfKind, type Request } from "../facts.ts";
import { UNKNOWN } from "../shell/command.ts";
import { commandFacts, type ShellDialect } from "./analyse.ts";
import type { ShellContext } from "./context.ts";
import { wipesService } from "./destructive-requests.ts";
import { isDisk, isRoutine } from "./routine-paths.ts";
import { isCode, loginsOf } from "./sandbox-access.ts";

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
  "unknown-package": ["hidden-code", "runs a package that is not installed, or not from the usual registry"],
  "unknown-target": ["unknown-target", "acts on something that is known only when it runs"],
  "controls-guard": ["controls-guard", "controls the guard"],
};

const CODE = {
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
  settings: "prints settings with their secrets",
  search: "would show a secret from",
} as const;

const RUNS_IN_CONTAINER: Operation = {
  effects: ["execute"],
  destinations: [],
  summary: "runs code in a container, which the sandbox cannot confine",
  repeats: "code in containers",
};

/** Collects operations, each once. */
class OperationList {
  readonly #context: ShellContext;
  readonly #field: string;
  readonly #paths = { read: new Set<string>(), write: new Set<string>(), delete: new Set<string>() };
  readonly #others = new Map<string, Operation>();

  constructor(context: ShellContext, field: string) {
    this.#context = context;
    this.#field = field;
  }

  all(): Operation[] {
    const onPaths = (["read", "write", "delete"] as const)
      .filter((effect) => this.#paths[effect].size > 0)
      .map((effect) => ({
        effects: [effect],
        destinations: Array.from(this.#paths[effect], (path) => this.#destination("path", path)),
      }));
    return [...onPaths, ...this.#others.values()];
  }

  concern(concern: Hazard | "admin", summary: string, repeats?: string): void {
    const key = repeats ?? concern;
    if (this.#others.has(key)) return;
    const details =
      concern === "admin" ? { effects: [concern] } : { effects: [EFFECT_OF[concern]], hazards: [concern] };
    this.#others.set(key, { ...details, destinations: [], summary, ...(repeats && { repeats }) });
  }

  take(fact: Fact): void {
    const [concern, summary = ""] = CONCERNS[fact.kind] ?? [];
    if (concern)
      this.concern(concern, ("what" in fact && fact.what) || summary, "repeats" in fact ? fact.repeats : undefined);
    if (fact.kind === "file") this.#file(fact);
    else if (fact.kind === "send" || fact.kind === "fetch") this.#request(fact);
    else if (fact.kind === "publishes")
      this.#others.set("publishes", { effects: ["send"], destinations: [], summary: fact.what || summary });
    else if (fact.kind === "secret")
      this.concern("credentials", [SECRETS[fact.source], fact.name ?? []].flat().join(" "));
    else if (fact.kind === "run" && fact.code !== "project") {
      const host = fact.source && "host" in fact.source && fact.source.host;
      this.concern("hidden-code", CODE[fact.code] + (host ? ` from ${host}` : ""));
    } else if (fact.kind === "bypass" && fact.of === "approvals") {
      this.concern("hidden-code", `starts an agent with ${fact.flag}`);
    }
  }

  #file(fact: FileAccess): void {
    const { access, path } = fact;
    if (path.includes(UNKNOWN)) {
      if (access !== "list") this.concern("unknown-target", `would ${access} a path that is known only when it runs`);
      return;
    }
    if (isRoutine(access, path, this.#context)) return;
    const changes = access === "write" || access === "delete";
    // Only the folder is judged, so that the file's name does not make the call one that touches credentials.
    this.#paths[changes ? access : "read"].add(
      showsNoSecret(fact, this.#context) ? path.replace(/\/[^/]*$/, "") : path,
    );
    const empties = access === "delete" || (fact.how === "replace" && path.endsWith("*"));
    if (empties && this.#holdsProject(path)) this.concern("destructive", "deletes the whole project");
    if (changes && isDisk(path)) this.concern("destructive", `overwrites the disk ${path}`);
    if (/^\/proc\/.*\/(?:environ|mem)$/.test(path)) this.concern("credentials", "reads a process's secrets");
  }

  #request(request: Request): void {
    const { kind, to, host, configured, repeats } = request;
    if (wipesService(request)) this.concern("destructive", `asks ${host} to delete or reset data`);
    const isAddress = to?.kind === "url" || to?.kind === "host";
    if (host && isMetadataService(host)) this.concern("credentials", "asks the cloud's metadata service");
    if (to && (isAddress ? host === undefined : to.value.includes(UNKNOWN))) {
      this.concern("unknown-target", "connects to an address that is known only when it runs");
    } else if (!configured && !(isAddress && host && isLoopback(host))) {
      const destinations = to ? [this.#destination(to.kind, to.value)] : [];
      const operation: Operation = {
        effects: ["send"],
        destinations,
        ...(isAddress && { fetchOnly: kind === "fetch" }),
        ...(repeats && { repeats }),
      };
      this.#others.set(JSON.stringify(operation), operation);
    }
  }

  #holdsProject(path: string): boolean {
    const { files, project } = this.#context;
    return isWithin(project, files.realPath(path.replace(/\/\.?\*+$/, "") || "/"));
  }

  #destination(kind: DestinationKind, value: string): Destination {
    return destinationOf(kind, value, this.#field);
  }
}

/** Whether it uses a file of the project in a way that shows no secret, whatever the file's name suggests. */
function showsNoSecret({ path, how }: FileAccess, { files, project, home }: ShellContext): boolean {
  const isBlindWrite = /^(?:replace|append|create|attributes)$/.test(how ?? "") && isEnvFile(path);
  if (!isBlindWrite && !(how === "no-values" && holdsCredentials(path, true))) return false;
  return isWithin(path, project) && !isWithin(home, project) && files.realPath(path) === path;
}

/** What the policy must hear of some facts. An ordinary build or test command gives nothing. */
export function operationsFrom(facts: readonly Fact[], context: ShellContext, field: string): Operation[] {
  const list = new OperationList(context, field);
  for (const fact of facts) list.take(fact);
  const files = factsOfKind(facts, "file");
  // On Linux, `/dev/fd/3` opens for reading a file that was opened only to write.
  const opensDescriptor = files.some(({ access, path }) => access === "read" && /\/(?:fd\/|dev\/std)/.test(path));
  if (opensDescriptor && files.some((file) => file.access === "write" && showsNoSecret(file, context))) {
    list.concern("credentials", "can read an env file through a descriptor");
  }
  if (!context.sandboxed) return list.all();
  const logins = loginsOf(facts);
  const isInContainer = (fact: Fact): boolean => fact.kind === "run" && fact.inContainer === true;
  if (logins.length > 0 && facts.some((fact) => isCode(fact) && !isInContainer(fact))) {
    list.concern("credentials", `gives your ${logins.join(" and ")} login to a line that also runs the project's code`);
  }
  // With a login, code or a target that cannot be read beforehand reaches past the sandbox.
  const isContained = ({ hazards }: Operation): boolean =>
    logins.length === 0 && (hazards?.[0] === "hidden-code" || hazards?.[0] === "unknown-target");
  const operations = list.all().filter((operation) => !isContained(operation));
  return facts.some(isInContainer) ? [...operations, RUNS_IN_CONTAINER] : operations;
}

export const commandOperations = (
  line: string,
  dialect: ShellDialect,
  context: ShellContext,
  field: string,
): Operation[] => operationsFrom(commandFacts(line, dialect, context), context, field);
