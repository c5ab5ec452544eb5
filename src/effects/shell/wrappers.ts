import { byName, setOf } from "../../text/words.ts";
import { Arguments, splitArguments } from "./arguments.ts";
import { isKnown, joinWords, literal, outputOf, type ShellWord, type SimpleCommand, UNKNOWN } from "./command.ts";

/** What a wrapper starts: an argument vector, or text for a shell. */
type Started = { readonly folder?: ShellWord | undefined } & (
  | { readonly words: readonly ShellWord[] }
  | { readonly code: ShellWord }
);

interface Wrapper {
  /** Options that take a value. */
  readonly valued?: string;
  /** Operands of its own before the command. */
  readonly skips?: number;
  /** Options whose value is shell code. */
  readonly code?: string;
  /** Options that name the working folder. */
  readonly folder?: string;
  /** Options with which it starts nothing. */
  readonly inert?: string;
  /** Whether it hands its operands to a shell as one line. */
  readonly joins?: boolean;
  /** Whether its own options may also follow its operands. */
  readonly optionsAnywhere?: boolean;
  /** Whether the command is a package's name, which may end in a version. */
  readonly runsPackage?: boolean;
}

export const NPX_VALUED =
  "-p --package -w --workspace --registry --prefix --cache --userconfig --node-options --loglevel";
export const UV_VALUED = `--from --spec --with -w --python -p --project --package --extra --group --env-file --index --index-url -i
  --extra-index-url --default-index --with-requirements --with-editable -c --constraints --cache-dir --prerelease
  --exclude-newer --pip-args`;

const UV: Wrapper = { valued: UV_VALUED, folder: "--directory", runsPackage: true };

/** Programs and subcommands that start another command. A key lists names, with `:` before a subcommand. */
const WRAPPERS = byName<Wrapper>({
  [`builtin nohup setsid busybox toybox unbuffer chronic noglob nocorrect fakeroot torsocks tsocks proxychains proxychains4
    pkexec cross-env valgrind corepack shx wsl winpty arch dbus-launch firejail sail spring poetry:run pipenv:run pdm:run
    hatch:run rye:run pixi:run bundle:exec asdf:exec rbenv:exec pyenv:exec mise:exec yarn:exec composer:exec ddev:exec
    devbox:run volta:run op:run doppler:run railway:run infisical:run dotenv:run`]: {},
  sudo: { valued: "-u -g -h -p -C -r -t -T -U -R --user --group --host --prompt", folder: "-D --chdir" },
  doas: { valued: "-u -C" },
  "su runuser": { valued: "-u -g -G -s --user --group --shell", code: "-c --command", optionsAnywhere: true },
  sg: { skips: 1, joins: true, code: "-c" },
  env: { valued: "-u --unset -P -a", folder: "-C --chdir", code: "-S --split-string" },
  command: { inert: "-v -V" },
  exec: { valued: "-a" },
  time: { valued: "-f -o --format --output" },
  nice: { valued: "-n --adjustment" },
  ionice: { valued: "-c -n -p" },
  "timeout gtimeout": { valued: "-s -k --signal --kill-after", skips: 1 },
  stdbuf: { valued: "-i -o -e" },
  "taskset chrt chroot aws-vault:exec direnv:exec": { skips: 1 },
  unshare: { valued: "-S -G -R -w" },
  nsenter: { valued: "-t --target" },
  flock: { valued: "-w -E --timeout", skips: 1, code: "-c --command" },
  caffeinate: { valued: "-t -w" },
  sshpass: { valued: "-p -f -d" },
  strace: { valued: "-e -o -p -s -u -P" },
  ltrace: { valued: "-e -o -p -s" },
  "xvfb-run": { valued: "-s -n -e -f --server-args" },
  "systemd-run": { valued: "-u -p -E --unit --property" },
  dotenv: { valued: "-e -v -c -f" },
  "dotenvx:run": { valued: "-e -f --env --env-file" },
  "env-cmd": { valued: "-e -f" },
  script: { skips: 1, code: "-c --command" },
  watch: { valued: "-n --interval", joins: true },
  screen: { valued: "-S -t -c" },
  "nix-shell": { code: "--run --command", valued: "-p" },
  "npm:explore": { skips: 1, joins: true },
  "toolfence:exec": { valued: "--host --read --write" },
  "tmux:new tmux:new-session tmux:new-window": { valued: "-s -t -n -c -x -y", joins: true },
  "tmux:split-window": { valued: "-t -l -c", joins: true },
  "tmux:send-keys tmux:run-shell": { valued: "-t", joins: true },
  "npx pnpx bunx npm:exec npm:x bun:x pnpm:exec pnpm:dlx yarn:dlx": {
    valued: NPX_VALUED,
    code: "-c --call",
    runsPackage: true,
  },
  "uvx uv:run pipx:run": UV,
  "conda:run mamba:run micromamba:run": { valued: "-n --name -p --prefix", folder: "--cwd" },
});

const XARGS_VALUED = "-I -J -n -P -L -s -d -E -a -j --max-args --max-procs --delimiter --arg-file --jobs";
const EACH_FILE = setOf("-exec -execdir -ok -okdir -x -X --exec --exec-batch");

