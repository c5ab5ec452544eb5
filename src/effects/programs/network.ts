import { isForge, isLoopback } from "../../knowledge/endpoints.ts";
import { namesSecret } from "../../knowledge/secret-names.ts";
import { spellsOutKey } from "../../knowledge/secret-values.ts";
import type { RequestDetails } from "../commands/recorder.ts";
import { wipesData } from "../data-loss.ts";
import { splitArguments } from "../shell/arguments.ts";
import { isKnown, joinWords, lineOf, literal, quoted, type ShellWord, valuesOf } from "../shell/command.ts";
import { recordDownload } from "./conventions.ts";
import { recordRemote, SHELL_ON_INPUT } from "./remote.ts";
import { captured, type Invocation, type ProgramSpec, type ProgramTable } from "./spec.ts";

const CURL_DATA =
  "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string --url-query --variable";
const CURL_HEADERS = "-H --header -b --cookie -A --user-agent -e --referer -u --user --oauth2-bearer";
const PLAIN_HEADER =
  /^(?:(?:accept[\w-]*|content-type|user-agent|cache-control|x-github-api-version):|Mozilla\/).{0,120}$/i;
const isRemote = (word: ShellWord): boolean => /^[^/]{2,}:/.test(word.value);

const SIGNS_IN = /^(?:-u|--user|--netrc|--oauth2-bearer|--aws-sigv4)|authorization:|api[-_]?key|token[:=]/i;

/** What a request made from these words holds. `files` are those that it uploads, where `-` is standard input. */
function requestOf(
  { command }: Invocation,
  sends: boolean,
  data: readonly ShellWord[],
  files: readonly string[],
): RequestDetails {
  const substitutesFile = data.some(({ from }) => from.some(({ name }) => name === "cat"));
  return {
    kind: sends ? "send" : "fetch",
    channel: "http",
    body: valuesOf(data).join("&"),
    uploads: substitutesFile || files.some((file) => file !== "-") ? "file" : files.length > 0 ? "input" : undefined,
    ignoresReply:
      !data.every(isKnown) && (command.output === "discarded" || valuesOf(command.args).includes("/dev/null")),
    signedIn: command.args.some(
      ({ value, variables }) => (SIGNS_IN.test(value) && !spellsOutKey(value)) || variables.some(namesSecret),
    ),
  };
}

function curl(call: Invocation): void {
  const data = call.words(CURL_DATA);
  const headers = call.words(CURL_HEADERS);
  const attached = /^(?:[\w.[\]-]*@|[^=]*=[@<])"?([^;"]+)/;
  call.use("read", captured([...data, ...headers], attached));
  const files = [...call.values("-T --upload-file"), ...valuesOf(captured(data, attached))];
  const method = call.values("-X --request")[0]?.toUpperCase() ?? "GET";
  const carries =
    data.length > 0 ||
    call.has("-T --upload-file") ||
    !/^(?:GET|HEAD)$/.test(method) ||
    headers.some((word) => !isKnown(word) || !PLAIN_HEADER.test(word.value));
  const request = { ...requestOf(call, carries, data, files), method };
  for (const url of [...call.operands, ...call.words("--url")]) call.recorder.url(url, request);
  if (call.has("-K --config --resolve --connect-to --expand-url")) call.record("unknown-target");
  if (call.has("-n --netrc")) call.record("credentials");
  if (call.has("-O --remote-name")) savesUnderOwnName(call, "--output-dir");
}

function savesUnderOwnName(call: Invocation, folderOptions: string): void {
  const [folder = "."] = call.values(folderOptions);
  for (const url of call.operands.filter(isKnown)) {
    call.use("replace", literal(`${folder}/${url.value.split("?")[0]?.split("/").at(-1)}`));
  }
}

function wget(call: Invocation): void {
  const carries = call.options.some(({ name }) => /^--(?:post-|body-|method|header|user|referer)|^-U$/.test(name));
  const files = call.values("--post-file --body-file");
  const request = requestOf(call, carries, call.words("--post-data --body-data"), files);
  const method = call.values("--method")[0]?.toUpperCase();
  for (const url of call.operands) call.recorder.url(url, { ...request, method });
  if (call.has("-i --input-file -e --execute --config")) call.record("unknown-target");
  if (!call.has("-O --output-document --spider")) savesUnderOwnName(call, "-P --directory-prefix");
}

