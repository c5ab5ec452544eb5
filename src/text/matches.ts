/**
 * The matches of a global pattern that matches no empty text. `matchAll` copies its pattern at every call, which takes
 * longer than searching a short text.
 */
export function matchesIn(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}
