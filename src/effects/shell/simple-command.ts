import type { Assignment, Command, Redirection, SyntaxNode } from "unbash";
import { setOf } from "../../text/words.ts";
import {
  isDescriptor,
  joinWords,
  literal,
  outputOf,
  programName,
  type Redirect,
  type ShellWord,
  type SimpleCommand,
  UNKNOWN,
} from "./command.ts";
import {
  choicesOf,
  type Expander,
  everyField,
  fieldsOf,
  type Piece,
  pickFrom,
  piecesOf,
  quotedPieces,
  textOf,
  widthOf,
} from "./expand.ts";
import { codeGivenTo } from "./interpreters.ts";
import type { WorkMeter } from "./limits.ts";
import { type OutputContext, printsToFile, resolveIn } from "./output.ts";
import { type Choices, CODE, FOLDER, INPUT, SHIFTED, Variables, variablesSetBy } from "./variables.ts";
import { startedBy } from "./wrappers.ts";

/** Where in the script a node stands. */
export interface WalkState {
  readonly scope: Variables;
  readonly input?: ShellWord | undefined;
  readonly redirects: readonly Redirect[];
  /** Collects the commands that print to standard output here. */
  readonly printers: SimpleCommand[];
  readonly parent?: SimpleCommand | undefined;
  readonly after?: SimpleCommand | undefined;
  readonly missing?: string | undefined;
  readonly negated?: boolean | undefined;
  /** Set inside a string, whose own offsets mean nothing in the source. */
  readonly span?: { readonly start: number; readonly end: number } | undefined;
}

/** What the walk may ask of the file system. */
export interface Folders extends Pick<OutputContext, "repositoryOf" | "numberIn"> {
  /** Lets a `cd` that will fail be told from one that will not. */
  readonly isFolder: (path: string) => boolean;
  /** Whether `> file` ends a command's output. Not for the guard: `2>&1` or a link can lead it into a substitution. */
  readonly trustsRedirects?: boolean | undefined;
}

/** What a simple command needs of the walk that it is part of. */
export interface ScriptWalker {
  readonly commands: SimpleCommand[];
  readonly folders: Folders;
  readonly madeFolders: Set<string>;
  readonly foldersIfCdFails: ShellWord[];
  readonly meter: WorkMeter;
  sourceOffset(offset: number): number;
  expander(state: WalkState): Expander;
  walk(node: SyntaxNode, state: WalkState): void;
  code(source: string, state: WalkState): void;
  defines(name: string): boolean;
  call(name: string, enter: () => WalkState): WalkState | undefined;
  set(scope: Variables, name: string, choices: Choices): void;
  deeper(work: () => void): void;
}

const WORK_PER_COMMAND = 100;
const IN_SAME_SHELL = setOf("builtin command time");
const DECLARES = setOf("export declare typeset local readonly");

/** Told of each value that a command gives to a variable of the shell that runs it. */
type Assign = (name: string, choices: Choices) => void;

/** A command may read any of its descriptors, so its input stands for them all. If the first cannot be told, neither can that. */
function allOf(inputs: readonly ShellWord[]): ShellWord | undefined {
  const all = inputs.length > 0 ? joinWords(inputs, "\n") : undefined;
  return all && inputs.length > 1 && inputs[0]?.value === UNKNOWN ? { ...all, value: UNKNOWN } : all;
}

export function streamsOf(
  walker: ScriptWalker,
  nodes: readonly Redirection[],
  state: WalkState,
): Pick<WalkState, "input" | "redirects"> {
  const expander = walker.expander(state);
  const redirects = [...state.redirects];
  let standard = state.input ? [state.input] : (state.scope.get(INPUT) ?? []);
  const others: ShellWord[] = [];
  for (const node of nodes) {
    const { descriptor } = node;
    const feed = (word: ShellWord): void => {
      if (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 0)) standard = [word];
      else others.push(word);
    };
    if (node.type === "HereDoc") {
      const { parts, text } = node.body;
      feed(parts ? textOf(quotedPieces(parts, expander), 0, expander) : literal(text));
    } else if (node.target && node.type === "HereString") feed(textOf(piecesOf(node.target, expander), 0, expander));
    else if (node.target && !(node.operator.endsWith("&") && /^\d*-?$/.test(node.target.value))) {
      const writes = node.operator.includes(">");
      for (const target of everyField(node.target, expander)) {
        if (!writes && isDescriptor(target.value)) continue;
        redirects.push({ writes, appends: /(?:>>|<>)$/.test(node.operator), target });
        if (node.operator === "<>") redirects.push({ writes: false, target });
        if (!writes) feed(outputOf(target.from));
      }
    }
  }
  walker.meter.spend(redirects.length);
  return { input: allOf([...standard, ...others]), redirects };
}

