import { type AndOr, forEachChild, type Pipeline, parse, type SyntaxNode } from "unbash";
import { setOf } from "../../text/words.ts";
import { literal, type ShellScript, type ShellWord, type SimpleCommand, UNKNOWN, valuesOf } from "./command.ts";
import { type Expander, everyField, variable } from "./expand.ts";
import { SHELL_LIMITS, TooLarge, type WorkMeter } from "./limits.ts";
import { printedBy, resolveIn } from "./output.ts";
import { type Folders, type ScriptWalker, streamsOf, type WalkState, walkSimpleCommand } from "./simple-command.ts";
import { type Choices, distinct, FOLDER, Variables } from "./variables.ts";

const WORK_PER_CHOICE = 4;
const RARELY_FAILS = setOf("cd mkdir pushd");
const LEAVES = setOf("exit return continue break");

const isCallOf = (node: SyntaxNode, names: ReadonlySet<string>): boolean =>
  node.type === "Command" && names.has(node.name?.value ?? "");

/** The file that a test has found missing or empty if it ends that way, as `[ -f .env ]` has when it fails. */
function missingWhen(node: SyntaxNode | undefined, succeeds: boolean): string | undefined {
  switch (node?.type) {
    case "CompoundList":
      return missingWhen(node.commands.at(-1), succeeds);
    case "Statement":
      return node.background ? undefined : missingWhen(node.command, succeeds);
    case "Pipeline": {
      const negations = node.prefixes.filter(({ type }) => type === "Negation");
      return missingWhen(node.commands.at(-1), negations.length % 2 === 0 ? succeeds : !succeeds);
    }
    case "TestCommand":
      return missingWhen(node.expression, succeeds);
    case "TestNot":
      return missingWhen(node.operand, node.negations.length % 2 === 0 ? succeeds : !succeeds);
    case "TestUnary":
      return /^-[efs]$/.test(node.operator) && !succeeds ? node.operand.value : undefined;
    case "Command": {
      const words = [node.name, ...node.suffix].map((word) => (word?.type === "Word" ? word.value : "")).join(" ");
      const [, not, file] = /^(?:test|\[) (! )?-[efs] (\S+)(?: \])?$/.exec(words) ?? [];
      return (not !== undefined) === succeeds ? file : undefined;
    }
    default:
      return undefined;
  }
}

/** The state for code that runs only if `test` ends that way. */
function whenTest(test: SyntaxNode | undefined, succeeds: boolean, state: WalkState): WalkState {
  const file = missingWhen(test, succeeds);
  const [folder, another] = state.scope.get(FOLDER) ?? [];
  return file && folder && !another ? { ...state, missing: resolveIn(folder.value, file) } : state;
}

/** Follows a script's control flow. */
export class Walker implements ScriptWalker {
  readonly commands: SimpleCommand[] = [];
  fault: ShellScript["fault"];
  readonly assigned = new Set<string>();
  readonly madeFolders = new Set<string>();
  /** Where the script still is if a `cd` in the current statement fails. */
  foldersIfCdFails: ShellWord[] = [];
  readonly folders: Folders;
  readonly meter: WorkMeter;
  readonly sourceOffset: (offset: number) => number;
  readonly #functions = new Map<string, SyntaxNode>();
  readonly #uncalled = new Map<SyntaxNode, WalkState>();
  readonly #running = new Set<SyntaxNode>();
  #statement = { start: 0, end: 0 };

  #depth = 0;
  #layers = 0;

  constructor(folders: Folders, sourceOffset: (offset: number) => number, meter: WorkMeter) {
    this.meter = meter;
    this.folders = folders;
    this.sourceOffset = sourceOffset;
  }

  script(source: string, state: WalkState): void {
    this.code(source, state);
    for (const [body, defined] of this.#uncalled) {
      const scope = new Variables(defined.scope);
      if (scope.get("@")) scope.setArguments([[literal(UNKNOWN)]]);
      this.walk(body, { ...defined, scope });
    }
  }

