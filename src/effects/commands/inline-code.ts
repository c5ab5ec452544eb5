import { namesSecret } from "../../knowledge/secret-names.ts";
import type { Access } from "../facts.ts";
import { literal, type ShellWord } from "../shell/command.ts";
import type { ScriptLanguage } from "../shell/interpreters.ts";
import { type Analyser, URL_LIKE } from "./program-spec.ts";
import type { FactRecorder } from "./recorder.ts";
import { absolute, isAbsolute } from "./setting.ts";

const SPAWNS =
  /\b(?:subprocess|child_process|popen\d?|Popen|passthru|shell_exec|proc_open|execSync|execFile\w*|spawn\w*|Open3|Deno\.Command)\b|\bos\.(?:system|exec\w+)|(?<!platform\.|\w)(?:system|qx)\b|\bdo shell script\b/;
const USES_FILES =
  /\b(?:open|fopen|Path|pathlib|shutil|glob|fs|File|FileUtils|Dir|IO|Deno|Bun|getline|file_\w+_contents|read\w*|load_dotenv|listdir|walk|connect)\b/;
const WRITES =
  /(?<!std(?:out|err)\.)\b(?:write\w*|append(?:File)\w*|file_put_contents|createWriteStream|copy(?:file|tree|File\w*|2)|cpSync|rename\w*|symlink\w*|chmod\w*|truncate\w*)\s*\(/;
const DELETES =
  /\b(?:rmtree|unlink\w*|rmdir\w*|rmSync|rm_rf?|remove_tree|removedirs)\b|\b(?:os|Deno)\.remove|\.rm\s*\(|File\.delete/;
const CONNECTS =
  /\b(?:urlopen|urlretrieve|requests\.(?!__version|exceptions)\w+|httpx|aiohttp|http\.client|HTTPS?Connection|smtplib|ftplib|axios|XMLHttpRequest|WebSocket|Net::\w+|LWP|HTTP::Tiny|URI\.open|curl_exec)\b|\bfetch\s*\(|\bhttps?\W{0,4}(?:get|request)\s*\(/;
const SOCKETS =
  /\b(?:socket\s*\(|create_connection|createConnection|fsockopen|TCPSocket|IO::Socket|gethostbyname)|\b(?:net|tls|dns)\W{0,4}(?:connect|Socket|lookup|resolve)/;
const POSTS = /\b(?:post|put|patch|delete|data|body|json\s*=|files|params|headers)\b|\+|\$\{|%|\bformat\b|\bf["']/i;
const FROM_HOME = /\bhomedir\b|\bPath\.home\b|\bDir\.home\b|\benv\.HOME\b|ENV\{HOME\}/;
const WHOLE_ENVIRONMENT =
  /\b(?:environ|(?:process|Bun|import\.meta)\.env)\b(?![.[]|\s*[,}])|\benviron\.(?:items|values)|\bprocess\["env"\](?![.[])|\bDeno\.env\.toObject|%ENV\b|\$_ENV\b(?!\[)|\bENV(?:\.(?:to_h|each|inspect)|\s*(?:$|[;)]))|\bgetenv\(\)/;
/** A copy of it is mostly made to hand to a child process. */
const COPIES_ENVIRONMENT = /\benviron\b(?:\.copy|\s*[,}])|\bprocess\.env\s*[,}]/;
const EVALUATES =
  /(?<![.\w])(?:exec|eval|Function|system|loadstring)\s*\(|\beval\b\s*[$`<a-z]|\b(?:os\.system|execSync|runIn\w{1,12}|(?:pickle|marshal)\.loads)\s*\(|\.then\(eval\)|\b(?:iex|invoke-expression)\b|scriptblock\]::create/i;
const FETCHES =
  /\b(?:urlopen|urlretrieve|requests\.get|httpx\.get|fetch\s*\(|https?['"]?\)?\.get|Net::HTTP|URI\.open|open-uri|LWP|file_get_contents\s*\(\s*['"]http|iwr|irm|invoke-webrequest|invoke-restmethod|download(?:string|file|data)|curl|wget)/i;
const DECODES =
  /b(?:16|32|64|85)decode|base64|\batob\b|fromhex|unhexlify|decompress|fromCharCode|\bchr\b|codecs\.decode|['"]hex['"]|\bunpack\b|rot_?13|\[::-1\]/i;
const MAX_STRINGS = 500;

export const evaluates = (code: string): boolean => EVALUATES.test(code);

/** Records that code fetches or decodes something, and that it runs it if it also evaluates anything. */
export function recordHiddenCode(code: string, evaluated: boolean, recorder: FactRecorder): void {
  const kind = FETCHES.test(code) ? "downloads" : DECODES.test(code) ? "decodes" : undefined;
  if (!kind) return;
  recorder.mark(kind);
  const source = recorder.facts.at(-1);
  if (kind === "downloads") recorder.mark("unpacks");
  if (evaluates(code))
    recorder.add({ kind: "run", code: kind === "downloads" ? "downloaded" : "decoded", source, evaluated });
}

/** Separates quoted strings from the code around them, in one pass. Each leaves `""` behind. */
function separate(code: string): { bare: string; strings: string[] } {
  const strings: string[] = [];
  let bare = "";
  for (let at = 0; at < code.length; ) {
    const mark = code[at] as string;
    if (!"\"'`".includes(mark)) {
      // An apostrophe in a comment opens no string.
      const comment = (mark === "#" || code.startsWith("//", at)) && /^\s?$/.test(code[at - 1] ?? "");
      const end = comment ? code.indexOf("\n", at) + 1 || code.length : at + 1;
      bare += code.slice(at, end);
      at = end;
      continue;
    }
    const quote = code.startsWith(mark.repeat(3), at) ? mark.repeat(3) : mark;
    let end = at + quote.length;
    while (end < code.length && !code.startsWith(quote, end)) end += code[end] === "\\" ? 2 : 1;
    const text = code.slice(at + quote.length, end);
    strings.push(text);
    // Module names and interpolations are code too.
    bare += /^(?:node:)?[a-z_/]+$/.test(text) || text.includes("${") ? `"${text}"` : '""';
    if (mark === "`") bare += "`";
    at = end + quote.length;
  }
  return { bare, strings };
}

function recordPaths(bare: string, strings: readonly string[], folder: string, recorder: FactRecorder): void {
  const { files, home } = recorder.setting;
  const opensToWrite = /\bopen\b/.test(bare) && strings.some((text) => /^(?:[wax]b?\+?|>.*)$/.test(text));
  const access: Access = DELETES.test(bare) ? "delete" : WRITES.test(bare) || opensToWrite ? "write" : "read";
  if (access === "read" && !USES_FILES.test(bare)) return;
  const fromHome = FROM_HOME.test(bare) || strings.some((text) => /^(?:~|HOME|USERPROFILE)$/.test(text));
  if (fromHome) recorder.path(access, home);
  for (const given of strings) {
    const text = given
      .replace(/^[<>]{1,2} ?/, "")
      .replace(/^(?:~|\$HOME|[#$]?\{[^}]{0,40}home[^}]{0,40}\})(?=\/)/i, () => home);
    if (!/^[^\s{}()<>|]{1,500}$/.test(text) || URL_LIKE.test(text)) continue;
    const whole = /^(?:\/|\.\.?)$/.test(text);
    // `/api/users` is a route, unless the machine has an `/api`.
    const real = isAbsolute(text) ? files.kind(text.split("/", 2).join("/")) : /[./]/.test(text);
    if (whole ? access === "delete" : real) recorder.path(access, absolute(folder, text));
  }
}

function recordNetwork(bare: string, strings: readonly string[], recorder: FactRecorder): void {
  const sockets = SOCKETS.test(bare);
  if (sockets && (SPAWNS.test(bare) || /\b(?:dup2|exec|pty)\b/.test(bare))) recorder.mark("remote-shell");
  const urls = strings.filter((text) => URL_LIKE.test(text));
  // PHP opens a URL as it does a file.
  const opensUrl = urls.length > 0 && /\b(?:file_get_contents|fopen|readfile)\b/.test(bare);
  if (!sockets && !opensUrl && !CONNECTS.test(bare)) return;
  const hosts = strings.filter((text) => /^(?:localhost|\d+(?:\.\d+){3})$/.test(text));
  for (const url of urls) recorder.url(literal(url), { kind: POSTS.test(bare) ? "send" : "fetch", channel: "http" });
  for (const host of hosts) recorder.host(literal(host), { kind: "send", channel: "socket" });
  if (urls.length + hosts.length === 0) recorder.add({ kind: "send", channel: "http" });
}

/** Looks for the plain signs in a snippet of Python, JavaScript, Perl and the like. It does not understand the code. */
export function recordInlineCode(code: ShellWord, language: ScriptLanguage, folder: string, analyser: Analyser): void {
  const { recorder } = analyser;
  // Strings that are added together are one string.
  const { bare, strings } = separate(code.value.replace(/(["']) ?\+ ?\1(?=[\w./-])/g, ""));
  recordPaths(bare, strings, folder, recorder);
  recordNetwork(bare, strings, recorder);
  recordHiddenCode(code.value, true, recorder);
  const readsEnvironment = /\benv(?:iron)?\b|getenv/i.test(bare);
  const names = [...strings, ...(bare.match(/\b[A-Z][A-Z\d_]+\b/g) ?? [])].filter((name) => /^[A-Z\d_]+$/.test(name));
  const whole =
    WHOLE_ENVIRONMENT.test(bare.replace(/\bimport environ\b/, "")) ||
    (COPIES_ENVIRONMENT.test(bare) && !SPAWNS.test(bare));
  if (whole) recorder.mark("prints-environment");
  const name = readsEnvironment && names.find(namesSecret);
  if (name) recorder.add({ kind: "secret", source: "variable", name });
  if (/\bdotenv/.test(bare)) recorder.path("read", absolute(folder, ".env"));
  if (/\bimport|\brequire/.test(bare) && strings.some((text) => /(?:^|\/)toolfence\/dist\//.test(text))) {
    recorder.mark("controls-guard");
  }
  if (!SPAWNS.test(bare) && !(language === "other" && /`|\bexec\b/.test(bare))) return;
  if (strings.length > MAX_STRINGS) recorder.mark("unreadable-code");
  const lines = strings.slice(0, MAX_STRINGS);
  const quoted = lines.map((text) => `'${text.replaceAll("'", "")}'`);
  for (const [index, text] of lines.entries()) {
    // A lone word may start an argument vector, as in `run(["rm", "-rf", path])`.
    const line = /\s/.test(text) ? text : /^[\w./-]+$/.test(text) && quoted.slice(index, index + 8).join(" ");
    if (line && !/^(?:env|set|export)$/.test(text)) analyser.shell({ ...literal(line), computed: true }, folder);
  }
}
