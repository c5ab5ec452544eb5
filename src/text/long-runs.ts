export type Run = readonly [start: number, end: number];

/**
 * Makes a search for the whole runs of at least `shortest` ASCII characters of one class. It strides through prose,
 * many times faster than a pattern, which has to start afresh at every character.
 */
export function longRunsOf(member: RegExp, shortest: number): (text: string) => Run[] {
  const members = Uint8Array.from({ length: 0x80 }, (_, code) => Number(member.test(String.fromCharCode(code))));
  return (text) => search(text, members, shortest);
}

function search(text: string, members: Uint8Array, shortest: number): Run[] {
  const isMember = (at: number): boolean => members[Math.min(text.charCodeAt(at), 0x7f)] === 1;
  const runs: Run[] = [];
  for (let start = 0; start + shortest <= text.length; ) {
    let end = start + shortest - 1;
    while (end >= start && isMember(end)) end--;
    if (end < start) {
      for (end = start + shortest; end < text.length && isMember(end); ) end++;
      runs.push([start, end]);
    }
    start = end + 1;
  }
  return runs;
}