  code(source: string, state: WalkState): void {
    this.meter.spend(source.length);
    // The parser itself slows down on substitutions that never close.
    let open = 0;
    for (const [mark] of source.matchAll(/\$\(|\)/g)) {
      open = Math.max(0, open + (mark === ")" ? -1 : 1));
      if (open > SHELL_LIMITS.depth) throw new TooLarge();
    }
    // Each `eval` of a chain parses all the rest again.
    if (++this.#layers > SHELL_LIMITS.layers) throw new TooLarge();
    this.walk(parse(source), state);
    this.#layers--;
  }

  defines(name: string): boolean {
    return this.#functions.has(name);
  }

  /** Walks the function of that name, if there is one and it is not already being walked. */
  call(name: string, enter: () => WalkState): WalkState | undefined {
    const body = this.#functions.get(name);
    if (!body || this.#running.has(body)) return undefined;
    const state = enter();
    this.#uncalled.delete(body);
    this.#running.add(body);
    this.walk(body, state);
    this.#running.delete(body);
    return state;
  }

  deeper(work: () => void): void {
    if (++this.#depth > SHELL_LIMITS.depth) throw new TooLarge();
    this.meter.spend(1);
    work();
    this.#depth--;
  }

  set(scope: Variables, name: string, choices: Choices): void {
    const most = SHELL_LIMITS.choices;
    this.assigned.add(name);
    const few = distinct(choices.slice(0, most * 2));
    this.meter.spend(choices.length * WORK_PER_CHOICE);
    const tooMany = few.length > most || choices.length > most * 2;
    scope.set(name, tooMany ? [...few.slice(0, most - 1), literal(UNKNOWN)] : few);
  }

  expander(state: WalkState): Expander {
    return {
      scope: state.scope,
      meter: this.meter,
      visit: (node): void => this.#children(node, state),
      substitute: (node): ShellWord => {
        const inner = { ...state, scope: new Variables(state.scope), redirects: [], printers: [] };
        this.#children(node, inner);
        const printed = this.#printed(inner);
        return { ...printed, value: printed.value.trimEnd() };
      },
    };
  }

  walk(node: SyntaxNode, state: WalkState): void {
    this.deeper(() => this.#node(node, state));
  }

  #children(node: SyntaxNode, state: WalkState): void {
    forEachChild(node, (child) => this.walk(child, state));
  }

  #printed({ printers, scope }: WalkState): ShellWord {
    const printed = printedBy(printers, {
      temporary: scope.get("TMPDIR")?.[0]?.value ?? "/tmp",
      ...this.folders,
    });
    this.meter.spend(printed.value.length);
    return printed;
  }

  #node(node: SyntaxNode, state: WalkState): void {
    switch (node.type) {
      case "Script":
        if (node.errors?.length) this.fault ??= "syntax";
        // Escaped backticks are parsed from a decoded copy, whose offsets mean nothing in the source.
        this.#children(node, node.source === undefined ? state : { ...state, span: state.span ?? this.#statement });
        break;
      case "Statement":
        if (!state.span) this.#statement = { start: this.sourceOffset(node.pos), end: this.sourceOffset(node.end) };
        this.#children(node, node.background ? { ...state, scope: new Variables(state.scope) } : state);
        this.#undoFailedMoves(state.scope);
        break;
      case "Command":
        walkSimpleCommand(this, node, state);
        break;
      case "AndOr":
        this.#andOr(node, state);
        break;
      case "Pipeline":
        this.#pipeline(
          node,
          node.prefixes.some(({ type }) => type === "Negation") ? { ...state, negated: true } : state,
        );
        break;
      case "Redirected":
        this.walk(node.command, { ...state, ...streamsOf(this, node.redirects, state) });
        break;
      case "Subshell":
      case "Coproc":
      case "CommandExpansion":
      case "ProcessSubstitution":
        this.#children(node, { ...state, scope: new Variables(state.scope) });
        break;
      case "While":
      case "ArithmeticFor":
        this.#loop(state, (inner) => this.#children(node, inner));
        break;
      case "If":
      case "Elif":
      case "Case":
        forEachChild(node, (child) => {
          if (node.type === "Case") this.#maybe(state, (inner) => this.walk(child, inner));
          else if (child === node.clause) this.walk(child, state);
          else this.#maybe(whenTest(node.clause, child === node.then, state), (inner) => this.walk(child, inner));
        });
        break;
      case "For":
      case "Select": {
        const items =
          node.wordlist?.flatMap((word) => everyField(word, this.expander(state))) ?? variable("@", state.scope);
        this.set(state.scope, node.name.value, items.length > 0 ? items : [literal(UNKNOWN)]);
        this.#loop(state, (inner) => this.walk(node.body, inner));
        break;
      }
      case "Function":
        this.#functions.set(node.name.value, node.body);
        this.#uncalled.set(node.body, state);
        break;
      default:
        this.#children(node, state);
    }
  }

