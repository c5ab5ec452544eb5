import { type AndOr, forEachChild, type Pipeline, parse, type SyntaxNode } from "unbash";
import { setOf } from "../../text/words.ts";
import { literal, type ShellScript, type ShellWord, type SimpleCommand, UNKNOWN } from "./command.ts";
import { type Expander, everyField } from "./expand.ts";
import { missingWhen } from "./file-tests.ts";
import { printedBy, resolveIn } from "./output.ts";
import type { Folders, ScriptWalk, WalkState } from "./simple-command.ts";
import { streamsOf, walkSimpleCommand } from "./simple-command.ts";
import { type Choices, distinct, FOLDER, Variables } from "./variables.ts";

export const SHELL_LIMITS = { characters: 2_000_000, work: 12_000_000, depth: 200, layers: 16, choices: 64 } as const;
const RARELY_FAILS = setOf("cd mkdir pushd");
const LEAVES = setOf("exit return continue break");

/** For a word that is read again, as each link of `sudo sudo ...` or each call of a function does. */
const WORK_PER_EXTRA_WORD = 200;

export class TooLarge extends Error {}

/** The work done so far. Walks that share one are bounded together. */
export interface WorkMeter {
  work: number;
}

const isCallOf = (node: SyntaxNode, names: ReadonlySet<string>): boolean =>
  node.type === "Command" && names.has(node.name?.value ?? "");

/** The place of code that runs only if `test` ends that way. */
function whenTest(test: SyntaxNode | undefined, succeeds: boolean, place: WalkState): WalkState {
  const file = missingWhen(test, succeeds);
  const [folder, another] = place.scope.get(FOLDER) ?? [];
  return file && folder && !another ? { ...place, missing: resolveIn(folder.value, file) } : place;
}

/** Follows a script's control flow. */
export class Walker implements ScriptWalk {
  readonly commands: SimpleCommand[] = [];
  fault: ShellScript["fault"];
  readonly assigned = new Set<string>();
  readonly madeFolders = new Set<string>();
  /** Where the script still is if a `cd` in the current statement fails. */
  leftBehind: ShellWord[] = [];
  readonly folders: Folders;
  readonly sourceOffset: (offset: number) => number;
  readonly #functions = new Map<string, SyntaxNode>();
  readonly #uncalled = new Map<SyntaxNode, WalkState>();
  readonly #running = new Set<SyntaxNode>();
  #statement = { start: 0, end: 0 };
  readonly #meter: WorkMeter;
  #freeWords: number;
  #depth = 0;
  #layers = 0;

  constructor(folders: Folders, sourceOffset: (offset: number) => number, meter: WorkMeter, freeWords: number) {
    this.#meter = meter;
    this.#freeWords = freeWords;
    this.folders = folders;
    this.sourceOffset = sourceOffset;
  }

  script(source: string, place: WalkState): void {
    this.code(source, place);
    for (const [body, defined] of this.#uncalled) {
      const scope = new Variables(defined.scope);
      if (scope.get("@")) scope.set("@", [literal(UNKNOWN)]);
      this.walk(body, { ...defined, scope });
    }
  }

