import { Failure } from "../../text/failure.ts";

/** `URL` cannot read a list of hosts or an empty one, both of which libpq allows. */
const PARTS = /^(postgres(?:ql)?):\/\/(?:([^/?#]*)@)?([^/?#]*)(\/[^?#@]*)?(?:\?([^#]*))?$/;
const HOST_AND_PORT = /^(?:\[([\da-f:.]+)\]|([^:[\]]*))(?::(\d*))?$/i;

/**
 * What to try for each `sslmode`. In the first two, libpq tries with and without TLS, and checks no certificate.
 * In the others we check more than libpq does, unless the URL says `uselibpqcompat=true`.
 */
const SSL_ATTEMPTS: ReadonlyMap<string, readonly string[]> = new Map([
  ["prefer", ["no-verify", "disable"]],
  ["allow", ["disable", "no-verify"]],
  ["require", ["verify-full"]],
  ["verify-ca", ["verify-full"]],
]);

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
  const query = new URLSearchParams(search);
  const listed = authority.split(",").map(addressOf);
  const hosts = query.get("host")?.split(",") ?? listed.map(({ host }) => host);
  const ports = query.get("port")?.split(",") ?? listed.map(({ port }) => port);
  const name = query.has("dbname") ? `/${encodeURI(query.get("dbname") ?? "")}` : database;
  const mode = query.get("sslmode") ?? "";
  const modes = (!query.has("uselibpqcompat") && SSL_ATTEMPTS.get(mode)) || [mode];
  const targets = hosts.flatMap((host, index) =>
    modes.map((sslmode) => {
      const own = new URLSearchParams(query);
      const port = ports[ports.length > 1 ? index : 0] ?? "";
      for (const [key, value] of Object.entries({ host, port, sslmode })) if (value) own.set(key, value);
      return `postgres://${login ? `${login}@` : ""}${name || "/"}?${own}`;
    }),
  );
  return { place: `${scheme}://${authority}${name}`, targets };
}