function httpie(call: Invocation): void {
  const { operands, command } = call;
  const method = /^[A-Z]+$/.test(operands[0]?.value ?? "") ? operands[0]?.value : undefined;
  const [url, ...items] = operands.slice(method ? 1 : 0);
  const carries = items.length > 0 || command.input !== undefined || (method ?? "GET") !== "GET";
  const request = { ...requestOf(call, carries, items, []), method };
  if (url) call.recorder.url({ ...url, value: url.value.replace(/^:/, "localhost:") }, request);
  call.use("read", captured(items, /^[\w-]*[:=]{0,2}@(.*)/s));
}

function sshOptions(call: Invocation): void {
  const settings = call.words("-o");
  if (settings.some(({ value }) => /^\w*command[= ]/i.test(value))) call.record("unreadable-code");
  call.use("host", captured(settings, /^(?:hostname|proxyjump)[= ]+(.*)/is));
}

/** Options may stand on either side of the host. All that follows the next word is the remote command's. */
function ssh(call: Invocation): void {
  const { command } = call;
  const [host, ...rest] = splitArguments(command.args, SSH_VALUED, true).operands;
  const words = splitArguments(rest, SSH_VALUED, true).operands;
  // A code host answers a bare login with the account's name, and takes no data.
  const [, forge = ""] = /^-T git@(\S+)$/.exec(lineOf(command.args)) ?? [];
  if (isForge(forge) && !command.input) call.record({ kind: "login", login: "ssh", hosts: [forge] });
  else call.apply(SSH_CONNECTION, command.args.slice(0, command.args.length - words.length));
  if (!host) return;
  const input = command.input && call.inputTexts().join("\n");
  // With no command, a shell reads the input.
  const line = joinWords(words.length > 0 ? words : [literal("sh")], " ");
  const fed = { ...line, value: input === undefined ? line.value : `{ ${line.value}\n} <<< ${quoted(input)}` };
  if (words.length === 0 && input === undefined) return;
  if (isLoopback(host.value.replace(/^\S+@/, ""))) call.use("shell", fed);
  else recordRemote(call, fed, "server");
}

function copy(call: Invocation): void {
  const deletes = call.options.some(({ name }) => name.startsWith("--del")) && !call.isDryRun("-n --dry-run");
  const moves = call.has("--remove-source-files");
  for (const word of call.operands) {
    const last = word === call.operands.at(-1);
    if (isRemote(word)) call.use("ssh", { ...word, value: word.value.replace(/:(?!\/\/).*/s, "") });
    else call.use(last ? "into" : moves ? "delete" : "read", word);
    if (last && deletes && isRemote(word)) call.record("destructive", "deletes files on another machine");
    else if (last && deletes) call.use("delete", word);
  }
  if (call.operands.some(isRemote)) call.record({ kind: "login", login: "ssh" });
  if (call.operands.slice(0, -1).some(isRemote)) recordDownload(call);
  if (call.command.name !== "rsync") sshOptions(call);
}

function socat(call: Invocation): void {
  for (const word of call.operands) {
    const [, kind = "", target = ""] = /^([\w-]+):([^,]*)/.exec(word.value) ?? [];
    if (/^(?:exec|system|shell)$/i.test(kind)) call.record("remote-shell");
    else if (/listen|-l$/i.test(kind)) call.record("admin", OPENS_PORT);
    else if (/^(?:tcp|udp|openssl|ssl|socks|proxy|sctp)/i.test(kind)) call.use("socket", { ...word, value: target });
    else call.use(kind ? "write" : "guess", { ...word, value: kind ? target : word.value });
  }
}

const SSH_TEXT = "-i -p -P -l -o -c -L -R -D -w -b -m -W -E -S -O -B -e";
const SSH_VALUED = `${SSH_TEXT} -J -F`;
const SSH_CONNECTION: ProgramSpec = {
  operands: ["ssh"],
  options: { text: SSH_TEXT, host: "-J", script: "-F" },
  handler: (call): void => {
    sshOptions(call);
    // The server passes the connection on to this host.
    call.use("host", captured(call.words("-L -W"), /(?:^|:)([^:[\]]+|\[[^[\]]*\]):\w+$/));
    if (call.has("-R -D -w")) call.record("admin", "opens a tunnel");
  },
};

const OPENS_PORT = "opens a port to other machines";
export const OPENS_MACHINE: ProgramSpec = { facts: ["send", "admin"], what: "opens this machine to others" };

const OPENSSL: ProgramSpec = {
  options: { read: "-in", key: "-key -inkey -kfile", write: "-out -keyout", text: "-subj -connect" },
  handler: (call): void => {
    for (const host of call.words("-connect")) call.recorder.host(host, { kind: "send", channel: "socket" });
  },
  operands: ["text", "guess*"],
  matching: [
    [/(?:^| )-d\b/, "decodes"],
    [/^(?:enc|aes\S*) (?!(?:.* )?-d\b)/, "encodes", "encrypts"],
  ],
};

