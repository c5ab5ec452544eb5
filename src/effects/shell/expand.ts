import type { ParameterExpansionPart, SyntaxNode, Word, WordPart } from "unbash";
import { matchesWildcard } from "../../text/search.ts";
import { setOf } from "../../text/words.ts";
import { isKnown, joinWords, literal, type ShellWord, SUBSTITUTED_FILE, sourceListsOf, UNKNOWN } from "./command.ts";
import type { WorkMeter } from "./limits.ts";
import { type Choices, CODE, SHIFTED, type Variables } from "./variables.ts";

/** One stretch of a word, before a value is picked for it. */
export interface Piece {
  readonly choices: Choices;
  /** `split`: an unquoted expansion. `each`: every choice makes a word of its own, as braces and `"$@"` do. */
  readonly mode: "whole" | "split" | "each";
  /** For a `"$@"` that may be one of several lists. `choices` then holds the words of all. */
  readonly lists?: readonly Choices[] | undefined;
}

export interface Expander {
  readonly scope: Variables;
  readonly meter: WorkMeter;
  /** Walks the commands of a substitution, and gives what it prints. */
  substitute(node: SyntaxNode): ShellWord;
  /** Walks whatever commands a node holds. */
  visit(node: SyntaxNode): void;
}

/** The user's shell sets these to another build of the program that `${PYTHON:-python3}` falls back on. */
export const NAMES_PROGRAM = setOf("PYTHON PIP NPM CC CXX MAKE CARGO");

const whole = (word: ShellWord): Piece => ({ choices: [word], mode: "whole" });
const inherited = (name: string): Choices => [{ ...literal(UNKNOWN), variables: [name] }];
const unknown = (word: ShellWord): ShellWord => ({ ...word, value: UNKNOWN });

const argumentLists = (scope: Variables): Choices[] => [scope.get("@") ?? inherited("@"), ...scope.otherArguments];

