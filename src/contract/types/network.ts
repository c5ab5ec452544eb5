import { type ArgumentFault, fault } from "../fault.ts";
import { asciiOnly, inTurn, noCode, noLeadingDash, noShell, notEmpty, refusing, type Validator } from "./text.ts";

const ODD_ADDRESS = fault(
  "ARG_ODD_ADDRESS",
  "write the address in its standard form: IPv6, or four decimal numbers up to 255 with no leading zeros",
);
const BAD_NAME = fault(
  "ARG_MALFORMED",
  "send a host name: at most 253 letters, digits, hyphens and dots, 63 to a label",
);
const BAD_RANGE = fault("ARG_MALFORMED", "send an address, a slash and a prefix length that fits it");
const BAD_URL = fault("ARG_MALFORMED", "send a whole URL, with a scheme and a host");
const BAD_EMAIL = fault("ARG_MALFORMED", "send one plain address, as name@domain");

const OCTET = /^(?:0|[1-9]\d{0,2})$/;
const LABEL = /^(?!-)[\w-]{1,63}(?<!-)$/;
// Resolvers and URL parsers read a name that ends in a number as an address: 127.1, 0x7f000001.
// Scanners read 10.0.0.1-255 as a range.
const NUMERIC_LABEL = /^(?:\d[\d-]*|0x[\da-f]*)$/i;

function isIpv4(text: string): boolean {
  const octets = text.split(".", 5);
  return octets.length === 4 && octets.every((octet) => OCTET.test(octet) && Number(octet) <= 255);
}

const isIpv6 = (text: string): boolean => /^[\da-f:.]{2,45}$/i.test(text) && URL.canParse(`http://[${text}]`);

const address: Validator = (text) => (isIpv4(text) || isIpv6(text) ? undefined : ODD_ADDRESS);

function range(text: string): ArgumentFault | undefined {
  const [start = "", prefix = "", extra] = text.split("/", 3);
  if (extra !== undefined || !OCTET.test(prefix)) return BAD_RANGE;
  return address(start) ?? (Number(prefix) > (isIpv4(start) ? 32 : 128) ? BAD_RANGE : undefined);
}

function name(text: string): ArgumentFault | undefined {
  const bare = text.endsWith(".") ? text.slice(0, -1) : text;
  if (bare.length > 253) return BAD_NAME;
  const labels = bare.split(".");
  if (NUMERIC_LABEL.test(labels.at(-1) ?? "")) return ODD_ADDRESS;
  return labels.every((label) => LABEL.test(label)) ? undefined : BAD_NAME;
}

/** A `..` step, plain or percent-encoded, a backslash, or the start of an absolute path. */
const PATH_LIKE = /\.\.[/\\]|[/\\]\.\.|^\.\.$|\\|^[/~]|%2e%2e|\.\.%(?:2f|5c)/i;
const noWildcard = refusing(/[*?]/, "ARG_WILDCARD", "name one target, with no wildcard");
const noPath = refusing(PATH_LIKE, "ARG_TRAVERSAL", "name a host or address, not a path");
const hostText = inTurn(notEmpty, noShell, noWildcard, noPath, asciiOnly, noLeadingDash);
const PUNYCODE = /(?:^|\.)xn--/i;
const noPunycode = refusing(PUNYCODE, "ARG_PUNYCODE", "send a name with no xn-- label, as it can imitate another");

export const ipAddress = inTurn(hostText, address);
export const cidr = inTurn(hostText, range);
export const hostname = inTurn(hostText, name);

export const scopeTarget = inTurn(hostText, noPunycode, (text) => {
  if (/\/\d+$/.test(text)) return range(text);
  if (/^[\da-f:.]*(?:%\w+)?$/i.test(text) && text.includes(":")) return address(text);
  return isIpv4(text) ? undefined : name(text);
});

export const email = inTurn(notEmpty, noCode, asciiOnly, noLeadingDash, (text) => {
  const [local = "", domain, extra] = text.split("@", 3);
  if (domain === undefined || extra !== undefined || local.length > 64) return BAD_EMAIL;
  // No `%` or `!`, with which old relays route mail to another domain.
  return local.split(".").every((atom) => /^[\w'+=#/~-]+$/.test(atom)) ? name(domain) : BAD_EMAIL;
});

const onlyUrlCharacters = refusing(/[\s"<>\\^{|}]/, "ARG_METACHARACTER", 'percent-encode spaces and " < > \\ ^ { | }');
const CREDENTIALS = fault("ARG_URL_CREDENTIALS", "leave the user name and password out of the URL");

/** Checked as written, without a lenient parser's repairs, because the tool's parser may repair it differently. */
export function url(schemes: readonly string[]): Validator {
  const allowed = schemes.map((scheme) => scheme.toLowerCase());
  const wrongScheme = fault("ARG_URL_SCHEME", `send a URL whose scheme is ${allowed.join(" or ")}`);
  return inTurn(noCode, onlyUrlCharacters, (text) => {
    const [, scheme, authority] = /^([a-z][a-z\d+.-]*):(?:\/\/([^/?#]*))?/i.exec(text) ?? [];
    if (scheme === undefined) return BAD_URL;
    if (!allowed.includes(scheme.toLowerCase())) return wrongScheme;
    if (!authority) return BAD_URL;
    if (authority.includes("@")) return CREDENTIALS;
    const host = authority.replace(/:\d{0,5}$/, "");
    const literal = host.startsWith("[") || isIpv4(host);
    return (literal ? undefined : hostname(host)) ?? (URL.canParse(text) ? undefined : BAD_URL);
  });
}
