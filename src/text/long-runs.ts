export type Run = readonly [start: number, end: number];

/**
 * Makes a search for the whole runs of at least `shortest` ASCII characters of one class. It strides through prose,
 * many times faster than a pattern, which has to start afresh at every character.
 */
export function longRunsOf(member: RegExp, shortest: number): (text: string) => Run[] {
  const members = new Uint8Array(0x10000);
  for (let code = 0; code < 0x80; code++) members[code] = Number(member.test(String.fromCharCode(code)));
  return (text) => search(text, members, shortest);
}

function search(text: string, members: Uint8Array, shortest: number): Run[] {
  const runs: Run[] = [];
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
