import { namesSecret } from "../../knowledge/secret-names.ts";
import { setOf } from "../../text/words.ts";
import { absolute } from "../commands/setting.ts";
import { wantedBy } from "../commands/unknown-words.ts";
import type { Invocation, ProgramTable } from "../commands/usage.ts";
import { hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { literal, type ShellWord } from "../shell/command.ts";

const LIST_FILE = setOf("-a --arg-file");

const scriptsOf = (call: Invocation, ...options: string[]): ShellWord[] => {
  const given = valuesOf(call, ...options);
  return given.length > 0 || hasOption(call, "-f", "--file") ? given : call.operands.slice(0, 1);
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
  const scripts = scriptsOf(call, "-e", "--expression");
  const inPlace = call.command.args.some((word) => /^-[a-zA-Z]*i|^--in-place/.test(word.value));
  // BSD sed takes the backup suffix as an argument of its own.
  const [suffix, afterSuffix] = call.operands;
  const all = inPlace && suffix?.value === "" && afterSuffix && scripts[0] === suffix ? [afterSuffix] : scripts;
  for (const file of call.operands) if (!all.includes(file)) call.use(inPlace ? "write" : "read", file);
  for (const script of all) {
    const commands = sedCommands(script.value);
    if (/(?:^|[;{\n \d$/])e(?:[ ;}\n]|$)/.test(commands)) call.findings.mark("hidden-code");
    const [, letter, file] = /(?:^|[;{\n \d$/])([rRwW]) ?([^\n]+)/.exec(commands) ?? [];
    if (file) call.use(/w/i.test(letter ?? "") ? "write" : "read", { ...script, value: file.trim() });
  }
}

function awk(call: Invocation): void {
  const scripts = scriptsOf(call, "-e", "--source");
  const inPlace = valuesOf(call, "-i").some((word) => word.value === "inplace");
  for (const file of call.operands) {
    if (!scripts.includes(file) && !/^\w+=/.test(file.value)) call.use(inPlace ? "write" : "read", file);
  }
  for (const { value } of scripts) {
    const strings: string[] = [];
    const bare = value.replace(/"((?:[^"\\]|\\.)*)"?/g, (_, text: string) => `"${strings.push(text) - 1}"`);
    const stringAt = (index: string | undefined): ShellWord => literal(strings[Number(index)] ?? "");
    const runs = /\bsystem ?\( ?(?:"(\d+)" ?\))?|(?<!\|)\|&? ?"(\d+)"|(?:"(\d+)" ?)?(?<!\|)\|&? ?getline/g;
    for (const [, ...indexes] of bare.matchAll(runs)) {
      const index = indexes.find((found) => found !== undefined);
      if (index === undefined || /^\S*sh$/.test(stringAt(index).value)) call.findings.mark("hidden-code");
      else call.use("shell", stringAt(index));
    }
    for (const [, sign, index] of bare.matchAll(/([<>]) ?"(\d+)"/g))
      call.use(sign === ">" ? "write" : "read", stringAt(index));
    if (value.includes("/inet/")) call.findings.mark("hidden-code");
    if (/\bin ENVIRON\b/.test(bare) || (bare.includes("ENVIRON") && strings.some(namesSecret)))
      call.findings.mark("credentials");
  }
}

function jq({ operands: [filter], findings }: Invocation): void {
  const bare = filter?.value.replace(/"[\w -]*"/g, "") ?? "";
  for (const [, name] of bare.matchAll(/(?<![.\w$])(?:(?:str)?env|\$ENV)\b(?! ?:)(?:[.(](\w+))?/g)) {
    if (name === undefined || namesSecret(name)) findings.mark("credentials");
  }
}

/** It fills a template with the environment's values. */
function envsubst({ command, findings }: Invocation): void {
  const template = command.input?.value ?? "";
  const files = command.redirects
    .filter(({ writes }) => !writes)
    .map(({ target }) => findings.setting.files.read(absolute(command.folder, target.value)));
  const names = [template, ...files].join(" ").match(/(?<=\$\{?)\w+/g) ?? [];
  if (names.some(namesSecret)) findings.mark("credentials");
}

export const TEXT: ProgramTable = {
  [`echo printf true false : sleep seq yes expr bc dc tr basename dirname pwd which whereis type command whoami id
    uname hostname uptime nproc free ps top pgrep jobs wait exit return break continue shift set unset export
    readonly read mapfile alias unalias trap umask ulimit shopt popd clear tput help mktemp env`]: {},
  date: { options: { read: "-f --file" } },
  xargs: {
    judge: ({ command: { args }, use }): void => {
      for (const word of valuesOf(splitArguments(args, LIST_FILE, true), ...LIST_FILE)) use("read", word);
    },
  },
  man: { options: { shell: "-P --pager" } },
  hash: { when: { "-p": { marks: ["hidden-code"] } } },
  "declare typeset local": {
    // A reference lets one variable change another unseen.
    when: { "-n": { marks: ["hidden-code"] } },
    judge: ({ operands, findings }): void => {
      if (operands.some((word) => namesSecret(word.value))) findings.mark("credentials");
    },
  },
  "cat tac nl rev less more bat zcat zless bzcat xzcat strings hexdump wc cmp comm sum cksum md5 md5sum sha1sum sha256sum sha512sum shasum b2sum":
    { operands: ["read*"] },
  "head tail": { operands: ["read*"], options: { text: "-n -c --lines --bytes" } },
  "column fold fmt expand unexpand pr od": { operands: ["guess*"] },
  "cut paste join": {
    operands: ["read*"],
    options: { text: "-d -f -c -b -t -j --delimiter" },
  },
  "diff sdiff colordiff delta": { operands: ["read*"], options: { text: "-U -x -I --exclude --label" } },
  "sort shuf iconv": {
    operands: ["read*"],
    options: { write: "-o --output", text: "-k -t -S", shell: "--compress-program" },
    when: { "--files0-from": { marks: ["unknown-target"] } },
  },
  "uniq xxd": { operands: ["read", "write"], options: { text: "-l -s" } },
  "base64 base32 basenc": { operands: ["read*"], options: { text: "-w -b", write: "-o" } },
  "grep egrep fgrep zgrep rg ag ack": {
    operands: ["text", "read*"],
    options: {
      text: `-e -A -B -C -m -g -t -d -M --regexp --include --exclude --exclude-dir --glob --iglob --type --type-not --context
        --max-count --max-depth --replace --sort`,
      read: "-f --file",
      shell: "--pre",
    },
    when: { "-e -f --regexp --file": { operands: ["read*"] }, "--files": { operands: ["search*"] } },
    // Searching only in credential files reads them.
    judge: (call): void => {
      for (const { value } of valuesOf(call, "--include", "-g", "--glob", "--iglob")) {
        for (const name of wantedBy(value)) call.use("read", { ...literal(name), glob: true });
      }
    },
  },
  "sed gsed": { options: { text: "-e --expression", read: "-f --file" }, judge: sed },
  "awk gawk mawk nawk": { options: { text: "-F -v -e -i --source", read: "-f --file" }, judge: awk },
  "jq yq gojq": {
    operands: ["text", "guess*"],
    options: { read: "-f --from-file", text: "--arg --argjson --indent" },
    when: { "-i --inplace": { operands: ["text", "write*"] } },
    judge: jq,
  },
  envsubst: { judge: envsubst },
  sd: { operands: ["text", "text", "write*"] },
};
