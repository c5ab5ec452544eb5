import { groupedBy } from "../../text/lookup.ts";
import { UNKNOWN } from "../shell/command.ts";

/** Shell text that `make` would run for a goal, and a file that had a part in it. */
export interface Recipe {
  readonly file: string;
  readonly goal: string;
  readonly text: string;
}

interface MakeRule {
  readonly file: string;
  readonly targets: string;
  readonly prerequisites: string;
  readonly lines: string[];
}

interface MakeVariable {
  readonly file: string;
  readonly value: string;
}

const ASSIGNMENT = /^(?:(?:export|override) +)*([\w.-]+) *(\+=|!=|[:?]{0,3}=)(.*)/;
const RULE = /^((?:[^:#=$]|\$[({][^)}]*[)}]|\$\w)+)::?([^;#]*)(?:;(.*))?/;
const INNERMOST_REFERENCE = /\$(?:\(([^()$]*)\)|\{([^{}$]*)\}|([\w@<^*?+]))/g;
/** These only rearrange the names of files. */
const NAMES_FILES =
  /^(?:wildcard|patsubst|addprefix|addsuffix|notdir|dir|basename|filter|filter-out|sort|[\w.-]+:%?\.\w*=%?\.\w*$)/;
const BUILT_IN: Readonly<Record<string, string>> = {
  MAKE: "make",
  CC: "cc",
  CXX: "c++",
  AR: "ar",
  RM: "rm -f",
  CURDIR: ".",
};
/** Stand for the characters of shell text that must survive the expansion of references. */
const [DOLLAR, OPEN, CLOSE] = ["\u0001", "\u0002", "\u0003"];
const LIMITS = { rounds: 16, alternatives: 4, characters: 500_000 } as const;

/** The rules and variables of a Makefile. Every branch of a conditional counts, so a variable may have several values. */
class Makefile {
  readonly rules: MakeRule[] = [];
  /** What runs while the file is read. */
  readonly whileReading: MakeVariable[] = [];
  readonly variables = new Map<string, MakeVariable[]>();
  readonly #files = new Set<string>();
  /** The characters that have been read, and that references have added. */
  #size = 0;

  get isTooLarge(): boolean {
    return this.#size > LIMITS.characters;
  }

  read(file: string, textOf: (file: string) => string | undefined): void {
    if (this.#files.has(file)) return;
    this.#files.add(file);
    const text = (textOf(file) ?? "").replace(/^\uFEFF/, "").replace(/\\\r?\n[ \t]*/g, " ");
    this.#size += text.length;
    const lines = this.isTooLarge ? [] : text.split(/\r?\n/);
    let rule: MakeRule | undefined;
    let block: { name: string; lines: string[] } | undefined;
    for (const line of lines) {
      const [, defined] = /^define +([\w.-]+)/.exec(line) ?? [];
      if (block || defined) {
        if (!block) block = { name: defined ?? "", lines: [] };
        else if (!line.startsWith("endef")) block.lines.push(line);
        else {
          this.define(block.name, "=", { file, value: block.lines.join("\n") });
          block = undefined;
        }
        continue;
      }
      const [, name, operator = "", value = ""] = ASSIGNMENT.exec(line.trim()) ?? [];
      if (rule && (line.startsWith("\t") || (/^ +\S/.test(line) && !name))) rule.lines.push(line.trim());
      else if (/^\s*(?:#|$|ifn?(?:eq|def)|else|endif)/.test(line) && !line.includes("$(shell")) continue;
      else if (name) this.define(name, operator, { file, value: value.replace(/ #.*/, "").trim() });
      else if (/^-?s?include /.test(line)) for (const other of line.split(/\s+/).slice(1)) this.read(other, textOf);
      else {
        const [, targets, prerequisites = "", first] = RULE.exec(line.slice(0, 2_000)) ?? [];
        if (line.includes("$(shell")) this.whileReading.push({ file, value: line.slice(line.indexOf("$(shell")) });
        if (targets === undefined) continue;
        rule = { file, targets, prerequisites, lines: first ? [first.trim()] : [] };
        this.rules.push(rule);
      }
    }
  }

  define(name: string, operator: string, { file, value }: MakeVariable): void {
    const before = this.variables.get(name) ?? [];
    const own = operator === "!=" ? `$(shell ${value})` : value;
    if (/^(?:!|:+)=$/.test(operator) && own.includes("$(shell")) this.whileReading.push({ file, value: own });
    const appended = operator === "+=" ? before.pop() : undefined;
    before.push({ file, value: appended ? `${appended.value} ${own}` : own });
    this.variables.set(name, before.slice(-LIMITS.alternatives));
  }

  /** Expands references, taking each variable's value number `pick`, and notes the files that defined them. */
  expand(text: string, pick: number, automatic: Readonly<Record<string, string>>, files: Set<string>): string {
    const hidden = (piece: string): string => piece.replaceAll("$$", DOLLAR);
    const resolve = (name: string): string => {
      if (name.startsWith("shell ")) return `${DOLLAR}${OPEN}${name.slice(6)}${CLOSE}`;
      const [, called = name] = /^call +([\w.-]+)/.exec(name) ?? [];
      const definitions = this.variables.get(called);
      const definition = definitions?.[pick % definitions.length];
      if (definition) files.add(definition.file);
      this.#size += definition?.value.length ?? 1;
      if (this.isTooLarge) return UNKNOWN;
      if (definition) return hidden(definition.value);
      if (/^[\w@<^*?+]+$/.test(name))
        return automatic[name] ?? BUILT_IN[name] ?? (/^\W/.test(name) ? "_" : `${DOLLAR}${name}`);
      return NAMES_FILES.test(name) && !/\.\.|[ ,][/~]/.test(name) && !name.includes(DOLLAR) ? "_" : UNKNOWN;
    };
    let expanded = hidden(text);
    for (let round = 0; round < LIMITS.rounds && expanded.includes("$"); round++) {
      expanded = expanded.replace(INNERMOST_REFERENCE, (_, a?: string, b?: string, c?: string) =>
        resolve(a ?? b ?? c ?? ""),
      );
    }
    return expanded.replaceAll("$(shell ", "$(").replaceAll(DOLLAR, "$").replaceAll(OPEN, "(").replaceAll(CLOSE, ")");
  }
}

/** What `make` runs for some goals and variable settings. A justfile is near enough to be read the same way. */
export function recipesFor(
  files: readonly string[],
  words: readonly string[],
  textOf: (file: string) => string | undefined,
  onlyShows: boolean,
): Recipe[] {
  const makefile = new Makefile();
  for (const file of files) makefile.read(file, textOf);
  for (const [, name = "", value = ""] of words.map((word) => /^([\w.-]+)=(.*)/s.exec(word) ?? [])) {
    if (name) makefile.variables.set(name, [{ file: files[0] ?? "", value }]);
  }
  const namesIn = (text: string): string[] =>
    makefile
      .expand(text, 0, {}, new Set())
      .split(/[\s|]+/)
      .filter(Boolean);
  const rules = makefile.rules.map((rule) => ({
    ...rule,
    names: namesIn(rule.targets),
    prerequisiteNames: namesIn(rule.prerequisites),
  }));
  const named = words.filter((word) => !/=|^\d+$/.test(word));
  const first =
    makefile.variables.get(".DEFAULT_GOAL")?.at(-1)?.value ??
    rules.flatMap(({ names }) => names).find((name) => !/^\.|%/.test(name));
  const goals = named.length > 0 ? named : [first ?? ""];
  const alternatives = Math.min(
    LIMITS.alternatives,
    Math.max(1, ...Array.from(makefile.variables.values(), ({ length }) => length)),
  );

  const recipes = new Map<string, Recipe>();
  const add = (
    goal: string,
    file: string,
    lines: readonly string[],
    automatic: Readonly<Record<string, string>>,
  ): void => {
    for (let pick = 0; pick < alternatives; pick++) {
      const involved = new Set([file]);
      const expanded = lines.flatMap((line) => makefile.expand(line, pick, automatic, involved).split("\n"));
      // Each line has a shell of its own.
      const text = expanded.map((line) => `(${line.replace(/^[\s@+-]+/, "")}\n:)`).join("\n");
      for (const one of involved) recipes.set(`${one}\n${text}`, { file: one, goal, text });
    }
  };
  for (const { file, value } of makefile.whileReading) add(goals[0] ?? "", file, [`: ${value}`], {});
  const byTarget = groupedBy(
    rules.flatMap((rule) => rule.names.map((name) => ({ name, rule }))),
    ({ name }) => name,
  );
  const patterns = rules.filter(({ names }) => names.some((name) => /%|^\.\w+\.\w+$/.test(name)));
  const done = new Set<MakeRule>();
  for (const goal of goals) {
    const wanted = new Set([goal]);
    for (const target of wanted) {
      const own = byTarget.get(target)?.map(({ rule }) => rule) ?? [];
      // A target with no rule of its own may be made by any pattern.
      for (const rule of own.length > 0 ? own : patterns.splice(0)) {
        if (done.has(rule)) continue;
        done.add(rule);
        const prerequisiteNames = rule.prerequisiteNames.filter((name) => !name.includes("%"));
        for (const name of prerequisiteNames) wanted.add(name);
        const lines = rule.lines.filter((line) => !onlyShows || /^[@-]*\+/.test(line));
        if (lines.length > 0)
          add(goal, rule.file, lines, {
            "@": target,
            "<": prerequisiteNames[0] ?? "_",
            "^": prerequisiteNames.join(" ") || "_",
          });
      }
    }
  }
  // What goes unread is a command that cannot be known.
  if (makefile.isTooLarge) return files.map((file) => ({ file, goal: goals[0] ?? "", text: UNKNOWN }));
  return [...recipes.values()];
}
