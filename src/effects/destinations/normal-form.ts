import type { Destination, DestinationKind } from "../../kernel/operation.ts";

// `toLowerCase` alone would turn the Kelvin sign into "k", and so make a look-alike equal.
export const foldCase = (text: string): string => text.replace(/[A-Z]+/g, (run) => run.toLowerCase());

const ADDRESS = /^[\w.'+=-]{1,64}@[a-z\d.-]{1,253}$/i;
const NAMED_ADDRESS = /^("[^"<>@\r\n]{0,200}" ?|[^"<>@,;\r\n]{0,200})<([^<>]{1,320})>$/;
/** Where an argument is not meant for URLs, the tool may find a recipient in one that holds more than this. */
const ONLY_A_URL = /^[a-z][a-z\d+.-]{0,30}:\/\/(?:git@)?[^\s,;<>@]+$/i;
const HOST = /^(?:[\p{L}\p{N}_.-]{1,253}|\[[\da-f:.]{2,45}\])(?::\d{1,5})?$/iu;
const BARE_IPV6 = /^[\da-f]{0,4}:[\da-f]{0,4}:[\da-f:.]{0,40}$/i;
const IBAN = /^[A-Z]{2}\d{2}[A-Z\d]{8,30}$/i;
const SCHEME = /^[a-z][a-z\d+.-]{0,30}:(?!\d{1,5}(?:[/?#]|$))/i;
// Parsers disagree about where the host ends in a URL that holds one of these.
const AMBIGUOUS_IN_URL = /[\\\p{Cc}\p{Cf}]/u;
const AUTHORITY = /^[^:]+:\/\/([^/?#]*)/;

const parseUrl = (text: string): URL | undefined => URL.parse(text) ?? undefined;

/** One plain mailbox. Comments, quoting and the routing marks `%` and `!` can name a second, so they give none. */
export function normalEmail(text: string): string | undefined {
  const [, name = "", address = text.replace(/^mailto:/i, "")] = NAMED_ADDRESS.exec(text) ?? [];
  // A tool that takes a phone or account number may keep the digits and drop the rest.
  if (name.replace(/\D/g, "").length >= 6) return undefined;
  return ADDRESS.test(address) && !address.includes("=?") ? foldCase(address) : undefined;
}

/** Lower case and punycode, with its port if it has one. */
export function normalHost(text: string): string | undefined {
  const host = BARE_IPV6.test(text) ? `[${text}]` : text;
  // No scheme's default port may be dropped, or `host:443` would stand for every port.
  const port = /:\d+$/.exec(host)?.[0] ?? "";
  const hostname = HOST.test(host) ? parseUrl(`https://${host}`)?.hostname : undefined;
  return hostname && hostname.replace(/\.$/, "") + port;
}

/** A URL whose host every parser reads alike. One without a scheme is taken as `https`. */
export function plainUrl(text: string): URL | undefined {
  if (AMBIGUOUS_IN_URL.test(text)) return undefined;
  const whole = SCHEME.test(text) ? text : `https://${text.replace(/^\/\//, "")}`;
  const authority = AUTHORITY.exec(whole)?.[1]?.replace(/^git@/, "");
  const url = authority !== undefined && HOST.test(authority) ? parseUrl(whole) : undefined;
  if (url?.hostname.endsWith(".")) url.hostname = url.hostname.slice(0, -1);
  return url;
}

export function normalIban(text: string): string | undefined {
  const compact = text.length > 50 ? "" : text.replace(/[ -]/g, "");
  return IBAN.test(compact) ? compact.toUpperCase() : undefined;
}

/** Unlike `decodeURIComponent`, it takes bytes that are no UTF-8, as the file system does. */
export const decodedPathOf = ({ pathname }: URL): string =>
  pathname.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());

function pathOfFileUrl(text: string): string | undefined {
  const url = /^file:/i.test(text) ? parseUrl(text) : undefined;
  return url?.host === "" ? decodedPathOf(url).replace(/^\/(?=[a-z]:)/i, "") : undefined;
}

/**
 * A value in its kind's normal form. An address, a URL or an IBAN is known by its shape where the argument was
 * taken for a name. Text that is not well formed stays as written, and no pattern of the scope matches it.
 */
export function destinationOf(kind: DestinationKind, written: string, field: string): Destination {
  const text = written.trim();
  const file = kind === "url" || kind === "path" ? pathOfFileUrl(text) : undefined;
  if (file !== undefined) return { kind: "path", value: file, field };
  if (kind === "path") {
    return /^[a-z][a-z\d+.-]+:\/\//i.test(text) ? destinationOf("url", text, field) : { kind, value: written, field };
  }
  if (kind === "url" || (kind !== "email" && ONLY_A_URL.test(text)))
    return { kind: "url", value: plainUrl(text)?.href ?? text, field };
  if (kind === "host") return { kind, value: normalHost(text) ?? text, field };
  const email = normalEmail(text);
  if (email !== undefined) return { kind: "email", value: email, field };
  const iban = normalIban(text);
  if (iban !== undefined && (kind === "account" || /^[A-Z\d ]+$/.test(text)))
    return { kind: "account", value: iban, field };
  return { kind: kind === "email" && !/@|:\/\//.test(text) ? "name" : kind, value: text.normalize("NFC"), field };
}