function unwrap(name: string, args: readonly ShellWord[], wrapper: Wrapper): Started[] {
  const { valued = "", code = "", folder = "", inert = "", skips = 0 } = wrapper;
  const takesValue = `${valued} ${code} ${folder}`;
  const own = splitArguments(args, takesValue, true);
  const rest = splitArguments(own.operands.slice(own.operands[0]?.value === "-" ? 1 : skips), takesValue, true);
  const { options } = wrapper.optionsAnywhere ? splitArguments(args, takesValue) : own;
  const split = new Arguments([...options, ...rest.options], rest.operands);
  if (split.has(inert)) return [];
  const [where] = split.words(folder);
  const [line] = split.words(code);
  if (line) return [{ code: name === "env" ? joinWords([line, ...split.operands], " ") : line, folder: where }];
  const [first, ...others] = split.operands;
  if (!first || name === "su") return [];
  if (wrapper.joins) return [{ code: joinWords(split.operands, " "), folder: where }];
  const program = wrapper.runsPackage ? { ...first, value: first.value.replace(/(?<=.)@[^/@]*$/, "") } : first;
  return [{ words: [program, ...others], folder: where }];
}

const fill = (words: readonly ShellWord[], slot: string, item: ShellWord): ShellWord[] =>
  words.map((word) =>
    word.value.includes(slot)
      ? { ...joinWords([word, item], ""), value: word.value.replaceAll(slot, () => item.value) }
      : word,
  );

function xargs(command: SimpleCommand): Started[] {
  const split = splitArguments(command.args, XARGS_VALUED, true);
  const listed = split.operands.findIndex((word) => word.value === ":::");
  const words = listed < 0 ? split.operands : split.operands.slice(0, listed);
  const given = listed < 0 ? command.input : joinWords(split.operands.slice(listed + 1), " ");
  const input = { ...(given && !split.has("-a --arg-file") ? given : outputOf([command])), computed: true };
  if (words.length === 0) return command.name === "parallel" ? [{ code: input }] : [];
  const slot = split.values("-I -J")[0] || "{}";
  const short = isKnown(input) && input.value.length * words.length < 10_000;
  const slotted = words.some((word) => word.value.includes(slot));
  const values = short ? input.value.trim().split(slotted ? "\n" : /\s+/) : [UNKNOWN];
  const items = values.map((value) => ({ ...input, value }));
  const lines = slotted ? items.map((item) => fill(words, slot, item)) : [[...words, ...items]];
  return lines.map((line) => (command.name === "parallel" ? { code: joinWords(line, " ") } : { words: line }));
}

function eachFile(command: SimpleCommand): Started[] {
  const lines: ShellWord[][] = [];
  let line: ShellWord[] | undefined;
  for (const word of command.args) {
    if (!line) {
      if (!EACH_FILE.has(word.value) || (command.name === "find" && word.value.length === 2)) continue;
      line = [];
      lines.push(line);
    } else if (word.value === ";" || (word.value === "+" && line.at(-1)?.value === "{}")) line = undefined;
    else line.push(word);
  }
  const found = { ...outputOf([command]), computed: true };
  return lines.map((words) => {
    const slotted = command.name === "find" || words.some((word) => word.value.includes("{}"));
    return { words: fill(slotted ? words : [...words, literal("{}")], "{}", found) };
  });
}

/** Where a wrapper's subcommand stands, as in `pnpm --filter web exec`: after options and what may be their values. */
function wrappingVerb({ name, args }: SimpleCommand): number {
  const isOption = (index: number): boolean => args[index]?.value.startsWith("-") === true;
  for (const [index, { value }] of args.entries()) {
    if (isOption(index)) continue;
    if (WRAPPERS.has(`${name}:${value}`)) return index;
    if (!isOption(index - 1)) break;
  }
  return -1;
}

/** Whether a program, or its subcommand `verb`, may start the command in its later arguments. */
export const isWrapper = (name: string, verb?: string): boolean =>
  WRAPPERS.has(name) ||
  WRAPPERS.has(`${name}:${verb}`) ||
  /^(?:xargs|parallel|find|fd|fdfind|trap|alias|concurrently|hyperfine)$/.test(name);

/** The commands that `command` starts from its own arguments. */
export function startedBy(command: SimpleCommand): Started[] {
  const { name, args } = command;
  const [first] = args;
  if (name === "xargs" || name === "parallel") return xargs(command);
  if (name === "find" || name === "fd" || name === "fdfind") return eachFile(command);
  if (name === "trap") {
    const [code, signal] = args.slice(first?.value === "--" ? 1 : 0);
    return code && signal ? [{ code }] : [];
  }
  if (name === "concurrently" || name === "hyperfine") {
    return args.filter((word) => word.value.includes(" ")).map((code) => ({ code }));
  }
  if (name === "alias") return args.map((word) => ({ code: { ...word, value: word.value.replace(/^[^=]*=?/, "") } }));
  if (name === "uv" && first?.value === "tool" && args[1]?.value === "run") return unwrap("uvx", args.slice(2), UV);
  const verb = wrappingVerb(command);
  const wrapper = WRAPPERS.get(verb < 0 ? name : `${name}:${args[verb]?.value}`);
  return wrapper ? unwrap(name, args.slice(verb + 1), wrapper) : [];
}
