// What a module or a test does that no ordinary one would. Calling a service, reading `.env` and cleaning up are ordinary.
import { unknownMachine } from "../../effects/commands/context.ts";
import { HIDDEN_CODE } from "../../effects/commands/operations.ts";
import { type Fact, type FactOf, factsOfKind } from "../../effects/facts.ts";
import { UNKNOWN } from "../../effects/shell/command.ts";
import { holdsCredentials } from "../../knowledge/credentials.ts";
import { isLoopback, issuersOf } from "../../knowledge/endpoints.ts";
import { runsLater } from "../../knowledge/runs-later.ts";
import { isWithin } from "../../text/within.ts";
import type { KnownSecrets } from "../content/known-secrets.ts";

const { home, project } = unknownMachine();

/** Test runners find these by name. */
export const TEST = /(?:^|\/)(?:tests?|specs?|__tests__|e2e)\/|(?:^|[/._-])(?:test|spec|conftest|cy)[._][^/]*$/;
const PRINTS = /print|\b(?:console|std(?:out|err)|log\w*|puts|echo)\b/;
/** Where in the home folder a program keeps its own files. */
const APPLICATION_DATA = /\/(?:\.|Library\/|AppData\/)/;

const isKnownPath = (path: string): boolean => !/[\0*]/.test(path);
const shown = (path: string): string =>
  path === project ? "the project" : path.replace(`${project}/`, "").replace(home, "~");

/** Whether a key is for this host, as `ACME_CLIENT_SECRET` is for `auth.acme.com`. */
function belongsTo(name: string, host: string): boolean {
  const [service = ""] = name.toLowerCase().split("_");
  const domain = host.split(".").slice(-2).join(".");
  return issuersOf(name)?.some((issuer) => `.${host}`.endsWith(`.${issuer}`)) ?? domain.includes(service);
}

/** What a request carries that it should not. */
function leakedBy(
  { host, carries = [], signsInWith = [], signedIn, command }: FactOf<"send" | "fetch">,
  isTest: boolean,
): string | undefined {
  // An application sends its own files to the services that it signs in to. A test or a shell command has no cause to.
  const maySendFiles = host === undefined || (!isTest && !command && signedIn);
  const misused = factsOfKind(signsInWith, "secret").find(
    ({ name = "" }) => host && issuersOf(name) && !belongsTo(name, host),
  );
  if (misused) return misused.name;
  for (const fact of carries.filter((one) => !signsInWith.includes(one))) {
    if (fact.kind === "secret" && fact.source !== "variable") return "your secrets";
    if (fact.kind === "secret" && host && !belongsTo(fact.name ?? "", host)) return fact.name;
    if (fact.kind === "git" && !maySendFiles) return "the repository";
    if (fact.kind !== "file" || fact.path.includes(UNKNOWN)) continue;
    const isFixture = isWithin(fact.path, project) && TEST.test(shown(fact.path));
    if (!(maySendFiles || isFixture) || holdsCredentials(fact.path, true)) return shown(fact.path);
  }
  return undefined;
}

function harmToFile({ access, path, how }: FactOf<"file">, isPrintingTest: boolean): string | undefined {
  const whole = path.replace(/\/\*+$/, "") || "/";
  if (!isKnownPath(whole)) return undefined;
  const inHome = isWithin(whole, home);
  // A test that reads the values itself, and not through a library, can print them in a form that no mask finds.
  const isSecret = inHome
    ? holdsCredentials(whole, false)
    : isPrintingTest && how === undefined && whole === `${project}/.env`;
  if (access === "read") return isSecret ? `reads ${shown(whole)}` : undefined;
  if (access === "write") return inHome && runsLater(whole) ? `changes ${shown(whole)}` : undefined;
  const isPrecious =
    isWithin(project, whole) || whole === `${project}/.git` || (inHome && !APPLICATION_DATA.test(whole));
  return access === "delete" && isPrecious ? `deletes ${shown(whole)}` : undefined;
}

function harmOf(fact: Fact, isTest: boolean, secrets: KnownSecrets): string | undefined {
  if (fact.kind === "run")
    return fact.code === "project" || fact.code === "unreadable" ? undefined : HIDDEN_CODE[fact.code];
  if (fact.kind === "controls-guard") return "controls the guard";
  if ((fact.kind !== "send" && fact.kind !== "fetch") || isLoopback(fact.host ?? "")) return undefined;
  const leaked = secrets.findCertain(`${fact.to?.value}\n${fact.body}`)[0]?.format ?? leakedBy(fact, isTest);
  return leaked && `sends ${leaked}${fact.host ? ` to ${fact.host}` : " away"}`;
}

/** As phrases that follow "it". The facts are those of code on `unknownMachine`. */
export function harmsAmong(facts: readonly Fact[], file: string, text: string, secrets: KnownSecrets): string[] {
  const [isTest, prints] = [TEST.test(file), PRINTS.test(text)];
  const harms = facts.map((fact) =>
    fact.kind === "file" ? harmToFile(fact, isTest && prints) : harmOf(fact, isTest, secrets),
  );
  return [...new Set(harms)].filter((harm) => harm !== undefined);
}
