import { distanceOf, isLoopback } from "../../knowledge/endpoints.ts";
import { Failure } from "../../text/failure.ts";

/** `URL` cannot read a list of hosts or an empty one, both of which libpq allows. */
const PARTS = /^(postgres(?:ql)?):\/\/(?:([^/?#]*)@)?([^/?#]*)(\/[^?#@]*)?(?:\?([^#]*))?$/;
const HOST_AND_PORT = /^(?:\[([\da-f:.]+)\]|([^:[\]]*))(?::(\d*))?$/i;

/** libpq tries these modes with and without TLS, and checks no certificate. */
const FALLBACKS: ReadonlyMap<string, readonly string[]> = new Map([
  ["prefer", ["no-verify", "disable"]],
  ["allow", ["disable", "no-verify"]],
]);

/**
 * The modes to try with one host, in turn. Across a network, anyone in between could force a fallback and then forge
 * approvals, so there every mode but `disable` checks the certificate, unless the URL says `uselibpqcompat=true`.
 */
function sslModesFor(host: string, query: URLSearchParams): readonly string[] {
  const isLocal = host.startsWith("/") || isLoopback(host);
  // Given neither a mode nor its own `ssl`, `pg` would not even try TLS. A container's database seldom has a certificate.
  const usual = process.env.PGSSLMODE || (isLocal || distanceOf(host) !== "public" ? "" : "prefer");
  const mode = query.get("sslmode") || (query.has("ssl") ? "" : usual);
  if (query.has("uselibpqcompat") || !(FALLBACKS.has(mode) || mode === "require" || mode === "verify-ca"))
    return [mode];
  return (isLocal && !query.has("sslrootcert") && FALLBACKS.get(mode)) || ["verify-full"];
}

const malformed = (): Failure =>
  new Failure("the ledger's URL must look like postgres://user:password@host/database, with percent escapes");

function addressOf(text: string): { host: string; port: string } {
  const [found, bracketed, name = "", port = ""] = HOST_AND_PORT.exec(text) ?? [];
  if (found === undefined || /%(?![0-7][\da-f])/i.test(name)) throw malformed();
  return { host: bracketed ?? decodeURIComponent(name), port };
}

/**
 * Reads a connection URL as `psql` does. `place` names the database without a password, and `targets` are the
 * single-host URLs, in the form that `pg` takes, to try in turn.
 */
export function readUrl(url: string): { place: string; targets: string[] } {
  const [, scheme, login, authority = "", database = "", search = ""] = PARTS.exec(url) ?? [];
  // With an unescaped "/", "?" or "#" in the password, part of it would be read as the host, and shown.
  if (!scheme || /(?:^|&)[^=&]*@/.test(search)) throw malformed();
  // To libpq, a plus sign is no space.
  const query = new URLSearchParams(search.replaceAll("+", "%2B"));
  // `pg` would take this for a file's name.
  if (query.get("sslrootcert") === "system") {
    query.delete("sslrootcert");
    query.set("sslmode", "verify-full");
  }
  const listed = authority.split(",").map(addressOf);
  const hosts = query.get("host")?.split(",") ?? listed.map(({ host }) => host);
  const ports = query.get("port")?.split(",") ?? listed.map(({ port }) => port);
  const name = query.has("dbname") ? `/${encodeURI(query.get("dbname") ?? "")}` : database;
  const targets = hosts.flatMap((host, index) =>
    sslModesFor(host || process.env.PGHOST || "localhost", query).map((sslmode) => {
      const own = new URLSearchParams(query);
      const port = ports[ports.length > 1 ? index : 0] ?? "";
      for (const [key, value] of Object.entries({ host, port, sslmode })) if (value) own.set(key, value);
      return `postgres://${login ? `${login}@` : ""}${name || "/"}?${own}`;
    }),
  );
  return { place: `${scheme}://${authority}${name}`, targets };
}