function outputAfter(nodes: readonly Redirection[], { trustsRedirects }: Folders): SimpleCommand["output"] {
  const last = nodes.findLast(({ descriptor, operator }) =>
    descriptor ? descriptor.type === "FileDescriptor" && descriptor.value === 1 : /^&?>/.test(operator),
  );
  if (last?.type !== "Redirect" || last.operator.endsWith("&")) return last && "diverted";
  return last.target?.value === "/dev/null" ? "discarded" : trustsRedirects ? "saved" : "diverted";
}

function assignedBy({ name, value, append, index }: Assignment, expander: Expander): Choices {
  if (index) expander.visit(index);
  const before = append || index ? (expander.scope.get(name) ?? [literal(UNKNOWN)]) : [];
  if (value.type === "ArrayValue") {
    const all = [...before, ...value.elements.flatMap((word) => everyField(word, expander))];
    return all.length > 0 ? all : [literal("")];
  }
  const start: Piece[] = append ? [{ choices: before, mode: "whole" }] : [];
  return [...choicesOf([...start, ...piecesOf(value, expander)], expander), ...(index ? before : [])];
}

export function walkSimpleCommand(walker: ScriptWalker, node: Command, state: WalkState): void {
  const span = state.span ?? { start: walker.sourceOffset(node.pos), end: walker.sourceOffset(node.end) };
  const expander = walker.expander(state);
  const assigned = new Map<string, Choices>();
  const words = node.name ? [piecesOf(node.name, expander)] : [];
  // `>(command)` reads what this command writes, so it is walked afterwards.
  const feeds: SyntaxNode[] = [];
  const isFed = (word: SyntaxNode | undefined): boolean =>
    word?.type === "Word" && word.text.startsWith(">(") && word.parts?.length === 1 && feeds.push(word) > 0;
  for (const item of [...node.prefix, ...node.args]) {
    if (item.type === "Word" && !isFed(item)) words.push(piecesOf(item, expander));
    if (item.type !== "Assignment") continue;
    const choices = assignedBy(item, expander);
    if (node.name && item.pos > node.name.pos && !DECLARES.has(node.name.value)) {
      // To `eval` and `alias` it is an argument like any other.
      words.push([[literal(`${item.name}=`)], choices].map((piece) => ({ choices: piece, mode: "whole" })));
      continue;
    }
    assigned.set(item.name, choices);
    if (!node.name || DECLARES.has(node.name.value)) walker.set(state.scope, item.name, choices);
  }
  const redirections = node.redirects.filter((item) => item.type !== "Redirect" || !isFed(item.target));
  const { input, redirects } = streamsOf(walker, redirections, state);
  const streams = { input, redirects, output: outputAfter(node.redirects, walker.folders) };
  const { parent, after, missing, negated } = state;
  const position = { parent, after, missing, negated, ...span };
  const folders = state.scope.get(FOLDER) ?? [];
  const changes = new Map<string, Choices>();
  const assign: Assign = (name, choices) => changes.set(name, [...(changes.get(name) ?? []), ...choices]);
  const width = widthOf(words.flat());
  for (const { value: folder } of folders) {
    const variants = Array.from({ length: width }, (_, pick): SimpleCommand => {
      const [program = literal(""), ...args] = words.flatMap((pieces) => fieldsOf(pieces, pick, expander));
      const assignments = new Map(Array.from(assigned, ([name, choices]) => [name, pickFrom(choices, pick)]));
      return { name: programName(program.value), program, args, assignments, folder, ...streams, ...position };
    });
    // A function is walked once for all the values of its arguments, or nested calls would multiply them.
    const isOneCall = assigned.size === 0 && widthOf(words[0] ?? []) === 1 && walker.defines(node.name?.value ?? "");
    for (const command of variants) {
      if (!isOneCall) run(walker, command, state, assign);
      else if (command === variants[0]) run(walker, command, state, assign, variants);
      else run(walker, command, { ...state, printers: [] }, assign, []);
      for (const word of feeds) walker.walk(word, { ...state, input: outputOf([command]) });
    }
  }
  for (const [name, choices] of changes) walker.set(state.scope, name, choices);
}

