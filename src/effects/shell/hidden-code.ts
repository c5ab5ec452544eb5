import { setOf } from "../../text/words.ts";
import { splitArguments, valuesOf } from "./arguments.ts";
import { baseName, type ShellScript, type ShellWord, type SimpleCommand } from "./command.ts";
import { codeGivenTo } from "./interpreters.ts";
import { resolveIn } from "./output.ts";

type Concealment = "download" | "decode";

/** Code that runs without having stood in the script. */
interface HiddenCode {
  readonly kind: Concealment;
  /** The command that fetches or decodes it. */
  readonly source: SimpleCommand;
  readonly runner: SimpleCommand;
}

type Origin = Omit<HiddenCode, "runner">;

const DOWNLOADERS = setOf(`curl wget wget2 fetch http https xh curlie aria2c axel lynx w3m lwp-request lwp-download nc
  ncat netcat socat telnet ftp tftp dig nslookup host drill iwr irm invoke-webrequest invoke-restmethod`);
const DECODERS = setOf("rev uudecode gunzip zcat bzcat bunzip2 xzcat unxz zstdcat rot13");
const DECODING_FLAGS = new Map([
  ...Array.from(setOf("base64 base32 basenc gzip bzip2 xz zstd gpg"), (name) => [name, /^-[a-z]?[dD]|^--de/] as const),
  // Dropping carriage returns hides nothing.
  ["tr", /^(?!-d$|\\r$)/],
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
const UNPACKERS = setOf("tar bsdtar gtar unzip 7z 7za 7zz cpio");
const COPIES_FROM_AFAR = setOf("scp rsync aws gsutil gcloud rclone");
const COPIERS = setOf("tee cp mv install");

const EVALUATES =
  /(?<![.\w])(?:exec|eval|Function|system|loadstring)\s*\(|\beval\b\s*[$`<a-z]|\b(?:os\.system|execSync|runIn\w{1,12}|(?:pickle|marshal)\.loads)\s*\(|\.then\(eval\)|\b(?:iex|invoke-expression)\b|scriptblock\]::create/i;
const FETCHES =
  /\b(?:urlopen|urlretrieve|requests\.get|httpx\.get|fetch\s*\(|https?['"]?\)?\.get|Net::HTTP|URI\.open|open-uri|LWP|file_get_contents\s*\(\s*['"]http|iwr|irm|invoke-webrequest|invoke-restmethod|download(?:string|file|data)|curl|wget)/i;
const DECODES =
  /b(?:16|32|64|85)decode|base64|\batob\b|fromhex|unhexlify|decompress|fromCharCode|\bchr\b|codecs\.decode|['"]hex['"]|\bunpack\b|rot_?13|\[::-1\]/i;

/** For code in a language other than the shell's: whether it evaluates something that it fetches or decodes. */
function concealmentIn(code: string): Concealment | undefined {
  if (!EVALUATES.test(code)) return undefined;
  if (FETCHES.test(code)) return "download";
  return DECODES.test(code) ? "decode" : undefined;
}

function ownOrigin(source: SimpleCommand): Origin | undefined {
  const { name, args, redirects } = source;
  const program = codeGivenTo(source);
  const code = (program?.language !== "shell" && program?.code?.value) || "";
  const socket = redirects.some(({ target }) => /^\/dev\/(?:tcp|udp)\//.test(target.value));
  if (DOWNLOADERS.has(name) || socket || FETCHES.test(code)) return { kind: "download", source };
  const flag = DECODING_FLAGS.get(name);
  const decodes = DECODERS.has(name) || DECODES.test(code) || (flag && args.some((word) => flag.test(word.value)));
  return decodes ? { kind: "decode", source } : undefined;
}

function filesWrittenBy({ name, args, redirects }: SimpleCommand): string[] {
  const files = redirects.filter(({ writes }) => writes).map(({ target }) => target.value);
  if (COPIERS.has(name)) {
    const named = args.map((word) => word.value);
    // The last may be a folder, which takes the others under their own names.
    return [...files, ...named, ...named.slice(0, -1).map((file) => `${named.at(-1)}/${baseName(file)}`)];
  }
  const split = splitArguments(args, name === "wget" ? SAVES.wget : SAVES.curl);
  const named = valuesOf(split, "-O", ...SAVE_OPTIONS).map((word) => word.value);
  const urls = DOWNLOADERS.has(name) && (name !== "curl" || named.includes("")) ? split.operands : [];
  const folder = valuesOf(split, ...FOLDER_OPTIONS)[0]?.value || ".";
  return [...files, ...named, ...urls.map((url) => `${folder}/${baseName(url.value.split("?")[0] ?? "")}`)];
}

/** The flags of `powershell` that take its command in Base64. */
const isEncoded = ({ name, args }: SimpleCommand): boolean =>
  (name === "powershell" || name === "pwsh") && args.some((word) => /^[-/]e(?:c|n[a-z]*)?$/i.test(word.value));

function unpacks(command: SimpleCommand, origin: Origin | undefined): boolean {
  const { name, args } = command;
  if (origin) return UNPACKERS.has(name) || (origin.kind === "download" && codeGivenTo(command)?.code !== undefined);
  const words = args.slice(0, -1).map(({ value }) => value);
  if (name === "git" || name === "gh") return words.slice(0, 4).some((word) => word === "clone" || word === "download");
  return COPIES_FROM_AFAR.has(name) && words.some((word) => /^[^/-][^/]+:/.test(word));
}

/** What a script does with text that it fetches or decodes. */
export interface Trace {
  readonly found: HiddenCode[];
  /** The files that hold such text afterwards, and have not been run. */
  readonly saved: string[];
  /** Whether it also fills files whose names cannot be told, as from an archive or a repository. */
  readonly unpacked: boolean;
  /** The commands that read a download on standard input. */
  readonly fed: SimpleCommand[];
}

/** Download-and-run and decode-and-run, through pipes, substitutions, variables and files. */
export const findHiddenCode = (script: ShellScript): HiddenCode[] => traceHiddenCode(script, []).found;

/** `earlier` is what scripts before this one saved. Its first command stands in for their source. */
export function traceHiddenCode({ commands }: ShellScript, earlier: readonly string[]): Trace {
  const found: HiddenCode[] = [];
  const outputs = new Map<SimpleCommand, Origin>();
  const fed: SimpleCommand[] = [];
  const [source] = commands;
  if (!source) return { found, saved: [...earlier], unpacked: false, fed };
  const files = new Map<string, Origin>(earlier.map((file) => [file, { kind: "download", source }]));
  const ran = new Set<string>();
  let unpacked = false;
  const first = <T>(items: readonly T[], look: (item: T) => Origin | undefined): Origin | undefined =>
    items.reduce<Origin | undefined>((origin, item) => origin ?? look(item), undefined);
  const inWord = (word?: ShellWord): Origin | undefined => word && first(word.from, (from) => outputs.get(from));

  for (const command of commands) {
    const inFile = (word?: ShellWord): Origin | undefined =>
      word && (inWord(word) ?? files.get(resolveIn(command.folder, word.value)));
    const reads = command.redirects.filter(({ writes }) => !writes).map(({ target }) => target);
    const onInput = inWord(command.input) ?? first(reads, inFile);
    if (onInput?.kind === "download") fed.push(command);
    const program = codeGivenTo(command);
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
    if (run) {
      found.push({ ...run, runner: command });
      ran.add(resolveIn(command.folder, (program?.file ?? command.program).value));
    }

    const passed = onInput ?? first(command.args, inFile);
    const origin = passed?.kind === "download" ? passed : (ownOrigin(command) ?? passed);
    unpacked ||= unpacks(command, origin);
    if (!origin) continue;
    outputs.set(command, origin);
    for (const file of filesWrittenBy(command).filter(Boolean)) {
      files.set(resolveIn(command.folder, file), origin);
      if (!run) ran.delete(resolveIn(command.folder, file));
    }
  }
  return { found, saved: [...files.keys()].filter((file) => !ran.has(file)), unpacked, fed };
}