  code(source: string, place: WalkState): void {
    this.spend(source.length);
    // The parser itself slows down on substitutions that never close.
    let open = 0;
    for (const [mark] of source.matchAll(/\$\(|\)/g)) {
      open = Math.max(0, open + (mark === ")" ? -1 : 1));
      if (open > SHELL_LIMITS.depth) throw new TooLarge();
    }
    // Each `eval` of a chain parses all the rest again.
    if (++this.#layers > SHELL_LIMITS.layers) throw new TooLarge();
    this.walk(parse(source), place);
    this.#layers--;
  }

  /** Walks the function of that name, if there is one and it is not already being walked. */
  call(name: string, enter: () => WalkState): WalkState | undefined {
    const body = this.#functions.get(name);
    if (!body || this.#running.has(body)) return undefined;
    const place = enter();
    this.#uncalled.delete(body);
    this.#running.add(body);
    this.walk(body, place);
    this.#running.delete(body);
    return place;
  }

  spend(amount: number): void {
    this.#meter.work += amount;
    if (this.#meter.work > SHELL_LIMITS.work) throw new TooLarge();
  }

  spendOnWords(count: number): void {
    const free = Math.min(count, this.#freeWords);
    this.#freeWords -= free;
    this.spend(free + (count - free) * WORK_PER_EXTRA_WORD);
  }

  deeper(work: () => void): void {
    if (++this.#depth > SHELL_LIMITS.depth) throw new TooLarge();
    this.spend(1);
    work();
    this.#depth--;
  }

  set(scope: Variables, name: string, choices: Choices): void {
    this.assigned.add(name);
    const few = distinct(choices.slice(0, SHELL_LIMITS.choices * 2));
    this.spend(choices.length + few.length * few.length);
    const tooMany = few.length > SHELL_LIMITS.choices || choices.length > SHELL_LIMITS.choices * 2;
    scope.set(name, tooMany ? [...few.slice(0, SHELL_LIMITS.choices - 1), literal(UNKNOWN)] : few);
  }

  expander(place: WalkState): Expander {
    return {
      scope: place.scope,
      spend: (amount): void => this.spend(amount),
      spendOnWords: (count): void => this.spendOnWords(count),
      visit: (node): void => this.#children(node, place),
      substitute: (node): ShellWord => {
        const inner = { ...place, scope: new Variables(place.scope), redirects: [], printers: [] };
        this.#children(node, inner);
        const printed = this.#printed(inner);
        return { ...printed, value: printed.value.trimEnd() };
      },
    };
  }

  walk(node: SyntaxNode, place: WalkState): void {
    this.deeper(() => this.#node(node, place));
  }

  #children(node: SyntaxNode, place: WalkState): void {
    forEachChild(node, (child) => this.walk(child, place));
  }

  #printed({ printers, scope }: WalkState): ShellWord {
    const printed = printedBy(printers, {
      temporary: scope.get("TMPDIR")?.[0]?.value ?? "/tmp",
      repositoryOf: this.folders.repositoryOf,
    });
    this.spend(printed.value.length);
    return printed;
  }

  #node(node: SyntaxNode, place: WalkState): void {
    switch (node.type) {
      case "Script":
        if (node.errors?.length) this.fault ??= "syntax";
        // Escaped backticks are parsed from a decoded copy, whose offsets mean nothing in the source.
        this.#children(node, node.source === undefined ? place : { ...place, span: place.span ?? this.#statement });
        break;
      case "Statement":
        if (!place.span) this.#statement = { start: this.sourceOffset(node.pos), end: this.sourceOffset(node.end) };
        this.#children(node, node.background ? { ...place, scope: new Variables(place.scope) } : place);
        this.#undoFailedMoves(place.scope);
        break;
      case "Command":
        walkSimpleCommand(this, node, place);
        break;
      case "AndOr":
        this.#andOr(node, place);
        break;
      case "Pipeline":
        this.#pipeline(
          node,
          node.prefixes.some(({ type }) => type === "Negation") ? { ...place, negated: true } : place,
        );
        break;
      case "Redirected":
        this.walk(node.command, { ...place, ...streamsOf(this, node.redirects, place) });
        break;
      case "Subshell":
      case "Coproc":
      case "CommandExpansion":
      case "ProcessSubstitution":
        this.#children(node, { ...place, scope: new Variables(place.scope) });
        break;
      case "While":
      case "ArithmeticFor":
        this.#loop(place, (inner) => this.#children(node, inner));
        break;
      case "If":
      case "Elif":
      case "Case":
        forEachChild(node, (child) => {
          if (node.type === "Case") this.#maybe(place, (inner) => this.walk(child, inner));
          else if (child === node.clause) this.walk(child, place);
          else this.#maybe(whenTest(node.clause, child === node.then, place), (inner) => this.walk(child, inner));
        });
        break;
      case "For":
      case "Select": {
        const items = node.wordlist?.flatMap((word) => everyField(word, this.expander(place))) ?? place.scope.get("@");
        this.set(place.scope, node.name.value, items?.length ? items : [literal(UNKNOWN)]);
        this.#loop(place, (inner) => this.walk(node.body, inner));
        break;
      }
      case "Function":
        this.#functions.set(node.name.value, node.body);
        this.#uncalled.set(node.body, place);
        break;
      default:
        this.#children(node, place);
    }
  }

  #pipeline({ commands }: Pipeline, place: WalkState): void {
    let { input } = place;
    for (const stage of commands.slice(0, -1)) {
      const inner = { ...place, scope: new Variables(place.scope), input, redirects: [], printers: [] };
      this.walk(stage, inner);
      input = this.#printed(inner);
    }
    const last = commands.at(-1);
    if (last) this.walk(last, commands.length > 1 ? { ...place, scope: new Variables(place.scope), input } : place);
  }

  /** Walks code that may not run: afterwards, what it set may have either value. Says whether one that had a value gained another. */
  #maybe(place: WalkState, walk: (inner: WalkState) => void): boolean {
    const scope = new Variables(place.scope);
    walk({ ...place, scope });
    let gained = false;
    for (const [name, choices] of scope.changes()) {
      const before = place.scope.get(name) ?? [];
      const known = new Set(before.map((word) => word.value));
      gained ||= known.size > 0 && choices.some((word) => !known.has(word.value));
      this.set(place.scope, name, [...choices, ...before]);
    }
    return gained;
  }

  /** A second round sees what the first one changed. */
  #loop(place: WalkState, walk: (inner: WalkState) => void): void {
    if (this.#maybe(place, walk)) this.#maybe(place, walk);
  }

  #andOr({ commands, operators }: AndOr, place: WalkState): void {
    const mayStop = commands.findIndex((node, index) => operators[index] !== "&&" || !isCallOf(node, RARELY_FAILS));
    const firstOr = operators.indexOf("||");
    let { after } = place;
    const walkLink = (node: SyntaxNode, index: number, state: WalkState): void => {
      const isSure = firstOr < 0 || index <= firstOr;
      this.walk(node, { ...state, after: isSure ? after : place.after });
      if (node.type === "Command") after = this.commands.at(-1);
    };
    for (const [index, node] of commands.slice(0, mayStop + 1).entries()) walkLink(node, index, place);
    this.#maybe(place, (inner) => {
      for (const [index, node] of commands.entries()) {
        if (index <= mayStop) continue;
        if (operators[index - 1] === "&&") {
          // After an `||`, the test before this one may not have run.
          walkLink(node, index, firstOr < 0 || index <= firstOr ? whenTest(commands[index - 1], true, inner) : inner);
          continue;
        }
        if (isCallOf(node, LEAVES)) this.leftBehind = [];
        else this.leftBehind.push(...(place.scope.get(FOLDER) ?? []));
        this.#undoFailedMoves(inner.scope);
        // After `a && test`, it may be `a` that failed, which a `cd` rarely does.
        const test = index - 1 === mayStop ? commands[mayStop] : undefined;
        this.#maybe(whenTest(test, false, inner), (branch) => this.walk(node, branch));
      }
    });
  }

  #undoFailedMoves(scope: Variables): void {
    if (this.leftBehind.length > 0) this.set(scope, FOLDER, [...(scope.get(FOLDER) ?? []), ...this.leftBehind]);
    this.leftBehind = [];
  }
}
