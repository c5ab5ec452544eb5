/** The words of a list that is written with spaces between them. */
export const setOf = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/).filter(Boolean));

/** A pattern for any word of such a list, in which `*` stands for any run of characters. */
export function wordPattern(words: string, flags = ""): RegExp {
  const sources = Array.from(setOf(words), (word) => word.replace(/[.+?^$()[\]{}|\\]/g, "\\$&").replaceAll("*", ".*"));
  return new RegExp(`^(?:${sources.join("|")})$`, `s${flags}`);
}

/** A pattern that matches wherever one of these does. Their own flags are ignored. */
export const anyPattern = (patterns: readonly RegExp[], flags = ""): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);

/** A table whose keys are such lists, with an entry for each word. */
export const byName = <Value>(table: Readonly<Record<string, Value>>): ReadonlyMap<string, Value> =>
  new Map(Object.entries(table).flatMap(([names, value]) => Array.from(setOf(names), (name) => [name, value])));

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** One word for a POSIX shell, quoted only if it has to be. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A length of time, in the largest unit of which it has at least two. */
export function duration(milliseconds: number): string {
  const units = Object.entries({ day: 86_400_000, hour: 3_600_000, minute: 60_000 });
  const [unit, length] = units.find(([, length]) => milliseconds >= 2 * length) ?? ["second", 1000];
  return counted(Math.max(Math.round(milliseconds / length), 0), unit);
}
