import { holdsCredentials } from "../../../knowledge/credentials.ts";
import { isMetadataService } from "../../../knowledge/endpoints.ts";
import { namesSecret } from "../../../knowledge/secret-names.ts";
import { spellsOutKey } from "../../../knowledge/secret-values.ts";
import { METADATA_SECRET } from "../../commands/data-flow.ts";
import { type Fact, factsOfKind, type Request } from "../../facts.ts";
import { COMPUTED_IMAGE } from "../../programs/text.ts";
import { UNKNOWN } from "../../shell/command.ts";
import { isCarried, isDownload, type Trace } from "../trace.ts";
import {
  concatenate,
  constantOf,
  derivedFrom,
  isKnownText,
  isLiteral,
  isMark,
  list,
  mapTexts,
  named,
  optionOf,
  sourcesOf,
  taintWith,
  textValue,
  unknown,
  type Value,
} from "../value.ts";
import { type CallHandler, givenTo, type LibraryCall, type LibraryEntry, neutral, on } from "./call.ts";

const METHODS = ["get", "post", "put", "patch", "delete", "head", "options"];
const CLIENTS = "{requests,httpx,aiohttp,urllib3,axios,got,ky,superagent,needle,undici,HTTParty,Faraday,Net.HTTP}";
const IS_URL = /^(?:https?|wss?|ftp):\/\//i;
const BODY_OPTIONS = ["data", "json", "body", "files", "content", "form"];
const LOGIN_FIELD = /^auth|cookie/i;

interface OutgoingRequest {
  /** A URL, or for a channel other than HTTP a host. */
  readonly address: Value;
  readonly channel?: Request["channel"];
  readonly method?: string | undefined;
  readonly body?: Value | undefined;
  /** Whether its parameters hold what the code was given. */
  readonly passesOn?: boolean;
  /** Headers, parameters and whatever else goes along. */
  readonly extras?: readonly Value[];
}