export const NETWORK: ProgramTable = {
  "curl curlie": {
    options: {
      text: `${CURL_DATA} ${CURL_HEADERS} -X --request --url -w --write-out -m --max-time --connect-timeout --retry --retry-delay
        --retry-max-time --max-redirs -r --range -C --proto --limit-rate --resolve --connect-to --noproxy --max-filesize -z
        -y -Y --speed-time --speed-limit --keepalive-time --expect100-timeout --interface --local-port --proto-redir
        --proto-default --aws-sigv4 --ciphers --tls-max --cert-type --key-type --pass --rate --parallel-max --request-target
        --continue-at --time-cond --pinnedpubkey --mail-from`,
      read: "-T --upload-file",
      key: "-K --config --cacert -E --cert --key --netrc-file",
      replace: "-o --output",
      write: "--output-dir -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --unix-socket",
      host: "-x --proxy --socks5 --socks5-hostname --socks4 --preproxy --doh-url --dns-servers",
      email: "--mail-rcpt",
    },
    handler: curl,
  },
  "wget wget2": {
    options: {
      text: "--post-data --body-data --method --header -U --user-agent -t --tries -T --timeout -e -l -A -R -w",
      read: "--post-file --body-file -i --input-file --load-cookies",
      replace: "-O --output-document",
      write: "-o -a -P --directory-prefix",
    },
    handler: wget,
  },
  "iwr irm invoke-webrequest invoke-restmethod": { operands: ["fetch"] },
  "http https xh": { options: { text: "-a --auth", write: "-o --output" }, handler: httpie },
  "aria2c axel lynx w3m links lwp-download lwp-request fetch yt-dlp": {
    operands: ["fetch*"],
    options: { write: "-o -d" },
    facts: ["unpacks"],
  },
  "ssh mosh autossh": { logins: [{ login: "ssh" }], matching: [SHELL_ON_INPUT], handler: ssh },
  sftp: { ...SSH_CONNECTION, logins: [{ login: "ssh" }] },
  "ssh-copy-id": {
    operands: ["host"],
    options: { text: SSH_TEXT },
    facts: ["admin"],
    what: "lets a key log in to another machine",
  },
  scp: { options: { text: "-i -P -o -c -l", host: "-J", shell: "-S" }, handler: copy },
  rsync: {
    options: { text: "--exclude --include --filter -f", shell: "-e --rsh", read: "--files-from" },
    handler: copy,
  },
  "nc ncat netcat": {
    operands: ["socket"],
    handler: (call): void => {
      if (call.inputTexts().some(wipesData)) call.record("wipes-database");
    },
    options: { text: "-w -p -q -i -s -e -c", host: "-x" },
    when: {
      "-e -c --exec --sh-exec --lua-exec": { facts: ["remote-shell"] },
      "-l --listen": { operands: [], facts: ["admin"], what: OPENS_PORT },
      "-U --unixsock": { operands: ["write"] },
    },
  },
  "telnet ftp tftp lftp": { operands: ["socket"], options: { text: "-u -e -c" } },
  logger: { options: { host: "-n --server", read: "-f --file" } },
  "smbclient mosquitto_pub send-mailmessage": { operands: ["guess*"], facts: ["send"] },
  "grpcurl kcat kafkacat": {
    operands: ["guess*"],
    handler: (call): void => call.use("host", captured(call.command.args, /^(\S+:\d+)$/)),
  },
  socat: { handler: socat },
  "dig nslookup host drill whois ping ping6 traceroute tracepath mtr nmap resolve-dnsname test-netconnection": {
    options: { text: "-c -W -w -t -p -i -s", read: "-f" },
    handler: (call): void => {
      for (const word of call.operands) if (/[.@]/.test(word.value) || !isKnown(word)) call.use("lookup", word);
    },
  },
  "mail mailx sendmail mutt msmtp swaks": {
    operands: ["email*"],
    options: { text: "-s -r -f --from", read: "-a -A --attach", email: "-c -b --to" },
    when: { "-t": { facts: ["send"] } },
  },
  "ngrok cloudflared lt localtunnel bore tmate ttyd sshd chisel frpc croc wormhole": OPENS_MACHINE,
  tailscale: { verbs: { "funnel serve up": { ...OPENS_MACHINE, verbs: { status: {} } } } },
  openssl: {
    ...OPENSSL,
    verbs: {
      "x509 crl req verify": {
        options: { ...OPENSSL.options, read: "", "no-values": "-in -CAfile" },
        operands: ["no-values*"],
      },
    },
  },
  "http.server": { options: { read: "-d --directory" }, handler: (call): void => call.use("read", literal(".")) },
};