/** If the command is a function's name, the function is walked with the arguments of `calls`. */
function run(walker: ScriptWalker, command: SimpleCommand, state: WalkState, assign: Assign, calls = [command]): void {
  const { name, args, folder, input } = command;
  walker.meter.spend(WORK_PER_COMMAND + command.assignments.size + command.redirects.length);
  walker.meter.spendOnWords(args.length);
  walker.commands.push(command);
  for (const [variable, word] of variablesSetBy(command, state.scope)) {
    assign(variable, [word]);
    const missing = variable === FOLDER && !walker.madeFolders.has(word.value) && !walker.folders.isFolder(word.value);
    if (missing) walker.foldersIfCdFails.push(literal(folder));
  }
  // A file is followed by its name, and need not be taken for the input of all that comes after.
  if (name === "exec" && input && (input.from.length > 0 || input.value !== UNKNOWN)) state.scope.set(INPUT, [input]);
  if (name === "mkdir") for (const word of args) walker.madeFolders.add(resolveIn(folder, word.value));
  if (name === "set" && args[0]?.value === "--") state.scope.setArguments([args.slice(1)]);
  const printed = state.printers.length;
  walker.deeper(() => descend(walker, command, state, assign, calls));
  if (state.printers.length === printed) state.printers.push(command);
}

/** Follows a command into the function, the shell code or the other command that it starts. */
function descend(
  walker: ScriptWalker,
  command: SimpleCommand,
  state: WalkState,
  assign: Assign,
  calls: readonly SimpleCommand[],
): void {
  const { input, redirects, start, end } = command;
  const inside = (folder: string, argumentLists?: readonly Choices[]): WalkState => {
    const scope = new Variables(state.scope);
    for (const [name, word] of command.assignments) scope.set(name, [word]);
    scope.set(FOLDER, [literal(folder)]);
    if (argumentLists) scope.setArguments(argumentLists);
    const printers = printsToFile(command) ? [] : state.printers;
    return { ...state, scope, input, redirects, printers, parent: command, span: { start, end } };
  };
  // What was set inside may have been local, so the old value stays possible.
  const keep = (inner: WalkState | undefined): void => {
    for (const [name, choices] of inner?.scope.changes() ?? []) {
      if (name !== "@" && name !== SHIFTED)
        assign(name, name === FOLDER ? choices : [...choices, ...(state.scope.get(name) ?? [])]);
    }
  };
  const lists = calls.map(({ args }) => args);
  if (calls.length > 0)
    keep(walker.call(command.program.value, () => ({ ...inside(command.folder, lists), span: state.span })));

  const program = codeGivenTo(command);
  if (program?.language === "shell" && program.code && program.code.value !== UNKNOWN) {
    const piped = program.code === input;
    const args = command.name === "eval" ? undefined : program.args.slice(piped ? 0 : 1);
    const inner = { ...inside(command.folder, args && [args]), input: piped ? undefined : input };
    if (args) inner.scope.set("0", program.args.slice(0, 1));
    if (args) inner.scope.set(CODE, [program.code]);
    walker.code(program.code.value, inner);
    if (!args) keep(inner);
  }
  for (const started of startedBy(command)) {
    const folder = resolveIn(command.folder, started.folder?.value ?? ".");
    if ("code" in started) walker.code(started.code.value, inside(folder));
    else {
      const inner = wrapped(command, started.words);
      if (inner) run(walker, { ...inner, folder }, state, IN_SAME_SHELL.has(command.name) ? assign : (): void => {});
    }
  }
}

function wrapped(parent: SimpleCommand, words: readonly ShellWord[]): SimpleCommand | undefined {
  const assignments = new Map(parent.assignments);
  for (const [index, word] of words.entries()) {
    const variable = /^(\w+)=/.exec(word.value)?.[1];
    if (!variable)
      return {
        ...parent,
        name: programName(word.value),
        program: word,
        args: words.slice(index + 1),
        assignments,
        parent,
      };
    assignments.set(variable, { ...word, value: word.value.slice(variable.length + 1) });
  }
  return undefined;
}
