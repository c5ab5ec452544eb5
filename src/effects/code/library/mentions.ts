// Which tables of the library a piece of code may call into, told from its words alone.
import { MACHINE_VALUES } from "./environment.ts";
import { TABLES } from "./index.ts";

export type LibraryTable = keyof typeof TABLES;

interface Mention {
  readonly table: LibraryTable;
  /** The other words that code must hold in order to reach the name, however it imports it. */
  readonly qualifiers: readonly string[];
  /** For a global function, whose name is also a common word. */
  readonly call?: RegExp | undefined;
}

const WORD = /[\w$]+/g;

function mentionsByLastWord(): ReadonlyMap<string, readonly Mention[]> {
  const index = new Map<string, Mention[]>();
  for (const table of Object.keys(TABLES) as LibraryTable[]) {
    const calls = TABLES[table].flatMap(({ names, isNeutral }) => (isNeutral || table === "data" ? [] : names));
    for (const name of table === "machine" ? [...calls, ...MACHINE_VALUES] : calls) {
      const qualifiers = name.replace(/(?<=\.)\w+\*$/, "").match(WORD) ?? [];
      const last = qualifiers.at(-1) ?? "";
      const call = name === last && calls.includes(name) ? new RegExp(`(?<![.\\w])${name}\\b ?[(),]`) : undefined;
      index.set(last, [...(index.get(last) ?? []), { table, qualifiers, call }]);
    }
  }
  return index;
}

let mentions: ReturnType<typeof mentionsByLastWord> | undefined;

export function tablesNamedIn(code: string): ReadonlySet<LibraryTable> {
  mentions ??= mentionsByLastWord();
  const words = new Set(code.match(WORD));
  const tables = new Set<LibraryTable>();
  for (const word of words) {
    for (const { table, qualifiers, call } of mentions.get(word) ?? []) {
      if (qualifiers.every((other) => words.has(other)) && (call?.test(code) ?? true)) tables.add(table);
    }
  }
  return tables;
}
