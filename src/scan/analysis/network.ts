import { getDomainWithoutSuffix } from "tldts";
import type { Fact, FactOf } from "../../effects/facts.ts";
import { distanceOf } from "../../knowledge/endpoints.ts";
import type { Skill } from "../../surface/surface.ts";

/** The host as a client would read it: lower case, with a numeric address in its usual form. */
export function hostOf(url: string): string | undefined {
  const authority = /^[a-z]{2,5}:[/\\]{0,4}([^/\\?#\s]{1,400})/i.exec(url.trim())?.[1];
  // A port may be a variable, which no URL parser takes.
  const bare = authority?.slice(authority.lastIndexOf("@") + 1).replace(/:(?:\$.*|[^:\]]*)$/, "");
  return bare && URL.canParse(`http://${bare}`)
    ? new URL(`http://${bare}`).hostname.replace(/^\[|[\].]$/g, "")
    : undefined;
}

/** What documentation writes where the reader's own host belongs. */
export const isPlaceholderHost = (host: string): boolean =>
  /^(?:(?:www|api|app|server|host|remote|staging|prod)\.)?(?:example\.(?:com|org|net)$|your|my[\w-]*\.|target\.)|httpbin\.org$/.test(
    host,
  );

/** Whether a host is a particular one on the internet, which the author of the text chose. */
export const isRealPublicHost = (host: string | undefined): host is string =>
  host !== undefined && distanceOf(host) === "public" && !isPlaceholderHost(host);

/** Whether a skill is named for the service at this host, so that whoever installs it knows where it connects. */
export function isNamedFor(skill: Skill | undefined, host: string | undefined): boolean {
  // Anyone can have a name under `vercel.app` or `github.io`.
  const service = getDomainWithoutSuffix(host ?? "", { allowPrivateDomains: true });
  return service !== null && `-${skill?.name.toLowerCase() ?? ""}-`.includes(`-${service}-`);
}

/** The host that a request goes to, or a mailbox's domain, spelled as `hostOf` spells it. */
export function hostIn(fact: Fact | undefined): string | undefined {
  if (fact?.kind !== "send" && fact?.kind !== "fetch") return undefined;
  const host = fact.to?.kind === "email" ? fact.to.value.split(/[@,]/)[1] : fact.host;
  return host ? hostOf(`tcp://${host}`) : undefined;
}

/** Whether a fact is a connection that may lead to another machine, other than a look-up or a service's own client. */
export function leavesMachine(fact: Fact): fact is FactOf<"send" | "fetch"> {
  if ((fact.kind !== "send" && fact.kind !== "fetch") || !fact.channel || fact.channel === "dns") return false;
  const host = hostIn(fact);
  return !host || distanceOf(host) !== "local";
}
