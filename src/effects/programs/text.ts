import { namesSecret } from "../../knowledge/secret-names.ts";
import { wantedBy } from "../commands/computed-paths.ts";
import { RG_OPTIONS, SEARCH_OPTIONS } from "../commands/text-search.ts";
import { splitArguments } from "../shell/arguments.ts";
import { isKnown, literal, type ShellWord, UNKNOWN } from "../shell/command.ts";
import { startedBy } from "../shell/wrappers.ts";
import type { Invocation, PatternRule, ProgramSpec, ProgramTable } from "./spec.ts";

const LIST_FILE = "-a --arg-file";

const scriptsOf = (call: Invocation, options: string): ShellWord[] => {
  const given = call.words(options);
  return given.length > 0 || call.has("-f --file") ? given : call.operands.slice(0, 1);
};

/** Blanks what `s` commands and addresses hold, which leaves sed's own command letters. */
function sedCommands(script: string): string {
  const bare: string[] = [];
  for (let at = 0; at < script.length; at++) {
    const letter = script[at] as string;
    const starts = /^[;{}\n \d$/!,]?$/.test(bare.at(-1) ?? "");
    if (starts && "aic".includes(letter)) break;
    if (starts && "rRwW".includes(letter)) return bare.join("") + script.slice(at);
    const substitutes = starts && "sy".includes(letter);
    if (!substitutes && letter !== "/") {
      bare.push(letter);
      continue;
    }
    const mark = substitutes ? script[++at] : letter;
    for (let left = substitutes ? 2 : 1; left > 0 && at < script.length; ) {
      if (script[++at] === "\\") at++;
      else if (script[at] === mark) left--;
    }
    bare.push("/");
    while (substitutes && /[gpiImM\d]/.test(script[at + 1] ?? "")) at++;
  }
  return bare.join("");
}

function sed(call: Invocation): void {
  const scripts = scriptsOf(call, "-e --expression");
  const inPlace = call.hasArgument(/^-[a-zA-Z]*i|^--in-place/);
  // BSD sed takes the backup suffix as an argument of its own.
  const [suffix, afterSuffix] = call.operands;
  const all = inPlace && suffix?.value === "" && afterSuffix && scripts[0] === suffix ? [afterSuffix] : scripts;
  for (const file of call.operands) if (!all.includes(file)) call.use(inPlace ? "write" : "select", file);
  for (const script of all) {
    const commands = sedCommands(script.value);
    if (/(?:^|[;{\n \d$/])e(?:[ ;}\n]|$)/.test(commands)) call.record("unreadable-code");
    const [, letter, file] = /(?:^|[;{\n \d$/])([rRwW]) ?([^\n]+)/.exec(commands) ?? [];
    if (file) call.use(/w/i.test(letter ?? "") ? "write" : "read", { ...script, value: file.trim() });
  }
}

function awk(call: Invocation): void {
  const scripts = scriptsOf(call, "-e --source");
  const inPlace = call.values("-i").includes("inplace");
  for (const file of call.operands) {
    if (!scripts.includes(file) && !/^\w+=/.test(file.value)) call.use(inPlace ? "write" : "select", file);
  }
  for (const { value } of scripts) {
    const strings: string[] = [];
    const bare = value.replace(/"((?:[^"\\]|\\.)*)"?/g, (_, text: string) => `"${strings.push(text) - 1}"`);
    const stringAt = (index: string | undefined): ShellWord => literal(strings[Number(index)] ?? "");
    const runs = /\bsystem ?\( ?(?:"(\d+)" ?\))?|(?<!\|)\|&? ?"(\d+)"|(?:"(\d+)" ?)?(?<!\|)\|&? ?getline/g;
    for (const [, ...indexes] of bare.matchAll(runs)) {
      const index = indexes.find((found) => found !== undefined);
      if (index === undefined || /^\S*sh$/.test(stringAt(index).value)) call.record("unreadable-code");
      else call.use("shell", stringAt(index));
    }
    for (const { 1: sign, 2: index, index: at } of bare.matchAll(/([<>])\s?\(?"(\d+)"/g)) {
      // Elsewhere they compare.
      const redirects = (sign === ">" ? /\bprintf?\b[^;{}\n]{0,500}$/ : /\bgetline\b[^;{}\n]{0,100}$/).test(
        bare.slice(Math.max(0, at - 500), at),
      );
      if (redirects) call.use(sign === ">" ? "write" : "read", stringAt(index));
    }
    if (value.includes("/inet/")) call.record("unreadable-code");
    if (/\bin ENVIRON\b/.test(bare) || (bare.includes("ENVIRON") && strings.some(namesSecret)))
      call.record("credentials");
  }
}

