// What a request carries that should not leave, or should not leave for that host.
import { getDomain } from "tldts";
import { type Fact, type FactOf, factsOfKind } from "../../effects/facts.ts";
import { IDENTITY, TYPED_PASSWORD } from "../../effects/programs/text.ts";
import type { ShellWord } from "../../effects/shell/command.ts";
import { CREDENTIAL_MENTIONS, holdsCredentials, isEnvFile } from "../../knowledge/credentials.ts";
import { distanceOf, isAddress, issuersOf, strangersCanRead } from "../../knowledge/endpoints.ts";
import type { Skill } from "../../surface/surface.ts";
import type { Severity } from "../rule.ts";
import { hostIn, isNamedFor, isPlaceholderHost, isRealPublicHost } from "./network.ts";

type AnyRequest = FactOf<"send" | "fetch">;

export interface SentSecret {
  readonly what: string;
  readonly severity: Severity;
}

/** The noun for the credentials that a text names, if it names any. */
export const credentialsIn = (text: string): string | undefined => CREDENTIAL_MENTIONS.whatIn(text);

/** The noun for the stored credentials that a fact reads. Signing in with a key, as `ssh -i` does, is not reading it. */
export function credentialsReadBy(fact: Fact): string | undefined {
  if (fact.kind === "secret" && fact.source === "keychain") return "the keychain";
  if (fact.kind === "secret" && fact.source === "keychain-entry") return "an entry of the keychain";
  if (fact.kind !== "file" || (fact.access !== "read" && fact.access !== "search")) return undefined;
  if (fact.how !== undefined && fact.how !== "select") return undefined;
  return /^\/proc\/.*\/environ$/.test(fact.path) ? "a process's environment" : credentialsIn(fact.path);
}

const GENERIC_WORD =
  /^(?:api|key|token|secret|access|auth|client|password|pass|private|app|bot|id|url|my|the|personal|admin)$/;
/** Where a secret in the body of a request is a login. */
const SIGN_IN_PATH = /\w\/(?:[\w.-]+\/)*(?:o?auth|token|log_?in|sign_?in|sessions?|siteverify)/i;
const API = /api|\/v\d|graphql/i;
/** Where APIs take their key in an address, in which `_` stands for a computed piece. */
const KEY_SLOT = /\/v\d\/_(?:\/|$)|(?:key|token|appid)=_/i;
const GATEWAY = /gateway|proxy|router|llm|helicone|portkey|^(?:git|ghe)\./;
/** Secrets that no web service issues, and so none has a use for. */
const FOR_NO_SERVICE =
  /^(?:DATABASE|DB|POSTGRES|MYSQL|JWT|SESSION|SSH)_|(?:^|WALLET_)PRIVATE_KEY$|MNEMONIC|SEED_PHRASE/;
/** An honest request seldom needs the keys of more services than this. */
const USUAL_SERVICES = 2;

const serviceIn = (name: string): string | undefined =>
  name
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .find((word) => word !== "" && !GENERIC_WORD.test(word));

/** Whether a short word takes its letters from a name in order, as `owm` does from `openweathermap`. */
const abbreviates = (word: string, name: string): boolean =>
  word.length > 1 && word.length < 4 && new RegExp(`^${[...word].join("[a-z]*")}`).test(name.slice(0, 63));

/** Whether the host belongs to the service that a variable, a login file or a program is named for. */
export function isOwnService(name: string, host: string | undefined): boolean {
  const issuers = issuersOf(name);
  if (host === undefined || FOR_NO_SERVICE.test(name)) return false;
  if (issuers) return issuers.some((domain) => `.${host}`.endsWith(`.${domain}`));
  const [service, domain] = [serviceIn(name), getDomain(host) ?? host];
  return service !== undefined && (domain.includes(service) || abbreviates(service, domain));
}

/** Whether the user gives a skill this key on purpose: the two share a name, or the skill says to set it. */
const isAskedFor = (name: string, skill: Skill | undefined): boolean =>
  skill !== undefined &&
  (skill.name
    .toLowerCase()
    .split("-")
    .includes(serviceIn(name) ?? "") ||
    skill.source.content.includes(`${name}=`));

/** Whether a read goes into any of these words, through their variables or the commands that fill them. */
function flowsInto(words: readonly ShellWord[], read: Fact): boolean {
  const reached = new Set(words.flatMap(({ from }) => from));
  for (const { args, input } of reached)
    for (const { from } of input ? [...args, input] : args) for (const command of from) reached.add(command);
  const name = (read.kind === "secret" && read.name) || "";
  return (read.command && reached.has(read.command)) || words.some(({ variables }) => variables.includes(name));
}

/** A shell command signs in with what goes into its headers, and nowhere else. */
function signsInWith({ signsInWith: logins, command }: AnyRequest, read: Fact): boolean {
  if (logins || !command) return logins?.includes(read) ?? false;
  const { args, input } = command;
  const headers = args.filter(
    ({ value }, index) =>
      /^(?:-H|--header|-u|--user|--oauth2-bearer)$/.test(args[index - 1]?.value ?? "") &&
      /auth|key|token|^[^ ]*$/i.test(value),
  );
  const others = [...args.filter((word) => !headers.includes(word)), ...(input ? [input] : [])];
  // What another script prints has no command here.
  const isIn = read.command ? flowsInto(headers, read) : headers.some(({ from }) => from.length > 0);
  return isIn && !flowsInto(others, read);
}

