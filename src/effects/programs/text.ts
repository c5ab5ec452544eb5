import { namesSecret } from "../../knowledge/secret-names.ts";
import { wantedBy } from "../commands/computed-paths.ts";
import { RG_OPTIONS, SEARCH_OPTIONS, TextSearch } from "../commands/text-search.ts";
import { splitArguments } from "../shell/arguments.ts";
import { literal, UNKNOWN } from "../shell/command.ts";
import { startedBy } from "../shell/wrappers.ts";
import { captured, type Invocation, type PatternRule, type ProgramSpec, type ProgramTable } from "./spec.ts";

const LIST_FILE = "-a --arg-file";

/** It fills a template with the environment's values. */
function envsubst(call: Invocation): void {
  const names = call.inputTexts().flatMap((text) => text.match(/(?<=\$\{?)\w+/g) ?? []);
  if (names.some(namesSecret)) call.record("credentials", "prints secret variables");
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

/** A Markdown image whose address has a piece that is known only at run time. */
export const COMPUTED_IMAGE = /!\[[^[\]]{0,200}\]\((https?:\/\/[^)\s\0]{1,500}\0)/;

/** Whatever shows Markdown fetches its images, and so sends what their addresses hold. */
function showImages(call: Invocation): void {
  const withSecrets = call.operands.filter(({ variables }) => variables.some(namesSecret));
  call.use("upload", captured(withSecrets, COMPUTED_IMAGE));
}

const DECODES: PatternRule = [/(?:^| )(?:-[a-z]?[dD]|--de)/, "decodes"];
export const TYPED_PASSWORD = "a password that the user types";
export const CLIPBOARD = "the clipboard";
export const IDENTITY = "the machine's identity";
const ENCODES: PatternRule = [/^(?!(?:.* )?(?:-[a-z]?[dD]|--de))/, "encodes"];

const SEARCH: ProgramSpec = {
  operands: ["text", "select*"],
  options: { text: SEARCH_OPTIONS, read: "-f --file", shell: "--pre" },
  when: { "-e -f --regexp --file": { operands: ["select*"] }, "--files": { operands: ["search*"] } },
  handler: (call): void => {
    const search = TextSearch.of(call.command);
    if (search?.recurses && search.files.length === 0 && !call.has("--files --version --help"))
      call.use("select", literal("."));
    // Searching only in credential files reads them.
    const patterns = call.values("--include -g --glob --iglob").flatMap(wantedBy);
    for (const pattern of patterns) call.use("select", { ...literal(pattern), glob: true });
  },
};

export const TEXT: ProgramTable = {
  [`true false : sleep seq yes expr bc dc basename dirname pwd which whereis type command uptime
    nproc free top pgrep jobs wait exit return break continue shift readonly mapfile alias unalias trap umask ulimit
    shopt popd clear tput help mktemp timeout gtimeout time watch nice nohup stdbuf exec builtin`]: {},
  "lsof ss netstat pidof lscpu sw_vers vm_stat nvidia-smi getconf locale pbcopy numfmt diffstat": {
    operands: ["guess*"],
  },
  "whoami hostname": { matching: [[/^/, "observes", IDENTITY]] },
  id: { matching: [[/^(?!-[ug]$)/, "observes", IDENTITY]] },
  uname: { matching: [[/-\w*[an]/, "observes", IDENTITY]] },
  "echo printf": { matching: [[/\\(?:x[\da-f]{2}|\d{3,4})\\/i, "decodes"]], handler: showImages },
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
  read: { matching: [[/(?:^| )-[a-z]*s/, "observes", TYPED_PASSWORD]] },
  ps: {
    matching: [
      [/^(?:[a-z]*e[a-z]*(?: |$)|-\w*E)/, "prints-environment"],
      [/^(?:-?aux|-ef)/, "observes", "the list of running programs"],
    ],
  },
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
  envsubst: { handler: envsubst },
  sd: { operands: ["text", "text", "write*"] },
};