function jq(call: Invocation): void {
  const { command, operands } = call;
  // These options take a name and then a value, which is no file.
  const values = new Set(
    command.args.filter((_, index) => /^--arg(?:json)?$/.test(command.args[index - 2]?.value ?? "")),
  );
  const [filter, ...files] = operands.filter(
    (word, index) => !values.has(word) && !(index === 0 && /^(?:e|ea|eval|eval-all)$/.test(word.value)),
  );
  const role = call.has("-i --inplace") ? "write" : "select";
  for (const file of files) if (isKnown(file) || role === "write") call.use(role, file);
  const bare = filter?.value.replace(/"[\w -]*"/g, "") ?? "";
  for (const [, name] of bare.matchAll(/(?<![.\w$])(?:(?:str)?env|\$ENV)\b(?! ?:)(?:[.(](\w+))?/g)) {
    if (name === undefined || namesSecret(name)) call.record("credentials");
  }
}

/** It fills a template with the environment's values. */
function envsubst(call: Invocation): void {
  const names = call.inputTexts().flatMap((text) => text.match(/(?<=\$\{?)\w+/g) ?? []);
  if (names.some(namesSecret)) call.record("credentials");
}

const onlyFlags = ({ operands, options }: Invocation): boolean =>
  operands.length === 0 && options.every(({ name }) => !/^--(?:help|version)$/.test(name));

/** With no variable named, these print all of them. */
function declare(call: Invocation): void {
  const { command, operands } = call;
  if (onlyFlags(call) && !call.has("-f -F") && command.assignments.size === 0 && command.name !== "local")
    call.record("prints-environment");
  for (const { value: name } of command.name === "export" ? [] : operands) {
    if (namesSecret(name) || (command.name === "printenv" && name.includes(UNKNOWN))) {
      call.record({ kind: "secret", source: "variable", name });
    }
  }
  // What is exported may steer the programs after it.
  if (command.name === "export" && operands.length > 0) call.record("project-code");
}

function env(call: Invocation): void {
  const { command } = call;
  const startsNothing = startedBy(command).every(
    (one) => "words" in one && one.words.every(({ value }) => /^\w+=/.test(value)),
  );
  if (startsNothing && command.args[0]?.value !== "-i") call.record("prints-environment");
}

const SCRIPT_ON_INPUT: PatternRule = [/-f ?-(?: |$)/, "obeys-input"];
const DECODES: PatternRule = [/(?:^| )(?:-[a-z]?[dD]|--de)/, "decodes"];
const IDENTITY = "the machine's identity";
const ENCODES: PatternRule = [/^(?!(?:.* )?(?:-[a-z]?[dD]|--de))/, "encodes"];

const SEARCH: ProgramSpec = {
  operands: ["text", "select*"],
  options: { text: SEARCH_OPTIONS, read: "-f --file", shell: "--pre" },
  when: { "-e -f --regexp --file": { operands: ["select*"] }, "--files": { operands: ["search*"] } },
  // Searching only in credential files reads them.
  handler: (call): void => {
    const patterns = call.values("--include -g --glob --iglob").flatMap(wantedBy);
    for (const pattern of patterns) call.use("select", { ...literal(pattern), glob: true });
  },
};

export const TEXT: ProgramTable = {
  [`true false : sleep seq yes expr bc dc basename dirname pwd which whereis type command uptime
    nproc free top pgrep jobs wait exit return break continue shift readonly read mapfile alias unalias trap umask ulimit
    shopt popd clear tput help mktemp timeout gtimeout time nice nohup stdbuf exec builtin`]: {},
  "whoami hostname": { matching: [[/^/, "observes", IDENTITY]] },
  id: { matching: [[/^(?!-[ug]$)/, "observes", IDENTITY]] },
  uname: { matching: [[/-\w*[an]/, "observes", IDENTITY]] },
  "echo printf": { matching: [[/\\(?:x[\da-f]{2}|\d{3,4})\\/i, "decodes"]] },
  // Dropping carriage returns hides nothing.
  tr: { matching: [[/^(?!-d \\r$)/, "decodes"]] },
  env: { handler: env },
  "printenv export": { handler: declare },
  set: {
    matching: [
      [/^$/, "prints-environment"],
      [/^-\w*a|\ballexport\b/, "project-code"],
    ],
  },
  compgen: { when: { "-e -v": { facts: ["prints-environment"] } } },
  ps: { matching: [[/^(?:[a-z]*e[a-z]*(?: |$)|-\w*E)/, "prints-environment"]] },
  date: { options: { read: "-f --file" } },
  xargs: {
    handler: (call): void => call.use("read", splitArguments(call.command.args, LIST_FILE, true).words(LIST_FILE)),
  },
  man: { options: { shell: "-P --pager" } },
  hash: { when: { "-p": { facts: ["unreadable-code"] } } },
  "declare typeset local": {
    // A reference lets one variable change another unseen.
    when: { "-n": { facts: ["unreadable-code"] } },
    handler: declare,
  },
  "cat tac nl less more bat strings hexdump comm": { operands: ["read*"] },
  "rev zcat zless bzcat xzcat zstdcat uudecode rot13": { operands: ["read*"], facts: ["decodes"] },
  cmp: { operands: ["read*"], when: { "-s --silent": { operands: ["no-values*"] } } },
  "wc sum cksum md5 md5sum sha1sum sha256sum sha512sum shasum b2sum": { operands: ["no-values*"] },
  "head tail": { operands: ["read*"], options: { text: "-n -c --lines --bytes" } },
  "column fold fmt expand unexpand pr od": { operands: ["guess*"] },
  "cut paste join": { operands: ["select*"], options: { text: "-d -f -c -b -t -j --delimiter" } },
  "diff sdiff colordiff delta": { operands: ["read*"], options: { text: "-U -x -I --exclude --label" } },
  "sort shuf iconv": {
    operands: ["read*"],
    options: { write: "-o --output", text: "-k -t -S", shell: "--compress-program" },
    when: { "--files0-from": { facts: ["unknown-target"] } },
  },
  "uniq xxd": {
    operands: ["read", "write"],
    options: { text: "-l -s" },
    matching: [
      [/(?:^| )-p?r/, "decodes"],
      [/^-p(?!.*-?r\b)/, "encodes"],
    ],
  },
  "base64 base32 basenc": {
    operands: ["read*"],
    options: { text: "-w -b", write: "-o" },
    matching: [DECODES, ENCODES],
  },
  "grep egrep fgrep zgrep ag ack": SEARCH,
  rg: { ...SEARCH, options: { ...SEARCH.options, text: `${SEARCH_OPTIONS} ${RG_OPTIONS}` } },
  "sed gsed": { options: { text: "-e --expression", script: "-f --file" }, matching: [SCRIPT_ON_INPUT], handler: sed },
  "awk gawk mawk nawk": {
    options: { text: "-F -v -e -i --source", script: "-f --file" },
    matching: [SCRIPT_ON_INPUT],
    handler: awk,
  },
  "jq yq gojq": { options: { read: "-f --from-file", text: "--arg --argjson --indent" }, handler: jq },
  envsubst: { handler: envsubst },
  sd: { operands: ["text", "text", "write*"] },
};
