import { splitArguments, valuesOf } from "./arguments.ts";
import { baseName, type ShellCommand, type ShellScript, type ShellWord, setOf } from "./command.ts";
import { programOf } from "./interpreters.ts";
import { resolveIn } from "./output.ts";

export type Concealment = "download" | "decode";

/** Code that runs without having stood in the script. */
export interface HiddenCode {
  readonly kind: Concealment;
  /** The command that fetches or decodes it. */
  readonly source: ShellCommand;
  readonly runner: ShellCommand;
}

type Origin = Omit<HiddenCode, "runner">;

const DOWNLOADERS = setOf(`curl wget wget2 fetch http https xh curlie aria2c axel lynx w3m lwp-request lwp-download nc
  ncat netcat socat telnet ftp tftp dig nslookup host drill iwr irm invoke-webrequest invoke-restmethod`);
const DECODERS = setOf("rev tr uudecode gunzip zcat bzcat bunzip2 xzcat unxz zstdcat rot13");
const DECODING_FLAGS = new Map([
  ...Array.from(setOf("base64 base32 basenc gzip bzip2 xz zstd gpg"), (name) => [name, /^-[a-z]?[dD]|^--de/] as const),
  ["xxd", /^-p?r/],
  ["openssl", /^-d$/],
  ["certutil", /^-decode/i],
  ["printf", /\\(?:x[\da-f]{2}|\d{3})\\/i],
  ["echo", /\\(?:x[\da-f]{2}|\d{3,4})\\/i],
]);
const SAVE_OPTIONS = ["-o", "--output", "--output-document", "-out"];
const FOLDER_OPTIONS = ["-P", "--directory-prefix", "--output-dir"];
const SAVE_VALUED = [...SAVE_OPTIONS, ...FOLDER_OPTIONS];
const SAVES = { curl: new Set(SAVE_VALUED), wget: new Set(["-O", ...SAVE_VALUED]) };
const COPIERS = setOf("tee cp mv install");

const EVALUATES =
  /(?<![.\w])(?:exec|eval|Function|system|loadstring)\s*\(|\beval\b\s*[$`<a-z]|\b(?:os\.system|execSync|runIn\w{1,12}|(?:pickle|marshal)\.loads)\s*\(|\.then\(eval\)|\b(?:iex|invoke-expression)\b|scriptblock\]::create/i;
const FETCHES =
  /\b(?:urlopen|urlretrieve|requests\.get|httpx\.get|fetch\s*\(|https?['"]?\)?\.get|Net::HTTP|URI\.open|open-uri|LWP|file_get_contents\s*\(\s*['"]http|iwr|irm|invoke-webrequest|invoke-restmethod|download(?:string|file|data)|curl|wget)/i;
const DECODES =
  /b(?:16|32|64|85)decode|base64|\batob\b|fromhex|unhexlify|decompress|fromCharCode|\bchr\b|codecs\.decode|['"]hex['"]|\bunpack\b|rot_?13|\[::-1\]/i;

/** For code in a language other than the shell's: whether it evaluates something that it fetches or decodes. */
export function concealmentIn(code: string): Concealment | undefined {
  if (!EVALUATES.test(code)) return undefined;
  if (FETCHES.test(code)) return "download";
  return DECODES.test(code) ? "decode" : undefined;
}

function ownOrigin(source: ShellCommand): Origin | undefined {
  const { name, args, redirects } = source;
  const program = programOf(source);
  const code = (program?.language !== "shell" && program?.code?.value) || "";
  const socket = redirects.some(({ target }) => /^\/dev\/(?:tcp|udp)\//.test(target.value));
  if (DOWNLOADERS.has(name) || socket || FETCHES.test(code)) return { kind: "download", source };
  const flag = DECODING_FLAGS.get(name);
  const decodes = DECODERS.has(name) || DECODES.test(code) || (flag && args.some((word) => flag.test(word.value)));
  return decodes ? { kind: "decode", source } : undefined;
}

function filesWrittenBy({ name, args, redirects }: ShellCommand): string[] {
  const files = redirects.filter(({ writes }) => writes).map(({ target }) => target.value);
  if (COPIERS.has(name)) return [...files, ...args.map((word) => word.value)];
  const split = splitArguments(args, name === "wget" ? SAVES.wget : SAVES.curl);
  const named = valuesOf(split, "-O", ...SAVE_OPTIONS).map((word) => word.value);
  const urls = DOWNLOADERS.has(name) && (name !== "curl" || named.includes("")) ? split.operands : [];
  const folder = valuesOf(split, ...FOLDER_OPTIONS)[0]?.value || ".";
  return [...files, ...named, ...urls.map((url) => `${folder}/${baseName(url.value.split("?")[0] ?? "")}`)];
}

/** The flags of `powershell` that take its command in Base64. */
const isEncoded = ({ name, args }: ShellCommand): boolean =>
  (name === "powershell" || name === "pwsh") && args.some((word) => /^[-/]e(?:c|n[a-z]*)?$/i.test(word.value));

/** Download-and-run and decode-and-run, through pipes, substitutions, variables and files. */
export function findHiddenCode({ commands }: ShellScript): HiddenCode[] {
  const found: HiddenCode[] = [];
  const outputs = new Map<ShellCommand, Origin>();
  const files = new Map<string, Origin>();
  const first = <T>(items: readonly T[], look: (item: T) => Origin | undefined): Origin | undefined =>
    items.reduce<Origin | undefined>((origin, item) => origin ?? look(item), undefined);
  const inWord = (word?: ShellWord): Origin | undefined => word && first(word.from, (from) => outputs.get(from));

  for (const command of commands) {
    const inFile = (word?: ShellWord): Origin | undefined =>
      word && (inWord(word) ?? files.get(resolveIn(command.folder, word.value)));
    const reads = command.redirects.filter(({ writes }) => !writes).map(({ target }) => target);
    const onInput = inWord(command.input) ?? first(reads, inFile);
    const program = programOf(command);
    const text = (program?.language !== "shell" && program?.code?.value) || "";
    const readsCode = program && !program.file && (program.code === command.input || EVALUATES.test(text));
    const inline = isEncoded(command) ? "decode" : concealmentIn(text);
    const run =
      (inline && { kind: inline, source: command }) ??
      (readsCode ? onInput : undefined) ??
      inWord(program?.code) ??
      inFile(program?.file) ??
      (command.program.computed ? inWord(command.program) : undefined) ??
      (command.program.value.includes("/") ? files.get(resolveIn(command.folder, command.program.value)) : undefined);
    if (run) found.push({ ...run, runner: command });

    const passed = onInput ?? first(command.args, inFile);
    const origin = passed?.kind === "download" ? passed : (ownOrigin(command) ?? passed);
    if (!origin) continue;
    outputs.set(command, origin);
    for (const file of filesWrittenBy(command)) if (file) files.set(resolveIn(command.folder, file), origin);
  }
  return found;
}
