import { isIPv6 } from "node:net";
import { Failure } from "../../text/failure.ts";
import type { ManifestDocument } from "../format.ts";
import { isNumeric } from "../parameters.ts";
import { fill, isOmitted, type Lookup, MisplacedValue, type PlaceholderValue } from "../template.ts";

export type HttpTemplate = NonNullable<ManifestDocument["http"]>;

export interface FilledRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | undefined;
  /** The argument that supplied part of the host, if one did. */
  readonly hostChosenBy: PlaceholderValue | undefined;
}

/** The start of a URL, up to some point in its host. */
const IN_AUTHORITY = /^[a-z][a-z\d+.-]*:\/\/[^/?#]*$/i;
const HOST_HINT = "send only letters, digits, dots and hyphens, as this is part of a host name";
const BASE_HINT = "send a URL with no ? or #, as the manifest adds to it";
const PATH_HINT = "send a name that is not empty, . or .., as this is part of a URL's path";

function inHost(value: PlaceholderValue): string {
  const { text = "" } = value;
  if (isIPv6(text)) return `[${text}]`;
  if (!value.supplied || /^[\w.-]+$/.test(text)) return text;
  throw new MisplacedValue(value, "ARG_MALFORMED", HOST_HINT);
}

function inPath(value: PlaceholderValue): string {
  const { text = "", parameter } = value;
  if (!value.supplied) return text;
  const steps = parameter?.type === "path" || parameter?.allowed ? text.split("/") : [text];
  // Some servers decode %2F before they resolve dots.
  if (text === "" || text.split(/[/\\]/).some((step) => step === "." || step === ".."))
    throw new MisplacedValue(value, "ARG_TRAVERSAL", PATH_HINT);
  return steps.map(encodeURIComponent).join("/");
}

/** Drops each `key={value}` whose value was left out. */
const fillPairs = (template: string, lookup: Lookup): string =>
  template
    .split("&")
    .filter((pair) => !isOmitted(pair, lookup))
    .map((pair) => fill(pair, lookup, ({ text }) => encodeURIComponent(text ?? "")))
    .join("&");

function fillUrl(template: string, lookup: Lookup): Pick<FilledRequest, "url" | "hostChosenBy"> {
  const [base = "", ...query] = template.split("?");
  let hostChosenBy: PlaceholderValue | undefined;
  const start = fill(base, lookup, (value, before) => {
    const { text = "", parameter, supplied } = value;
    // `https://api.example.com{path}` must not become `https://api.example.com.evil.test`.
    if (before.includes("/") && !IN_AUTHORITY.test(before)) return inPath(value);
    if (supplied && !parameter?.allowed) hostChosenBy = value;
    if (before !== "" || (supplied && parameter?.type !== "url" && !parameter?.allowed)) return inHost(value);
    // `{base}/status` must not become `https://api.example.com/reset#/status`.
    if (hostChosenBy && /[?#]/.test(text) && template !== `{${parameter?.name}}`)
      throw new MisplacedValue(value, "ARG_MALFORMED", BASE_HINT);
    return text;
  });
  const pairs = query.length > 0 ? fillPairs(query.join("?"), lookup) : "";
  return { url: pairs ? `${start}?${pairs}` : start, hostChosenBy };
}

function inHeader(value: PlaceholderValue): string {
  const { text = "" } = value;
  if (value.supplied && /[^ -~]/.test(text))
    throw new MisplacedValue(value, "ARG_NON_ASCII", "use printable ASCII, as this is part of a header");
  return text;
}

function inJson({ text, parameter }: PlaceholderValue, before: string): string {
  const inString = before.replace(/\\./gs, "").split('"').length % 2 === 0;
  if (inString) return JSON.stringify(text ?? "").slice(1, -1);
  if (text === undefined) return "null";
  return !parameter || isNumeric(parameter) || parameter.type === "boolean" ? text : JSON.stringify(text);
}

const inXml = ({ text = "" }: PlaceholderValue): string =>
  text.replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);

function fillBody(template: string, contentType: string, lookup: Lookup): string {
  if (contentType.includes("urlencoded")) return fillPairs(template, lookup);
  if (/xml|html/.test(contentType)) return fill(template, lookup, inXml);
  return /^text\/(?:plain|markdown)/.test(contentType) ? fill(template, lookup) : fill(template, lookup, inJson);
}

/** Each value is escaped for its place: host, path, query, header, or a JSON, form or XML body. */
export function buildRequest(
  { method, url, headers, body_template: body }: HttpTemplate,
  lookup: Lookup,
): FilledRequest {
  const present = Object.entries(headers).filter(([, template]) => !isOmitted(template, lookup));
  const filled = Object.fromEntries(
    present.map(([name, template]) => [name.toLowerCase(), fill(template, lookup, inHeader)]),
  );
  if (body !== undefined)
    filled["content-type"] ??= /^\s*(?:\[|\{\s*["}])/.test(body) ? "application/json" : "text/plain";
  const request = {
    method,
    ...fillUrl(url, lookup),
    headers: filled,
    body: body === undefined ? undefined : fillBody(body, filled["content-type"]?.toLowerCase() ?? "", lookup),
  };
  if (request.hostChosenBy && !URL.canParse(request.url))
    throw new MisplacedValue(request.hostChosenBy, "ARG_MALFORMED", "send a valid host");
  return request;
}

export function parseHttpUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    throw new Failure("the address is not an http or https URL");
  return url;
}
