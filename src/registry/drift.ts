import { changeBetween, type Entry, type Found, identityOf } from "./entry.ts";

export type Drift =
  | { readonly type: "changed"; readonly entry: Found; readonly change: string }
  | { readonly type: "added"; readonly entry: Found }
  | { readonly type: "removed"; readonly entry: Entry };

/** A tool list is a saved copy, so its file says nothing. For the rest, the file decides who loads it. */
const placeOf = ({ kind, id, file }: Entry): string =>
  JSON.stringify([kind, id, kind === "tool" || kind === "instructions" ? "" : file]);

/** Pairs entries of the same key, and gives back those left over on each side. */
function pairUp(
  locked: readonly Entry[],
  current: readonly Found[],
  keyOf: (entry: Entry) => string,
): { pairs: [Entry, Found][]; locked: Entry[]; current: Found[] } {
  const waiting = new Map<string, Entry[]>();
  for (const entry of locked.toReversed()) {
    const key = keyOf(entry);
    if (!waiting.get(key)?.push(entry)) waiting.set(key, [entry]);
  }
  const pairs: [Entry, Found][] = [];
  const alone: Found[] = [];
  for (const entry of current) {
    const partner = waiting.get(keyOf(entry))?.pop();
    if (partner) pairs.push([partner, entry]);
    else alone.push(entry);
  }
  return { pairs, locked: [...waiting.values()].flat(), current: alone };
}

/** How what is there now differs from the lock. */
export function driftBetween(locked: readonly Entry[], current: readonly Found[]): Drift[] {
  // Hooks share their event as an id, so those that are unchanged are set aside first.
  const unequal = pairUp(locked, current, (entry) => placeOf(entry) + identityOf(entry));
  const placed = pairUp(unequal.locked, unequal.current, placeOf);
  // Renaming a skill in its front matter must not turn a change into a mere addition.
  const renamed = pairUp(placed.locked, placed.current, (entry) =>
    entry.content.has("header") && entry.kind !== "server" ? `${entry.kind} ${entry.file}` : placeOf(entry),
  );
  return [
    ...[...placed.pairs, ...renamed.pairs].map(
      ([old, entry]): Drift => ({ type: "changed", entry, change: changeBetween(old, entry) }),
    ),
    ...renamed.current.map((entry): Drift => ({ type: "added", entry })),
    ...renamed.locked.map((entry): Drift => ({ type: "removed", entry })),
  ];
}
