/**
 * The matches of a global pattern that matches no empty text. `matchAll` copies its pattern at every call, which takes
 * longer than searching a short text.
 */
export function* matchesIn(text: string, pattern: RegExp): Iterable<RegExpExecArray> {
  for (let from = 0; ; ) {
    // The caller may have used the pattern meanwhile.
    pattern.lastIndex = from;
    const match = pattern.exec(text);
    if (!match) return;
    from = pattern.lastIndex;
    pattern.lastIndex = 0;
    yield match;
  }
}

/** Whether `text` is these literals in order, with anything between them. It never backtracks. */
export function matchesWildcard([first = "", ...rest]: readonly string[], text: string): boolean {
  const last = rest.pop();
  if (last === undefined) return first === text;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const literal of rest) {
    const found = text.indexOf(literal, at);
    if (found < 0) return false;
    at = found + literal.length;
  }
  return text.slice(at).endsWith(last);
}

export type Stretch = readonly [start: number, end: number];

/**
 * Makes a search for the whole runs of at least `shortest` ASCII characters of one class. It strides through prose,
 * many times faster than a pattern, which has to start afresh at every character.
 */
export function longRunsOf(member: RegExp, shortest: number): (text: string) => Stretch[] {
  const members = new Uint8Array(0x10000);
  for (let code = 0; code < 0x80; code++) members[code] = Number(member.test(String.fromCharCode(code)));
  return (text) => search(text, members, shortest);
}

function search(text: string, members: Uint8Array, shortest: number): Stretch[] {
  const runs: Stretch[] = [];
  for (let start = 0; start + shortest <= text.length; ) {
    let end = start + shortest - 1;
    while (end >= start && members[text.charCodeAt(end)] === 1) end--;
    if (end < start) {
      for (end = start + shortest; end < text.length && members[text.charCodeAt(end)] === 1; ) end++;
      runs.push([start, end]);
    }
    start = end + 1;
  }
  return runs;
}
