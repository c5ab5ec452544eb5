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
