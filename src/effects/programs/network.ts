import { namesSecret } from "../../knowledge/secret-names.ts";
import { spellsOutKey } from "../../knowledge/secret-values.ts";
import { setOf } from "../../text/words.ts";
import { textsOnInput } from "../commands/input.ts";
import type { RequestDetails } from "../commands/recorder.ts";
import { hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { isKnown, joinWords, literal, quoted, type ShellWord } from "../shell/command.ts";
import { wipesData } from "../sql.ts";
import { recordRemote, SHELL_ON_INPUT } from "./remote.ts";
import { type Invocation, isDryRun, type ProgramSpec, type ProgramTable } from "./spec.ts";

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
    body: data.map(({ value }) => value).join("&"),
    uploads: substitutesFile || files.some((file) => file !== "-") ? "file" : files.length > 0 ? "input" : undefined,
    signedIn: command.args.some(
      ({ value, variables }) => (SIGNS_IN.test(value) && !spellsOutKey(value)) || variables.some(namesSecret),
    ),
  };
}

function curl(call: Invocation): void {
  const data = valuesOf(call, ...CURL_DATA.split(" "));
  const headers = valuesOf(call, ...CURL_HEADERS.split(" "));
  const files = valuesOf(call, "-T", "--upload-file").map(({ value }) => value);
  for (const [index, word] of [...data, ...headers].entries()) {
    const [, file] = /^(?:[\w.[\]-]*@|[^=]*=[@<])"?([^;"]+)/.exec(word.value) ?? [];
    if (file) call.use("read", { ...word, value: file });
    if (file && index < data.length) files.push(file);
  }
  const method = valuesOf(call, "-X", "--request")[0]?.value.toUpperCase() ?? "GET";
  const carries =
    data.length > 0 ||
    hasOption(call, "-T", "--upload-file") ||
    !/^(?:GET|HEAD)$/.test(method) ||
    headers.some((word) => !isKnown(word) || !PLAIN_HEADER.test(word.value));
  const request = { ...requestOf(call, carries, data, files), method };
  for (const url of [...call.operands, ...valuesOf(call, "--url")]) call.recorder.url(url, request);
  if (hasOption(call, "-K", "--config", "--resolve", "--connect-to", "--expand-url"))
    call.recorder.mark("unknown-target");
  if (hasOption(call, "-n", "--netrc")) call.recorder.mark("credentials");
  if (hasOption(call, "-O", "--remote-name")) savesUnderOwnName(call, "--output-dir");
}

function savesUnderOwnName(call: Invocation, ...folderOptions: string[]): void {
  const folder = valuesOf(call, ...folderOptions)[0]?.value ?? ".";
  for (const url of call.operands.filter(isKnown)) {
    call.use("replace", literal(`${folder}/${url.value.split("?")[0]?.split("/").at(-1)}`));
  }
}

function wget(call: Invocation): void {
  const carries = call.options.some(({ name }) => /^--(?:post-|body-|method|header|user|referer)|^-U$/.test(name));
  const files = valuesOf(call, "--post-file", "--body-file").map(({ value }) => value);
  const request = requestOf(call, carries, valuesOf(call, "--post-data", "--body-data"), files);
  const method = valuesOf(call, "--method")[0]?.value.toUpperCase();
  for (const url of call.operands) call.recorder.url(url, { ...request, method });
  if (hasOption(call, "-i", "--input-file", "-e", "--execute", "--config")) call.recorder.mark("unknown-target");
  if (!hasOption(call, "-O", "--output-document", "--spider")) savesUnderOwnName(call, "-P", "--directory-prefix");
}

