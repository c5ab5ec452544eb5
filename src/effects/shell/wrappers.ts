import { setOf } from "../../text/words.ts";
import { type Arguments, hasOption, splitArguments, valuesOf } from "./arguments.ts";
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
}

export const NPX_VALUED =
  "-p --package -w --workspace --registry --prefix --cache --userconfig --node-options --loglevel";
export const UV_VALUED = `--from --spec --with -w --python -p --project --package --extra --group --env-file --index --index-url -i
  --extra-index-url --default-index --with-requirements --with-editable -c --constraints --cache-dir --prerelease
  --exclude-newer --pip-args`;

const NPX: Wrapper = { valued: NPX_VALUED, code: "-c --call" };
const UV: Wrapper = { valued: UV_VALUED, folder: "--directory" };
const SU: Wrapper = { valued: "-u -g -G -s --user --group --shell", code: "-c --command" };
const CONDA: Wrapper = { valued: "-n --name -p --prefix", folder: "--cwd" };

const plain = (names: string): [string, Wrapper][] => names.split(",").map((name) => [name.trim(), {}]);

const WRAPPERS = new Map<string, Wrapper>([
  ...plain(`builtin, nohup, setsid, busybox, toybox, unbuffer, chronic, noglob, nocorrect, fakeroot, torsocks, tsocks,
    proxychains, proxychains4, pkexec, cross-env, valgrind, corepack, shx, wsl, winpty, arch, dbus-launch, firejail,
    poetry run, pipenv run, pdm run, hatch run, rye run, pixi run, bundle exec, asdf exec, rbenv exec, pyenv exec,
    yarn exec, composer exec, devbox run, sail, ddev exec, spring, volta run, op run, doppler run, railway run, infisical run`),
  ...Object.entries({
    sudo: { valued: "-u -g -h -p -C -r -t -T -U -R --user --group --host --prompt", folder: "-D --chdir" },
    doas: { valued: "-u -C" },
    su: SU,
    runuser: SU,
    sg: { skips: 1, joins: true, code: "-c" },
    env: { valued: "-u --unset -P -a", folder: "-C --chdir", code: "-S --split-string" },
    command: { inert: "-v -V" },
    exec: { valued: "-a" },
    time: { valued: "-f -o --format --output" },
    nice: { valued: "-n --adjustment" },
    ionice: { valued: "-c -n -p" },
    timeout: { valued: "-s -k --signal --kill-after", skips: 1 },
    gtimeout: { valued: "-s -k --signal --kill-after", skips: 1 },
    stdbuf: { valued: "-i -o -e" },
    taskset: { skips: 1 },
    chrt: { skips: 1 },
    chroot: { skips: 1 },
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
    "dotenv run": {},
    "dotenvx run": { valued: "-e -f --env --env-file" },
    "env-cmd": { valued: "-e -f" },
    "aws-vault exec": { skips: 1 },
    script: { skips: 1, code: "-c --command" },
    watch: { valued: "-n --interval", joins: true },
    screen: { valued: "-S -t -c" },
    "nix-shell": { code: "--run --command", valued: "-p" },
    "npm explore": { skips: 1, joins: true },
    "toolfence exec": { valued: "--host --read --write" },
    "direnv exec": { skips: 1 },
    "mise exec": {},
    "tmux new": { valued: "-s -n -c -x -y", joins: true },
    "tmux new-session": { valued: "-s -n -c -x -y", joins: true },
    "tmux new-window": { valued: "-t -n -c", joins: true },
    "tmux split-window": { valued: "-t -l -c", joins: true },
    "tmux send-keys": { valued: "-t", joins: true },
    "tmux run-shell": { valued: "-t", joins: true },
    npx: NPX,
    pnpx: NPX,
    bunx: NPX,
    "npm exec": NPX,
    "npm x": NPX,
    "bun x": NPX,
    "pnpm exec": NPX,
    "pnpm dlx": NPX,
    "yarn dlx": NPX,
    uvx: UV,
    "uv run": UV,
    "pipx run": UV,
    "conda run": CONDA,
    "mamba run": CONDA,
    "micromamba run": CONDA,
  }),
]);

const PACKAGE_RUNNERS = setOf("npx pnpx bunx npm bun pnpm yarn uvx pipx");
const XARGS_VALUED = setOf("-I -J -n -P -L -s -d -E -a -j --max-args --max-procs --delimiter --arg-file --jobs");
const EACH_FILE = setOf("-exec -execdir -ok -okdir -x -X --exec --exec-batch");

function unwrap(name: string, args: readonly ShellWord[], wrapper: Wrapper): Started[] {
  const { valued = "", code = "", folder = "", inert = "", skips = 0 } = wrapper;
  const takesValue = setOf(`${valued} ${code} ${folder}`);
  const own = splitArguments(args, takesValue, true);
  const rest = splitArguments(own.operands.slice(own.operands[0]?.value === "-" ? 1 : skips), takesValue, true);
  const all: Arguments = wrapper === SU ? splitArguments(args, takesValue) : own;
  const split = { options: [...all.options, ...rest.options], operands: rest.operands };
  if (hasOption(split, ...setOf(inert))) return [];
  const [where] = valuesOf(split, ...setOf(folder));
  const [line] = valuesOf(split, ...setOf(code));
  if (line) return [{ code: name === "env" ? joinWords([line, ...split.operands], " ") : line, folder: where }];
  const [first, ...others] = split.operands;
  if (!first || name === "su") return [];
  if (wrapper.joins) return [{ code: joinWords(split.operands, " "), folder: where }];
  const program = PACKAGE_RUNNERS.has(name) ? { ...first, value: first.value.replace(/(?<=.)@[^/@]*$/, "") } : first;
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
  const input = { ...(given && !hasOption(split, "-a", "--arg-file") ? given : outputOf([command])), computed: true };
  if (words.length === 0) return command.name === "parallel" ? [{ code: input }] : [];
  const slot = valuesOf(split, "-I", "-J")[0]?.value || "{}";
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
    if (WRAPPERS.has(`${name} ${value}`)) return index;
    if (!isOption(index - 1)) break;
  }
  return -1;
}

/** Whether a program, or its subcommand `verb`, may start the command in its later arguments. */
export const isWrapper = (name: string, verb?: string): boolean =>
  WRAPPERS.has(name) || WRAPPERS.has(`${name} ${verb}`) || /^(?:xargs|parallel|find|fd|trap|alias)$/.test(name);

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
  const wrapper = WRAPPERS.get(verb < 0 ? name : `${name} ${args[verb]?.value}`);
  return wrapper ? unwrap(name, args.slice(verb + 1), wrapper) : [];
}
