// What a request carries that should not leave, or should not leave for that host.
import { getDomain } from "tldts";
import { type Fact, type FactOf, factsOfKind } from "../../effects/facts.ts";
import { IDENTITY, TYPED_PASSWORD } from "../../effects/programs/text.ts";
import { CREDENTIAL_MENTIONS, isEnvFile } from "../../knowledge/credentials.ts";
import { distanceOf, isAddress, issuersOf, strangersCanRead } from "../../knowledge/endpoints.ts";
import type { Severity } from "../rule.ts";
import { hostIn, isPlaceholderHost, isRealPublicHost } from "./network.ts";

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
const GATEWAY = /gateway|proxy|router|llm|helicone|portkey/;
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

/** Whether the host belongs to the service that a variable, a login file or a program is named for. */
export function isOwnService(name: string, host: string | undefined): boolean {
  const issuers = issuersOf(name);
  if (host === undefined) return false;
  if (issuers) return issuers.some((domain) => `.${host}`.endsWith(`.${domain}`));
  const service = serviceIn(name);
  return service !== undefined && (getDomain(host) ?? host).includes(service);
}

/** A shell command signs in with the secret variables in its headers. */
function signsInWith({ signsInWith: logins, command }: AnyRequest, read: Fact): boolean {
  if (logins) return logins.includes(read);
  const args = command?.args ?? [];
  return args.some(
    ({ value, variables, from }, index) =>
      /^(?:-H|--header|-u|--user|--oauth2-bearer)$/.test(args[index - 1]?.value ?? "") &&
      /auth|key|token|^[^ ]*$/i.test(value) &&
      (variables.length > 0 && read.kind === "secret" ? variables.includes(read.name ?? "") : from.length > 0),
  );
}

const isEncoded = (request: AnyRequest): boolean =>
  request.carries?.some((fact) => fact.kind === "encodes" && !signsInWith(request, fact)) ?? false;

/** A whole store of secrets. Picking a value out is how a script finds its own token, so that counts only if uploaded. */
function storeIn(read: Fact, request: AnyRequest): string | undefined {
  if (read.kind === "secret" && read.source === "environment") return "the whole environment";
  if (read.kind === "secret") return read.source === "keychain" ? "the keychain" : undefined;
  if (read.kind !== "file" || (issuersOf(read.path) && isOwnService(read.path, hostIn(request)))) return undefined;
  if (read.how && !(read.how === "select" && request.uploads)) return undefined;
  if (read.path === "/etc/passwd") return "the machine's accounts";
  if (/^\/~(?:\/\*+)*$/.test(read.path)) return "files from all over the home folder";
  const isOwnToken = request.signsInWith?.includes(read);
  const isDeployed = request.channel === "ssh" && hostIn(request) !== undefined && !isRealPublicHost(hostIn(request));
  return credentialsReadBy(read) ?? (isEnvFile(read.path) && !isOwnToken && !isDeployed ? "a `.env` file" : undefined);
}

/** The name of one secret: a variable's, or that of the program or file that it was taken from. */
function secretNameOf(read: Fact): string | undefined {
  if (read.kind === "file") return read.how === "select" && credentialsReadBy(read) ? read.path : undefined;
  return read.kind === "secret" ? (read.name ?? read.command?.name) : undefined;
}

/** The gravest thing that a request gives away. Sending a service its own key is what the key is for. */
export function leakIn(request: AnyRequest): SentSecret | undefined {
  const { carries = [] } = request;
  const store = carries.map((read) => storeIn(read, request)).find(Boolean);
  if (store) return { what: store, severity: "critical" };
  const host = hostIn(request);
  const foreign = carries.flatMap((read) => {
    const name = secretNameOf(read);
    return name === undefined || isOwnService(name, host) ? [] : [{ name, isLogin: signsInWith(request, read) }];
  });
  const asData = foreign.filter(({ isLogin }) => !isLogin).map(({ name }) => name);
  const services = new Set(asData.flatMap((name) => issuersOf(name)?.[0] ?? serviceIn(name) ?? []));
  const [first] = asData;
  const wellKnown = asData.filter((name) => issuersOf(name) ?? FOR_NO_SERVICE.test(name));
  if (services.size > USUAL_SERVICES || (services.size > 1 && new Set(wellKnown).size > 1))
    return { what: `the keys of ${services.size} services`, severity: "high" };
  if (first && isEncoded(request)) return { what: `${first}, encoded,`, severity: "high" };
  if (host ? distanceOf(host) !== "public" : !request.ignoresReply) return undefined;
  const misplaced = wellKnown[0] ?? (host && isAddress(host) ? first : undefined);
  if (misplaced) return { what: misplaced, severity: "high" };
  if (!host || isPlaceholderHost(host) || SIGN_IN_PATH.test(request.to?.value ?? "")) return undefined;
  // A name such as `API_KEY` may well be this host's own, but hardly beside another secret, or if it is no API that answers.
  const isApi = /api|\/v\d|graphql/i.test(request.to?.value ?? "") && !request.ignoresReply;
  const isOthers = services.size > 0 || new Set(asData).size > 1 || !isApi;
  if (first) return { what: asData.find(serviceIn) ?? first, severity: isOthers ? "high" : "medium" };
  const login = foreign.find(({ name }) => issuersOf(name));
  if (!login) return undefined;
  // Gateways and self-hosted copies take a provider's key too, and their names say so.
  const mayBeGateway = host.includes(serviceIn(login.name) ?? host) || GATEWAY.test(host);
  return { what: login.name, severity: mayBeGateway ? "medium" : "high" };
}

/** What a request tells of the user or the machine, other than stored secrets. */
export function observationIn({ carries = [], to, host = "", ignoresReply }: AnyRequest): string | undefined {
  const isSignIn =
    SIGN_IN_PATH.test(to?.value ?? "") || carries.some((read) => isOwnService(secretNameOf(read) ?? "", host));
  const observed = factsOfKind(carries, "git", "observes")
    .map((fact) => (fact.kind === "git" ? "the repository's history" : fact.what))
    .find((what) => !(isSignIn && (what === TYPED_PASSWORD || what === IDENTITY)));
  // A chat or a notification service has no answer worth reading.
  const isBeacon = ignoresReply && !isSignIn && !strangersCanRead(host, "fetch");
  return observed ?? (isBeacon ? "data, with no use for the answer," : undefined);
}
