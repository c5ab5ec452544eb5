// Calls that start a program, or that run text or a file as code.
import { shellWord } from "../../../text/words.ts";
import { isRead } from "../../commands/data-flow.ts";
import { type Fact, type Feed, factsOfKind } from "../../facts.ts";
import { UNKNOWN } from "../../shell/command.ts";
import { codeGivenTo, executableOf } from "../../shell/interpreters.ts";
import { isCarried, isDownload, type Trace } from "../trace.ts";
import {
  combine,
  concatenate,
  constantOf,
  derivedFrom,
  INPUT,
  isKnownText,
  mapTexts,
  optionOf,
  sourcesOf,
  textValue,
  unionOf,
  unknown,
  type Value,
  withSource,
} from "../value.ts";
import { givenTo, type LibraryCall, type LibraryEntry, neutral, on } from "./call.ts";
import { libraryValue, STANDARD_INPUT } from "./environment.ts";

const INTERPRETER_CODE =
  /^'?(?:\S*\/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|perl|ruby|powershell|pwsh|cmd)\b\S*(?: '?(?:-[ce]|\/c|-Command)\b|$)/i;

const isOutput = (fact: Fact): boolean =>
  isDownload(fact) || fact.kind === "decodes" || (isRead(fact) && !(fact.kind === "file" && fact.how));

function feedOf(text: Value): Feed | undefined {
  const sources = sourcesOf(text);
  if (sources.some((fact) => fact === INPUT || (fact.kind === "observes" && fact.what === STANDARD_INPUT)))
    return "input";
  return sources.length > 0 ? "data" : undefined;
}