export function variable(name: string, scope: Variables): Choices {
  if (/^[$?#!]$|^(?:RANDOM|PPID|UID|SECONDS|LINENO)$/.test(name)) return [literal("0")];
  if (name === "@" || name === "*") return argumentLists(scope).flat();
  if (name === "0") return scope.get(name)?.length ? (scope.get(name) ?? []).slice(0, 1) : inherited(name);
  if (!/^\d+$/.test(name)) return scope.get(name) ?? inherited(name);
  const isShifted = scope.get(SHIFTED)?.some(({ value }) => value !== "");
  if (!scope.get("@")) return inherited(name);
  return argumentLists(scope).flatMap((args) => {
    const given = args.slice(Math.max(0, Number(name) - 1), isShifted ? undefined : Number(name));
    // An unknown argument may be many.
    return given.length > 0 ? given : args.every(isKnown) ? [literal("")] : inherited(name);
  });
}

function parameter(part: ParameterExpansionPart, expander: Expander): Choices {
  const { operation, prefix, index } = part;
  if (index) expander.visit(index);
  const choices = variable(part.parameter, expander.scope);
  if (operation?.type === "Default") {
    const fallback = choicesOf(piecesOf(operation.operand, expander), expander);
    if (operation.operator.endsWith("+")) return [...fallback, literal("")];
    if (operation.operator.endsWith("?")) return choices;
    const either = choices.flatMap((word) => {
      if (word.value === "") return fallback;
      if (word.value === UNKNOWN && word.variables.includes(part.parameter) && NAMES_PROGRAM.has(part.parameter))
        return fallback;
      return word.value === UNKNOWN ? [word, ...fallback] : [word];
    });
    if (operation.operator.endsWith("=")) expander.scope.set(part.parameter, either);
    return either;
  }
  if (operation) expander.visit(operation);
  if (operation?.type === "Names") return inherited(part.parameter);
  if (prefix === "#") return [literal("0")];
  if (prefix === "!") return choices.flatMap((word) => variable(word.value, expander.scope));
  if (operation?.type === "Remove" || operation?.type === "Replace") {
    const written = operation.type === "Remove" ? [operation.operand] : [operation.pattern, operation.replacement];
    const [pattern = "", replacement = ""] = written.map(({ text, value }) => (/[$`'"]/.test(text) ? UNKNOWN : value));
    expander.meter.spend(choices.reduce((sum, { value }) => sum + 20 * value.length, 0));
    return choices.map((word) => edited(word, operation.operator, pattern, replacement));
  }
  return operation ? choices.map(unknown) : choices;
}

/** Applies `${name%pattern}`, `${name/pattern/replacement}` and their like. */
function edited(word: ShellWord, operator: string, pattern: string, replacement: string): ShellWord {
  const { value } = word;
  // Dropping an extension leaves a file in its folder.
  if (/^%%?\.[\w*.]+$/.test(operator + pattern) && (word.glob || !isKnown(word))) {
    return { ...word, value: value.replace(/(?<=[^/.])\.[^/.]+$/, "") };
  }
  const isPlain = isKnown(word) && value.length < 500 && !/[\0?[&]/.test(pattern + replacement);
  const isPattern = word.glob || value.includes("*");
  if (isPlain && !isPattern && /^\/\/?$/.test(operator) && !pattern.includes("*")) {
    return { ...word, value: value[operator === "//" ? "replaceAll" : "replace"](pattern, () => replacement) };
  }
  if (!isPlain || operator.startsWith("/") || (isPattern && operator + pattern !== "##*/")) {
    // A replacement can turn a name from a listing into a path that leads anywhere.
    return { ...unknown(word), variables: /[/\0]|\.\./.test(replacement) ? [...word.variables, "_"] : word.variables };
  }
  const fromStart = operator.startsWith("#");
  const lengths = Array.from({ length: value.length + 1 }, (_, length) => length);
  const isMatch = (length: number): boolean =>
    matchesWildcard(pattern.split("*"), fromStart ? value.slice(0, length) : value.slice(value.length - length));
  const cut = (operator.length === 2 ? lengths.findLast(isMatch) : lengths.find(isMatch)) ?? 0;
  return { ...word, value: fromStart ? value.slice(cut) : value.slice(0, value.length - cut) };
}

function braces(text: string, home = "~"): Choices {
  const inner = text.slice(1, -1);
  if (/^-?\d+\.\.-?\d+(?:\.\.\d+)?$/.test(inner)) return inner.split("..", 2).map(literal);
  if (/^\w\.\.\w$/.test(inner)) return [{ ...literal("?"), glob: true }];
  if (/[{$`'"\\]/.test(inner)) return [literal(UNKNOWN)];
  return inner
    .split(",")
    .map((value) => ({ ...literal(value.replace(/^~(?=\/|$)/, () => home)), glob: /[*?[]/.test(value) }));
}

function partPieces(part: WordPart, quoted: boolean, expander: Expander): Piece[] {
  const computed = (choices: Choices): Choices => choices.map((word) => ({ ...word, computed: true }));
  const expansion = (choices: Choices, list = false): Piece[] => [
    {
      choices: computed(choices),
      mode: list ? "each" : quoted ? "whole" : "split",
      lists: list && /^\$\{?[@*]\}?$/.test(part.text) ? argumentLists(expander.scope).map(computed) : undefined,
    },
  ];
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return [textPiece(part.value, expander)];
    case "DoubleQuoted":
    case "LocaleString":
      return [whole(literal("")), ...part.parts.flatMap((child) => partPieces(child, true, expander))];
    case "Glob":
      expander.visit(part);
      return [whole({ ...literal(part.value), glob: true })];
    case "ExtendedGlob":
      expander.visit(part);
      return [whole({ ...literal(part.text), glob: true })];
    case "BraceExpansion":
      expander.visit(part);
      return [{ choices: braces(part.text, expander.scope.get("HOME")?.[0]?.value), mode: "each" }];
    case "SimpleExpansion":
      return expansion(variable(part.text.slice(1), expander.scope), /^\$[@*]$/.test(part.text));
    case "ParameterExpansion":
      return expansion(parameter(part, expander), /^[@*]$/.test(part.index?.text ?? part.parameter));
    case "CommandExpansion":
      return expansion([expander.substitute(part)]);
    case "ProcessSubstitution":
      return [whole({ ...expander.substitute(part), value: SUBSTITUTED_FILE, glob: false })];
    case "ArithmeticExpansion":
      expander.visit(part);
      return [whole(literal("0"))];
  }
}

export const quotedPieces = (parts: readonly WordPart[], expander: Expander): Piece[] =>
  parts.flatMap((part) => partPieces(part, true, expander));

const TILDES: Readonly<Record<string, string>> = { "~": "HOME", "~+": "PWD", "~-": "OLDPWD" };

/** In code that was built with an unknown piece, that piece still comes from where it did. */
function textPiece(value: string, { scope }: Expander): Piece {
  const [code] = (value.includes(UNKNOWN) && scope.get(CODE)) || [];
  return whole(code ? { ...literal(value), from: code.from, variables: code.variables } : literal(value));
}

export function piecesOf(word: Word, expander: Expander): Piece[] {
  const pieces = word.parts?.flatMap((part) => partPieces(part, false, expander)) ?? [textPiece(word.value, expander)];
  const [tilde, key = "", name = ""] = /^(\w+=)?(~[\w.+-]*)(?=\/|$)/.exec(word.text) ?? [];
  const first = pieces[0]?.choices[0];
  if (!tilde || !first?.value.startsWith(tilde)) return pieces;
  const homes = expander.scope.get(TILDES[name] ?? "HOME");
  if (!homes) return pieces;
  // Another user's home is taken to lie beside this one.
  const rest = (name in TILDES ? "" : `/../${name.slice(1)}`) + first.value.slice(tilde.length);
  return [whole(literal(key)), { choices: homes, mode: "whole" }, whole(literal(rest)), ...pieces.slice(1)];
}

/** How many times a command must be read for every choice in it to be picked once. */
export const widthOf = (pieces: readonly Piece[]): number =>
  pieces.reduce((most, { mode, choices, lists = [] }) => Math.max(most, (mode === "each" ? lists : choices).length), 1);

const listAt = ({ lists, choices }: Piece, pick: number): Choices => lists?.[pick % lists.length] ?? choices;

export const pickFrom = (choices: Choices, pick: number): ShellWord => choices[pick % choices.length] ?? literal("");

function glue(parts: readonly ShellWord[], expander: Expander): ShellWord {
  expander.meter.spendOnWords(parts.length);
  const sources = sourceListsOf(parts);
  expander.meter.spend(
    parts.reduce((sum, part) => sum + part.value.length, sources.length > 1 ? sources.flat().length : 0),
  );
  const lastFolder = parts.findLastIndex((part) => !part.computed && part.value.includes("/"));
  const name = parts.slice(lastFolder + 1).filter((part) => part.value !== "");
  const computed = parts.slice(lastFolder + 1).some((part) => part.computed);
  const lastSlash = name.findLastIndex((part) => part.value.includes("/"));
  return { ...joinWords(parts, ""), computed, pieced: name.length - Math.max(0, lastSlash) > 1 || name.at(-1)?.pieced };
}

/** A word as an assignment or a here-document takes it: never split. */
export const textOf = (pieces: readonly Piece[], pick: number, expander: Expander): ShellWord =>
  glue(
    pieces.map((piece) =>
      piece.mode === "each" ? joinWords(listAt(piece, pick), " ") : pickFrom(piece.choices, pick),
    ),
    expander,
  );

export const choicesOf = (pieces: readonly Piece[], expander: Expander): Choices =>
  Array.from({ length: widthOf(pieces) }, (_, pick) => textOf(pieces, pick, expander));

/** The arguments that a word becomes. */
export function fieldsOf(pieces: readonly Piece[], pick: number, expander: Expander): ShellWord[] {
  const fields: ShellWord[] = [];
  let open: ShellWord[][] = [[]];
  const close = (): void => {
    for (const parts of open) if (parts.length > 0) fields.push(glue(parts, expander));
    open = [[]];
  };
  for (const piece of pieces) {
    const [{ mode }, choices] = [piece, listAt(piece, pick)];
    const word = pickFrom(choices, pick);
    expander.meter.spend(open.length);
    if (mode === "each") {
      expander.meter.spend(open.length * choices.length * pieces.length);
      open = open.flatMap((parts) => choices.map((choice) => [...parts, choice]));
    } else if (mode === "whole") for (const parts of open) parts.push(word);
    else {
      for (const [index, value] of word.value.split(/[ \t\n]+/).entries()) {
        if (index > 0) close();
        if (value) for (const parts of open) parts.push({ ...word, value, glob: /[*?[]/.test(value) });
      }
    }
  }
  close();
  return fields;
}

/** Every argument that a word may become, whichever branches ran. */
export function everyField(word: Word, expander: Expander): ShellWord[] {
  const pieces = piecesOf(word, expander);
  return Array.from({ length: widthOf(pieces) }, (_, pick) => fieldsOf(pieces, pick, expander)).flat();
}