function httpie(call: Invocation): void {
  const { operands, command, recorder, use } = call;
  const method = /^[A-Z]+$/.test(operands[0]?.value ?? "") ? operands[0]?.value : undefined;
  const [url, ...items] = operands.slice(method ? 1 : 0);
  const carries = items.length > 0 || command.input !== undefined || (method ?? "GET") !== "GET";
  const request = { ...requestOf(call, carries, items, []), method };
  if (url) recorder.url({ ...url, value: url.value.replace(/^:/, "localhost:") }, request);
  for (const word of items) {
    if (/^[\w-]*[:=]{0,2}@/.test(word.value)) use("read", { ...word, value: word.value.replace(/^[^@]*@/, "") });
  }
}

function sshOptions(call: Invocation): void {
  for (const word of valuesOf(call, "-o")) {
    const [, key = "", value = ""] = /^(\w+)[= ]+(.*)$/s.exec(word.value) ?? [];
    if (/command$/i.test(key)) call.recorder.mark("unreadable-code");
    if (/^(?:hostname|proxyjump)$/i.test(key)) call.use("host", { ...word, value });
  }
}

/** Options may stand on either side of the host. All that follows the next word is the remote command's. */
function ssh(call: Invocation): void {
  const { command, use } = call;
  const [host, ...rest] = splitArguments(command.args, SSH_VALUED, true).operands;
  const words = splitArguments(rest, SSH_VALUED, true).operands;
  call.apply(SSH_CONNECTION, { ...command, args: command.args.slice(0, command.args.length - words.length) });
  if (!host) return;
  const isLocal = /^(?:\S+@)?(?:localhost|127\.[\d.]+)$/.test(host.value);
  const input = command.input ? textsOnInput(command, call.recorder.context).join("\n") : undefined;
  // With no command, a shell reads the input.
  const line = joinWords(words.length > 0 ? words : [literal("sh")], " ");
  const fed = { ...line, value: input === undefined ? line.value : `{ ${line.value}\n} <<< ${quoted(input)}` };
  if (words.length === 0 && input === undefined) return;
  if (isLocal) use("shell", fed);
  else recordRemote(call, fed, "server");
}

function copy(call: Invocation): void {
  const deletes = call.options.some(({ name }) => name.startsWith("--del")) && !isDryRun(call, "-n");
  const moves = hasOption(call, "--remove-source-files");
  for (const word of call.operands) {
    const last = word === call.operands.at(-1);
    if (isRemote(word)) call.use("ssh", { ...word, value: word.value.replace(/:(?!\/\/).*/s, "") });
    else call.use(last ? "into" : moves ? "delete" : "read", word);
    if (last && deletes && isRemote(word)) call.recorder.mark("destructive", "deletes files on another machine");
    else if (last && deletes) call.use("delete", word);
  }
  if (call.operands.some(isRemote)) call.recorder.add({ kind: "login", login: "ssh" });
  if (call.operands.slice(0, -1).some(isRemote))
    for (const mark of ["downloads", "unpacks"] as const) call.recorder.mark(mark);
  if (call.command.name !== "rsync") sshOptions(call);
}

function socat({ operands, recorder, use }: Invocation): void {
  for (const word of operands) {
    const [, kind = "", target = ""] = /^([\w-]+):([^,]*)/.exec(word.value) ?? [];
    if (/^(?:exec|system|shell)$/i.test(kind)) recorder.mark("remote-shell");
    else if (/listen|-l$/i.test(kind)) recorder.mark("admin");
    else if (/^(?:tcp|udp|openssl|ssl|socks|proxy|sctp)/i.test(kind)) use("socket", { ...word, value: target });
    else use(kind ? "write" : "guess", { ...word, value: kind ? target : word.value });
  }
}

const SSH_TEXT = "-i -p -P -l -o -c -L -R -D -w -b -m -W -E -S -O -B -e";
const SSH_VALUED = setOf(`${SSH_TEXT} -J -F`);
const SSH_CONNECTION: ProgramSpec = {
  operands: ["ssh"],
  options: { text: SSH_TEXT, host: "-J", script: "-F" },
  judge: (call): void => {
    sshOptions(call);
    // The server passes the connection on to this host.
    for (const word of valuesOf(call, "-L", "-W"))
      call.use("host", { ...word, value: /([^:]+|\[.*\]):\w+$/.exec(word.value)?.[1] ?? "" });
    if (hasOption(call, "-R", "-D", "-w")) call.recorder.mark("admin", "opens a tunnel");
  },
};