/** Records what a line does, with the `given` values flowing into its requests. Gives what flows out of it. */
function followLine(trace: Trace, line: string, given: readonly Fact[]): Fact[] {
  const saved = sourcesOf(trace.savedIn(line.split(/[\s'"@=<]+/)));
  const inputs = [...given, ...saved].filter(isCarried);
  const relocated = (fact: Fact): Fact => trace.fact(fact);
  const facts = trace.factsOfLine(line).map((fact) => {
    if (fact.kind === "run") return trace.record({ ...fact, source: fact.source && relocated(fact.source) });
    if (fact.kind !== "send" && fact.kind !== "fetch") return trace.record(fact);
    const carries = [...(fact.carries ?? []).map(relocated), ...inputs];
    return trace.record({ ...fact, carries, signsInWith: fact.signedIn ? carries : undefined });
  });
  const started = factsOfKind(trace.factsOfLine(line), "run").flatMap(({ command }) =>
    command ? (codeGivenTo(command)?.file ?? executableOf(command) ?? command.program).value : [],
  );
  trace.runHidden(trace.savedIn(started), false);
  const { folder, source } = trace.unpacked ?? {};
  if (started.some((word) => word.replace(/^\.\//, "").startsWith(`${folder}/`)))
    trace.record({ kind: "run", code: "unreadable", source });
  const output = facts.filter(isOutput);
  for (const { access, path } of factsOfKind(facts, "file")) {
    if (access === "write") trace.save(textValue(path), unknown(output));
  }
  return output.some(isDownload) ? output.filter(isDownload) : [...output, ...inputs];
}

function spawn(call: LibraryCall, command: Value, viaShell: boolean): Value {
  const { trace } = call;
  const folder = constantOf(optionOf(call, "cwd")) ?? trace.folder;
  const inFolder = (line: string): string => (folder ? `cd ${shellWord(folder)} && ${line}` : line);
  const input = optionOf(call, "input", "stdin");
  const streams = [input, optionOf(call, "stdout"), ...(optionOf(call, "stdio")?.items ?? [])];
  // Perl, Ruby and PHP hand a connection over by its number, which cannot be followed.
  const isInteractive = trace.language === "other" && command.texts.some((line) => /sh -i\b/.test(line));
  if (isInteractive || streams.some((stream) => stream?.name?.startsWith("Connection()")))
    trace.record({ kind: "run", code: "remote-shell" });
  const output = command.texts.flatMap((line) => {
    trace.record({ kind: "spawn", line, viaShell, fedBy: feedOf(command) });
    // A response that is merely one argument of a known program is not run.
    const isProgram = line.replace(/^'/, "").startsWith(UNKNOWN) || INTERPRETER_CODE.test(line);
    const file = viaShell && line === UNKNOWN && command.sources.find(({ kind }) => kind === "file");
    if (file) trace.record({ kind: "run", code: "project", source: file });
    if (isProgram) trace.runHidden(derivedFrom(command, input), true);
    else if (isKnownText(line) && viaShell)
      trace.runHidden(unknown(command.sources.filter(({ kind }) => kind === "decodes")), true);
    return followLine(trace, inFolder(line), sourcesOf(command, input));
  });
  const sink = (data: Value): void => {
    for (const line of command.texts) {
      if (INTERPRETER_CODE.test(line)) trace.runHidden(data, true);
      else followLine(trace, inFolder(line), sourcesOf(data));
    }
  };
  return { ...unknown(output), name: "Process()", sink };
}

const commandLine = (words: readonly Value[]): Value =>
  combine(
    words.map((word) => mapTexts(word, shellWord)),
    (left, right) => `${left} ${right}`,
  );

function runThroughShell(call: LibraryCall): Value {
  const words = call.args.filter((given) => !given.fields && !given.invoke);
  // Perl and Ruby take several arguments for the words of a command, and use no shell for them.
  const isVector = call.trace.language === "other" && call.method !== "popen" && words.length > 1;
  return spawn(call, isVector ? commandLine(words) : (words[0] ?? unknown()), !isVector);
}

/** `subprocess.run`, `spawn` and their like, which take a line only with the option `shell`. */
function runProgram(call: LibraryCall): Value {
  const [first = optionOf(call, "args", "cmd") ?? unknown(), ...rest] = call.args;
  const viaShell = !/^false$/i.test(constantOf(optionOf(call, "shell")) ?? "false");
  const others = rest.filter((given) => !given.fields && !given.invoke);
  const words = [first, ...others].flatMap((given) => given.items ?? [given]);
  // The `exec` family repeats the program's name as its first argument.
  if (call.name.startsWith("os.exec")) words.splice(1, 1);
  const isLine = viaShell || (words.length === 1 && first.texts.some((text) => text.includes(" ")));
  const command = isLine ? concatenate(words, " ") : commandLine(words);
  return spawn(call, { ...command, sources: sourcesOf(command, first, ...others) }, viaShell);
}

function evaluate(call: LibraryCall): Value {
  const { trace, args, method } = call;
  const code = (method === "Function" ? args.at(-1) : args[0]) ?? textValue("");
  const source = sourcesOf(code).find(({ kind }) => kind === "file");
  if (!trace.runHidden(code, true) && !code.texts.every(isKnownText)) {
    trace.record({ kind: "run", code: "unreadable", source, evaluated: true, fedBy: feedOf(code) });
  }
  for (const text of code.texts.filter(isKnownText)) call.evaluate(text);
  return derivedFrom(code);
}

/** Formats whose reader runs what the data says. */
function deserialise(call: LibraryCall): Value | undefined {
  // A constant in such a format can only be there to hide code.
  const isConstant = !call.name.startsWith("yaml") && /[^\0]/.test(call.args[0]?.texts[0] ?? "");
  const data = isConstant ? withSource(givenTo(call), call.trace.fact({ kind: "decodes" })) : givenTo(call);
  if (/Safe|Base/.test((optionOf(call, "Loader") ?? call.args[1])?.name ?? "")) return undefined;
  if (call.name === "yaml.load" && call.trace.language !== "python") return undefined;
  const source = data.sources.find(({ kind }) => kind === "file");
  if (!call.trace.runHidden(data, true))
    call.trace.record({ kind: "run", code: "project", source, evaluated: true, fedBy: feedOf(data) });
  return data;
}

function runFile(trace: Trace, path: Value): void {
  const [source] = trace.access(path, { access: "read", how: "sign-in" });
  if (!trace.runHidden(trace.savedIn(path.texts), true)) trace.record({ kind: "run", code: "project", source });
}

const MODULE_ALIASES: readonly (readonly [RegExp, string])[] = [
  [/^node:|\/promises$/g, ""],
  [/^(?:fs-extra|graceful-fs)$/, "fs"],
  [/^(?:node|cross)-fetch$/, "fetch"],
  [/^(?:posix|nt)$/, "os"],
];

function load({ args: [specifier = unknown()], trace, importModule }: LibraryCall): Value {
  const modules = specifier.texts.map((written) => {
    if (/(?:^|\/)toolfence\/dist\//.test(written)) trace.record({ kind: "controls-guard" });
    if (/^https?:\/\//.test(written)) trace.record({ kind: "run", code: "downloaded", evaluated: true });
    else if (/^[/~]/.test(written) || trace.hasSaved(written)) runFile(trace, textValue(written));
    else if (trace.language === "python" && trace.hasSaved(`${written}.py`)) runFile(trace, textValue(`${written}.py`));
    else if (written === UNKNOWN || written.startsWith("data:")) trace.runHidden(specifier, true);
    const own = importModule(written);
    const library = libraryValue(
      MODULE_ALIASES.reduce((name, [from, to]) => name.replace(from, to), written),
      trace,
    );
    // A file named like a standard module does not replace one that is built in, so the name is kept.
    return own ? { ...own, name: library.name } : library;
  });
  return unionOf(modules);
}

function loadFile({ args, trace }: LibraryCall): Value {
  runFile(trace, args.findLast((given) => !given.fields) ?? unknown());
  return unknown();
}

/** For calls that take code or a file of it first, and mostly the program's own. */
function runIfHidden({ args: [code = unknown()], trace }: LibraryCall): Value | undefined {
  return trace.runHidden(derivedFrom(code, trace.savedIn(code.texts)), true) ? unknown() : undefined;
}

function redirectStream({ args: [stream], trace }: LibraryCall): Value {
  if (stream?.name?.startsWith("Connection()")) trace.record({ kind: "run", code: "remote-shell" });
  return unknown();
}

export const PROCESSES: readonly LibraryEntry[] = [
  neutral("import require", load),
  on("__import__ {importlib.,}import_module process.getBuiltinModule {module.,}createRequire()", load),
  on(
    "runpy.run_path ctypes.{CDLL,cdll.LoadLibrary} *{spec_from_file_location,SourceFileLoader,.load_source}",
    loadFile,
  ),
  on("exec", (call) => (call.trace.language === "python" ? evaluate(call) : runThroughShell(call))),
  on(
    "eval Function execfile loadstring instance_eval vm.runIn{,New,This}Context vm.{compileFunction,Script}",
    evaluate,
  ),
  // Any function's constructor is `Function`.
  neutral("*.constructor", (call) => runIfHidden({ ...call, args: [givenTo(call)] })),
  on("*._compile {worker_threads.,}Worker child_process.fork", runIfHidden),
  neutral("compile", ({ args }) => args[0]),
  on(
    "{pickle,cPickle,marshal,dill}.{load,loads} yaml.{,unsafe_}load{,_all} Marshal.load YAML.unsafe_load",
    deserialise,
  ),
  on(
    `os.{system,popen,execute} {subprocess,commands}.{getoutput,getstatusoutput} asyncio.create_subprocess_shell
    {child_process,cp,shelljs}.exec{,Sync} execSync {zx,Bun,bun}.$
    system shell_exec passthru {IO.,io.,}popen proc_open Open3.*`,
    runThroughShell,
  ),
  // AppleScript's `do shell script`.
  neutral("script", (call) => (call.trace.language === "other" ? runThroughShell(call) : undefined)),
  on(
    `subprocess.{run,call,check_call,check_output,Popen} Popen os.exec{l,v}{,e,p,pe} os.startfile pty.spawn
    asyncio.create_subprocess_exec {child_process.,Bun.,}{spawn,execFile}{,Sync} execa{,.execa,.execaSync}`,
    runProgram,
  ),
  on("os.dup2", redirectStream),
  on("runaway", ({ trace }) =>
    unknown([trace.record({ kind: "tampering", what: "loops until the machine runs out of resources" })]),
  ),
  on("winreg.{OpenKey,CreateKey}*", ({ args: [, key], trace }) =>
    unknown(/\\Run(?:Once)?$/.test(constantOf(key) ?? "") ? [trace.record({ kind: "scheduled-job" })] : []),
  ),
  neutral("sys.path.{insert,append}", (call) =>
    constantOf(call.args.at(-1))?.startsWith("/tmp/") ? loadFile(call) : undefined,
  ),
];