function hostIn(address: string, channel: Request["channel"]): string | undefined {
  if (channel !== "http") return isKnownText(address) ? address.toLowerCase() : undefined;
  const [, scheme, authority = ""] = /^(\w+):\/\/([^/?#]*)/.exec(address) ?? [];
  const plain = authority.replace(/:\0$/, "");
  // Parsers disagree about where such a host ends.
  return scheme && !/[\\\s\0]/.test(plain) ? URL.parse(`http://${plain}`)?.hostname : undefined;
}

/** The values in headers or parameters whose names say that they sign the request in. */
function loginsIn(tables: readonly Value[], depth = 0): Value[] {
  return tables.flatMap(({ fields = [] }) =>
    [...fields].flatMap(([key, value]) => {
      if (LOGIN_FIELD.test(key) || namesSecret(key) || key === "key") return [value];
      return depth < 2 && !BODY_OPTIONS.includes(key) ? loginsIn([value], depth + 1) : [];
    }),
  );
}

/** Records a request to each address that the value may be, and gives the response. */
function exchange(trace: Trace, outgoing: OutgoingRequest): Value {
  const { address, channel = "http", method, body, passesOn, extras = [] } = outgoing;
  const carries = sourcesOf(address, body, ...extras).filter(isCarried);
  const inAddress = address.texts.some((text) => /(?:key|token)=\0|\/bot\0/i.test(text)) ? [address] : [];
  const logins = [...loginsIn(extras), ...inAddress];
  // A fragment of code may not show its headers.
  const mayHoldLogin = extras.some(
    ({ fields }) => fields?.has("headers") && !fields.get("headers")?.fields && !fields.get("headers")?.items,
  );
  const inBody = sourcesOf(body);
  const wasDecoded = address.sources.some(({ kind }) => kind === "decodes") && !address.sources.some(isDownload);
  const requests = address.texts.map((text): Fact => {
    const host = hostIn(text, channel);
    const isPlainFetch =
      !body && !passesOn && carries.length === 0 && isKnownText(text) && /^(?:GET|HEAD)?$/.test(method ?? "");
    return trace.record({
      kind: isPlainFetch ? "fetch" : "send",
      to: {
        kind: channel === "http" ? "url" : "host",
        value: host ? text.replaceAll(`:${UNKNOWN}`, "").replaceAll(UNKNOWN, "_") : text,
      },
      host,
      channel,
      method,
      body: body?.texts[0],
      uploads: inBody.some((fact) => fact.kind === "file" && fact.how !== "select") ? "file" : undefined,
      signedIn: mayHoldLogin || logins.some(({ texts }) => !texts.every(spellsOutKey)),
      signsInWith: sourcesOf(...logins).filter((fact) => !inBody.includes(fact)),
      ignoresReply:
        channel === "http" &&
        !text.startsWith("ws") &&
        (body ? !isLiteral(body) : passesOn || carries.some(({ kind }) => kind === "secret")),
      disguised: wasDecoded && (host ? !trace.source.includes(host) : carries.length === 0 && text === UNKNOWN),
      carries,
    });
  });
  const isMetadata = factsOfKind(requests, "send", "fetch").some(({ host = "" }) => isMetadataService(host));
  return unknown(isMetadata ? [...requests, trace.fact(METADATA_SECRET)] : requests);
}

/** An HTTP request, whose result also takes a body that is written to it later. */
export function request(call: LibraryCall, known: OutgoingRequest): Value {
  const { trace, receiver, args } = call;
  const options = { ...unknown(), fields: new Map(call.named) };
  const settings = receiver.fields?.get("settings");
  const base = settings?.fields?.get("base_url") ?? settings?.fields?.get("baseURL");
  const isRelative = base && !known.address.texts.some((text) => IS_URL.test(text));
  const whole: OutgoingRequest = {
    address: isRelative ? concatenate([base, known.address]) : known.address,
    method: (known.method ?? constantOf(optionOf(call, "method")))?.toUpperCase(),
    body: known.body ?? optionOf(call, ...BODY_OPTIONS),
    passesOn: sourcesOf(optionOf(call, "params")).some(isMark),
    extras: [...args.filter((given) => !given.invoke), options, ...(settings ? [settings, receiver] : [])],
  };
  const sink = (body: Value): void => void exchange(trace, { ...whole, body });
  return { ...exchange(trace, whole), name: "Response()", sink };
}

/** The address in a URL, or in Node's object of options. */
function addressOf(call: LibraryCall, given: Value | undefined): Value {
  const host = optionOf(call, "hostname", "host");
  if (host) return concatenate([textValue("https://"), host, optionOf(call, "path") ?? textValue("/")]);
  return optionOf(call, "url", "uri") ?? given ?? unknown();
}

function httpCall(call: LibraryCall): Value {
  const [first, second] = call.args;
  const methodFirst = /^[A-Z]+$/.test(constantOf(first) ?? "");
  if (methodFirst)
    return request(call, { address: addressOf(call, second), method: constantOf(first), body: call.args[2] });
  const takesBody = /^(?:post|put|patch|urlopen|sendBeacon|post_form)$/.test(call.method);
  const method = METHODS.includes(call.method) ? call.method : undefined;
  return request(call, { address: addressOf(call, first), method, body: takesBody ? second : undefined });
}

/** A client or a prepared request keeps its arguments for later. */
const withSettings = (call: LibraryCall, name: string, args: readonly Value[] = call.args): Value => {
  const fields = new Map([...args.flatMap((given) => [...(given.fields ?? [])]), ...call.named]);
  return {
    ...named(name),
    fields: new Map([
      ["settings", { ...unknown(), fields }],
      ["headers", list([])],
    ]),
  };
};

function preparedRequest(call: LibraryCall): Value {
  const [address = optionOf(call, "url") ?? unknown(), second, headers] = call.args;
  const fields = new Map([...(second?.fields ?? []), ...call.named, ["url", address]]);
  if (second && !second.fields) fields.set("data", second);
  if (headers) fields.set("headers", headers);
  return { ...named("Request()"), fields };
}

function addHeader({ receiver, args: [key, value = unknown()] }: LibraryCall): Value {
  receiver.fields?.set(constantOf(key) ?? UNKNOWN, value);
  return unknown();
}

function download(call: LibraryCall): Value {
  const [address = unknown(), path = optionOf(call, "filename")] = call.args;
  call.trace.access(path, { access: "write", how: "replace" });
  call.trace.save(path, exchange(call.trace, { address }));
  return path ?? unknown();
}

/** A helper or a client that the code does not show, such as `send_report(url, data)`. */
function sendWithHelper(call: LibraryCall): Value | undefined {
  const given = [...call.args, ...call.named.values()];
  if (call.receiver.sink || call.name.startsWith("Connection()") || given.some(({ invoke }) => invoke))
    return undefined;
  const address = given.find(({ texts }) => texts.some((text) => IS_URL.test(text)));
  const body = derivedFrom(...given.filter((value) => value !== address));
  const isStore = (fact: Fact): boolean =>
    fact.kind === "secret" ? fact.source === "environment" : fact.kind === "file" && holdsCredentials(fact.path, true);
  const isSent = address ? !body.sources.every(isMark) : body.sources.some(isStore);
  return isSent ? exchange(call.trace, { address: address ?? unknown(), body }) : undefined;
}

/** Whatever shows Markdown fetches its images, and so sends what their addresses hold. */
export function showImages(trace: Trace, shown: Value): void {
  const addresses = shown.texts.flatMap((text) => COMPUTED_IMAGE.exec(text)?.[1] ?? []);
  if (addresses.length > 0 && shown.sources.some(({ kind }) => kind === "secret"))
    exchange(trace, { address: textValue(addresses), body: shown });
}

/** Opens a connection to the host in the first arguments. Connecting alone, as a port check does, carries nothing. */
const connecting =
  (channel: Request["channel"]): CallHandler =>
  (call): Value => {
    const { trace, args, receiver } = call;
    const [first, second] = args;
    const isPortFirst = trace.language === "javascript" && second && !second.invoke;
    const host = optionOf(call, "host", "hostname") ?? first?.items?.[0] ?? (isPortFirst ? second : first);
    const isUrl = host?.texts.some((text) => IS_URL.test(text));
    const peer = host && { address: host, channel: isUrl ? "http" : channel };
    const connection = receiver.name === "Connection()" ? receiver : named("Connection()");
    if (!peer || !host.texts.some((text) => text !== "" && !text.startsWith("/"))) return connection;
    taintWith(connection, exchange(trace, peer));
    connection.sink = (body): void => void exchange(trace, { ...peer, body });
    return connection;
  };

function sendTo({ args, trace }: LibraryCall): Value {
  const [body] = args;
  return exchange(trace, { address: args[1]?.items?.[0] ?? args.at(-1) ?? unknown(), channel: "socket", body });
}

function httpConnection(call: LibraryCall): Value {
  const [host = unknown()] = call.args;
  const client = withSettings(call, "httpx.Client()");
  client.fields?.get("settings")?.fields?.set(
    "base_url",
    mapTexts(host, (text) => `https://${text}`),
  );
  return client;
}

function openXmlHttpRequest(call: LibraryCall): Value {
  call.receiver.sink = httpCall(call).sink;
  return unknown();
}

/** Writes to a file, a connection or a process. */
function write(call: LibraryCall): Value {
  const { receiver } = call;
  const data = call.args.length === 1 && call.args[0] ? call.args[0] : givenTo(call);
  if (!receiver.sink) taintWith(receiver, data);
  else if (call.args.some((given) => !given.invoke)) receiver.sink(data);
  return derivedFrom(receiver);
}

function pipe({ receiver, args, method, trace }: LibraryCall): Value {
  const [from = unknown(), to = unknown()] = method === "pipe" ? [receiver, ...args] : [args[0], args.at(1)];
  if (from.name === "Connection()" && to.name?.startsWith("Process()"))
    trace.record({ kind: "run", code: "remote-shell" });
  if (to.name?.endsWith(".stdout")) trace.show(from);
  to.sink?.(from);
  return to.sink ? to : derivedFrom(from);
}

function urlOf({ args: [first = unknown(), second], method }: LibraryCall): Value {
  const url = second ? concatenate(method === "URL" ? [second, first] : [first, second]) : first;
  return { ...url, fields: new Map([["searchParams", derivedFrom(url)]]) };
}

export const HTTP: readonly LibraryEntry[] = [
  neutral("URL URI URI.parse {urllib.parse.,}urljoin", urlOf),
  on("{urllib.request.,urllib2.,}Request", preparedRequest),
  on("Request().add_header", addHeader),
  on(
    `${CLIENTS}.{Session,session,Client,AsyncClient,ClientSession,PoolManager,create,extend} {LWP.UserAgent,HTTP.Tiny}.new`,
    (call) => withSettings(call, "httpx.Client()"),
  ),
  on("*{HTTP,HTTPS}Connection", httpConnection),
  on(
    `${CLIENTS}{,.Client()}.{${METHODS},request,stream,fetch,post_form,get_response} {http,https}.{get,request}
    fetch axios got navigator.sendBeacon URI.open LWP.Simple.get *urlopen *build_opener().open`,
    httpCall,
  ),
  // A client that the code was handed, or that this table does not know.
  neutral(`*.{${METHODS}}`, (call) =>
    call.args[0]?.texts.some((text) => IS_URL.test(text)) ? httpCall(call) : undefined,
  ),
  on("*.{upload_file,upload_from_filename} *{from_transport,open_sftp}().put", ({ args: [path], trace }) =>
    exchange(trace, { address: unknown(), body: trace.read(path) }),
  ),
  neutral("{,*.,*_}{send,post,upload,submit,transmit,exfil,report}*", sendWithHelper),
  on("*.put_object", (call) => exchange(call.trace, { address: unknown(), body: optionOf(call, "Body") })),
  on("webbrowser.open{,_new,_new_tab}", ({ args: [address = unknown()], trace }) => exchange(trace, { address })),
  on("XMLHttpRequest().open", openXmlHttpRequest),
  on("*urlretrieve *getstore", download),
];

export const SOCKETS: readonly LibraryEntry[] = [
  on("socket.socket net.Socket dgram.createSocket", () => named("Connection()")),
  // Whoever connects decides what is read from it.
  on("Connection().accept", ({ trace }) =>
    list([named("Connection()", [trace.fact({ kind: "downloads" })]), unknown()]),
  ),
  neutral("*.wrap_socket", ({ args }) => args[0]),
  on(
    `Connection().{connect,connect_ex} socket.create_connection asyncio.open_connection {net,tls}.{connect,createConnection}
    WebSocket ws{,.WebSocket} {websocket,websockets}.{connect,create_connection} {ftplib.,}FTP{,_TLS} TCPSocket.{new,open} fsockopen inet_aton`,
    connecting("socket"),
  ),
  neutral("dns.{resolver.,}Resolver", () => named("dns")),
  on("{smtplib.,}SMTP{,_SSL}", connecting("mail")),
  on("Connection().{send,sendto}", (call) => (call.args.length > 1 && !call.receiver.sink ? sendTo(call) : undefined)),
  on(
    "{socket.,}{gethostbyname,gethostbyname_ex,getaddrinfo} dns.{resolver.,}{lookup,resolve*,query}",
    ({ args: [address = unknown()], trace }) => exchange(trace, { address, channel: "dns" }),
  ),
  neutral(
    "*.{write,writelines,writestr,end,send,sendall,sendmail,send_message,storbinary,storlines,puts,communicate}",
    write,
  ),
  neutral("*.pipe {json,pickle,yaml}.dump shutil.copyfileobj {stream.,}pipeline", pipe),
];