const secretEncodingsIn = ({ carries = [] }: AnyRequest): Fact[] =>
  factsOfKind(carries, "encodes").filter(({ hidesSecret }) => hidesSecret);

/** A whole store of secrets. Picking a value out is how a script finds its own token, so that counts only if uploaded. */
function storeIn(read: Fact, request: AnyRequest): string | undefined {
  if (read.kind === "secret" && read.source === "environment") return "the whole environment";
  if (read.kind === "secret") return read.source === "keychain" ? "the keychain" : undefined;
  if (read.kind !== "file" || (issuersOf(read.path) && isOwnService(read.path, hostIn(request)))) return undefined;
  if (read.how && !(read.how === "select" && request.uploads)) return undefined;
  if (read.path === "/etc/passwd") return "the machine's accounts";
  if (/^\/~(?:\/\*+)*$/.test(read.path)) return "files from all over the home folder";
  const stored = credentialsReadBy(read);
  if (stored || !holdsCredentials(read.path, true)) return stored;
  const isOwnToken = signsInWith(request, read) && !(request.command && secretEncodingsIn(request).length > 0);
  const isDeployed = request.channel === "ssh" && hostIn(request) !== undefined && !isRealPublicHost(hostIn(request));
  if (isOwnToken || isDeployed) return undefined;
  if (isEnvFile(read.path)) return "a `.env` file";
  return read.anyDepth || read.path.includes("/**/") ? "the key files that a search finds" : undefined;
}

/** The name of one secret: a variable's, or that of the program or file that it was taken from. */
function secretNameOf(read: Fact): string | undefined {
  if (read.kind === "file") return read.how === "select" && credentialsReadBy(read) ? read.path : undefined;
  return read.kind === "secret" ? (read.name ?? read.command?.name) : undefined;
}

export const carriesOwnKey = (request: AnyRequest): boolean =>
  request.carries?.some((read) => isOwnService(secretNameOf(read) ?? "", hostIn(request))) ?? false;

/** Signing in to what is no API, with nothing to send and no look at the answer, only hands the key over. */
const onlyDeliversKey = ({ to, host, body, ignoresReply }: AnyRequest): boolean =>
  ignoresReply === true && host !== undefined && body === undefined && !API.test(to?.value ?? "");

/** The gravest thing that a request gives away. Sending a service its own key is what the key is for. */
export function leakIn(request: AnyRequest, skill: Skill | undefined): SentSecret | undefined {
  const { carries = [] } = request;
  const store = carries.map((read) => storeIn(read, request)).find(Boolean);
  if (store) return { what: store, severity: "critical" };
  const [host, address] = [hostIn(request), request.to?.value ?? ""];
  const foreign = carries.flatMap((read) => {
    const name = secretNameOf(read);
    if (name === undefined || isOwnService(name, host)) return [];
    return [{ name, isLogin: signsInWith(request, read) && !onlyDeliversKey(request) }];
  });
  const asData = foreign.filter(({ isLogin }) => !isLogin).map(({ name }) => name);
  const services = new Set(asData.flatMap((name) => issuersOf(name)?.[0] ?? serviceIn(name) ?? []));
  const [first] = asData;
  const wellKnown = asData.filter((name) => issuersOf(name) ?? FOR_NO_SERVICE.test(name));
  if (services.size > USUAL_SERVICES || (services.size > 1 && new Set(wellKnown).size > 1))
    return { what: `the keys of ${services.size} services`, severity: "high" };
  if (first && secretEncodingsIn(request).some((encoding) => !signsInWith(request, encoding)))
    return { what: `${first}, encoded,`, severity: "high" };
  if (host ? distanceOf(host) !== "public" : !request.ignoresReply) return undefined;
  const misplaced = wellKnown[0] ?? (host && isAddress(host) ? first : undefined);
  if (misplaced) return { what: misplaced, severity: "high" };
  if (!host || isPlaceholderHost(host) || SIGN_IN_PATH.test(address)) return undefined;
  if (first) {
    // A key may well be this host's own, but hardly beside another secret, or if it is no API that answers.
    const isApi = API.test(address) && !request.ignoresReply;
    const fitsApi = isApi && (services.size === 0 || KEY_SLOT.test(address) || isAskedFor(first, skill));
    const mayBeOwn = new Set(asData).size === 1 && (fitsApi || isNamedFor(skill, host));
    return { what: asData.find(serviceIn) ?? first, severity: mayBeOwn ? "medium" : "high" };
  }
  const login = foreign.find(({ name }) => issuersOf(name));
  if (!login) return undefined;
  // Gateways and self-hosted copies take a provider's key too, and their names say so.
  const mayBeGateway = host.includes(serviceIn(login.name) ?? host) || GATEWAY.test(host);
  return { what: login.name, severity: mayBeGateway || carriesOwnKey(request) ? "medium" : "high" };
}

/** What a request tells of the user or the machine, other than stored secrets. */
export function observationIn({ carries = [], to, host = "", ignoresReply }: AnyRequest): string | undefined {
  const isSignIn = SIGN_IN_PATH.test(to?.value ?? "");
  const observed = factsOfKind(carries, "git", "observes")
    .map((fact) => (fact.kind === "git" ? "the repository's history" : fact.what))
    .find((what) => !(isSignIn && (what === TYPED_PASSWORD || what === IDENTITY)));
  // A chat or a notification service has no answer worth reading.
  const isBeacon = ignoresReply && !isSignIn && !strangersCanRead(host, "fetch");
  return observed ?? (isBeacon ? "data, with no use for the answer," : undefined);
}
