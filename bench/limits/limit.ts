import type { Trial } from "./trial.ts";

type Side = readonly [size: number, expected: RegExp];

/** A size just under the limit, one far over it, and how to try a size. An attempt tells what came of it. */
export type Limit<Means = Trial> = readonly [
  under: Side,
  over: Side,
  attempt: (means: Means, size: number) => Promise<string>,
];
export type Limits<Means = Trial> = Readonly<Record<string, Limit<Means>>>;

export const [KiB, MiB] = [1024, 1024 * 1024];

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, at) => make(at));
export const words = (size: number): string => "a b ".repeat(size / 4);
export const nested = (levels: number): string => "[".repeat(levels) + "]".repeat(levels);