  #pipeline({ commands }: Pipeline, state: WalkState): void {
    let { input } = state;
    for (const stage of commands.slice(0, -1)) {
      const inner = { ...state, scope: new Variables(state.scope), input, redirects: [], printers: [] };
      this.walk(stage, inner);
      input = this.#printed(inner);
    }
    const last = commands.at(-1);
    if (last) this.walk(last, commands.length > 1 ? { ...state, scope: new Variables(state.scope), input } : state);
  }

  /** Walks code that may not run, so each variable keeps its old values too. Returns whether any gained a new one. */
  #maybe(state: WalkState, walk: (inner: WalkState) => void): boolean {
    const scope = new Variables(state.scope);
    walk({ ...state, scope });
    let gained = false;
    for (const [name, choices] of scope.changes()) {
      const before = state.scope.get(name) ?? [];
      const known = new Set(valuesOf(before));
      gained ||= known.size > 0 && choices.some((word) => !known.has(word.value));
      this.set(state.scope, name, [...choices, ...before]);
    }
    return gained;
  }

  /** A second round sees what the first one changed. */
  #loop(state: WalkState, walk: (inner: WalkState) => void): void {
    if (this.#maybe(state, walk)) this.#maybe(state, walk);
  }

  #andOr({ commands, operators }: AndOr, state: WalkState): void {
    const mayStop = commands.findIndex((node, index) => operators[index] !== "&&" || !isCallOf(node, RARELY_FAILS));
    const firstOr = operators.indexOf("||");
    let { after } = state;
    const walkLink = (node: SyntaxNode, index: number, state: WalkState): void => {
      const isSure = firstOr < 0 || index <= firstOr;
      this.walk(node, { ...state, after: isSure ? after : state.after });
      if (node.type === "Command") after = this.commands.at(-1);
    };
    for (const [index, node] of commands.slice(0, mayStop + 1).entries()) walkLink(node, index, state);
    this.#maybe(state, (inner) => {
      for (const [index, node] of commands.entries()) {
        if (index <= mayStop) continue;
        if (operators[index - 1] === "&&") {
          // After an `||`, the test before this one may not have run.
          walkLink(node, index, firstOr < 0 || index <= firstOr ? whenTest(commands[index - 1], true, inner) : inner);
          continue;
        }
        if (isCallOf(node, LEAVES)) this.foldersIfCdFails = [];
        else this.foldersIfCdFails.push(...(state.scope.get(FOLDER) ?? []));
        this.#undoFailedMoves(inner.scope);
        // After `a && test`, it may be `a` that failed, which a `cd` rarely does.
        const test = index - 1 === mayStop ? commands[mayStop] : undefined;
        this.#maybe(whenTest(test, false, inner), (branch) => this.walk(node, branch));
      }
    });
  }

  #undoFailedMoves(scope: Variables): void {
    if (this.foldersIfCdFails.length > 0)
      this.set(scope, FOLDER, [...(scope.get(FOLDER) ?? []), ...this.foldersIfCdFails]);
    this.foldersIfCdFails = [];
  }
}