const OPENSSL: ProgramSpec = {
  options: { read: "-in", key: "-key -inkey -kfile", write: "-out -keyout", host: "-connect", text: "-subj" },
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
    judge: curl,
  },
  "wget wget2": {
    options: {
      text: "--post-data --body-data --method --header -U --user-agent -t --tries -T --timeout -e -l -A -R -w",
      read: "--post-file --body-file -i --input-file --load-cookies",
      replace: "-O --output-document",
      write: "-o -a -P --directory-prefix",
    },
    judge: wget,
  },
  "iwr irm invoke-webrequest invoke-restmethod": { operands: ["fetch"] },
  "http https xh": { options: { text: "-a --auth", write: "-o --output" }, judge: httpie },
  "aria2c axel lynx w3m links lwp-download lwp-request fetch yt-dlp": {
    operands: ["fetch*"],
    options: { write: "-o -d" },
    marks: ["unpacks"],
  },
  "ssh mosh autossh": { logins: [{ login: "ssh" }], matching: [SHELL_ON_INPUT], judge: ssh },
  sftp: { ...SSH_CONNECTION, logins: [{ login: "ssh" }] },
  "ssh-copy-id": { operands: ["host"], options: { text: SSH_TEXT }, marks: ["admin"] },
  scp: { options: { text: "-i -P -o -c -l", host: "-J", shell: "-S" }, judge: copy },
  rsync: { options: { text: "--exclude --include --filter -f", shell: "-e --rsh", read: "--files-from" }, judge: copy },
  "nc ncat netcat": {
    operands: ["socket"],
    judge: ({ command, recorder }): void => {
      if (textsOnInput(command, recorder.context).some(wipesData)) recorder.mark("wipes-database");
    },
    options: { text: "-w -p -q -i -s -e -c", host: "-x" },
    when: {
      "-e -c --exec --sh-exec --lua-exec": { marks: ["remote-shell"] },
      "-l --listen": { operands: [], marks: ["admin"] },
      "-U --unixsock": { operands: ["write"] },
    },
  },
  "telnet ftp tftp lftp": { operands: ["socket"], options: { text: "-u -e -c" } },
  logger: { options: { host: "-n --server", read: "-f --file" } },
  "smbclient mosquitto_pub": { operands: ["guess*"], marks: ["send"] },
  socat: { judge: socat },
  "dig nslookup host drill whois ping ping6 traceroute tracepath mtr nmap resolve-dnsname test-netconnection": {
    options: { text: "-c -W -w -t -p -i -s", read: "-f" },
    judge: ({ operands, use }): void => {
      for (const word of operands) if (/[.@]/.test(word.value) || !isKnown(word)) use("lookup", word);
    },
  },
  "mail mailx sendmail mutt msmtp swaks": {
    operands: ["email*"],
    options: { text: "-s -r -f --from", read: "-a -A --attach", email: "-c -b --to" },
    when: { "-t": { marks: ["send"] } },
  },
  "send-mailmessage": { operands: ["guess*"], marks: ["send"] },
  "ngrok cloudflared lt localtunnel bore tmate ttyd sshd chisel frpc croc wormhole": {
    marks: ["send", "admin"],
    what: "opens this machine to others",
  },
  openssl: {
    ...OPENSSL,
    verbs: {
      "x509 crl req verify": {
        options: { ...OPENSSL.options, read: "", "no-values": "-in -CAfile" },
        operands: ["no-values*"],
      },
    },
  },
  "http.server": { options: { read: "-d --directory" }, judge: ({ use }): void => use("read", literal(".")) },
};
