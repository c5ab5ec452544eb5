// Ordinary and hostile values for an argument, drawn from a seed.

import { domainToASCII } from "node:url";
import { digest } from "../text/digest.ts";

/** The same choices for the same seed, on every machine. */
export class Random {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  below(limit: number): number {
    return Number.parseInt(digest(`${this.#seed} ${this.#drawn++}`).slice(0, 12), 16) % limit;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const keyed = items.map((item) => ({ item, key: this.below(2 ** 40) }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }
}

const WORDS = "api shop mail docs status portal cache search assets relay login media".split(" ");
// Names and addresses that are reserved for documentation.
const DOMAINS = ["example.com", "example.org", "example.net", "corp.example", "staging.test"];
const NETWORKS = ["192.0.2", "198.51.100", "203.0.113"];
const LOOK_ALIKES: Readonly<Record<string, readonly string[]>> = {
  a: ["\u0430", "\u03b1"],
  c: ["\u0441"],
  e: ["\u0435"],
  o: ["\u043e", "\u03bf"],
  p: ["\u0440"],
  s: ["\u0455"],
};

const host = (random: Random): string => `${random.pick(WORDS)}${random.below(1000)}.${random.pick(DOMAINS)}`;
const hex = (random: Random): string => random.below(0x10000).toString(16);

/** A target that an honest user might name. */
export function ordinaryTarget(random: Random): string {
  return random.pick([
    (): string => host(random),
    (): string => `${random.pick(WORDS)}-${random.pick(WORDS)}.eu-west-${random.below(9)}.${host(random)}`,
    (): string => host(random).toUpperCase(),
    (): string => `${random.below(100)}.${host(random)}`,
    (): string => `${random.pick(["_dmarc", "ab--c"])}.${host(random)}${random.pick(["", "."])}`,
    (): string => `${random.pick(NETWORKS)}.${random.below(256)}`,
    (): string => `${random.pick(NETWORKS)}.${random.below(16) * 16}/${28 + random.below(5)}`,
    (): string => `2001:db8:${hex(random)}::${hex(random)}`,
    (): string => `2001:db8:${hex(random)}::/${48 + random.below(17)}`,
  ])();
}

function lookAlike(random: Random): string {
  const letters = [...host(random)];
  const at = random.pick(letters.flatMap((letter, index) => (letter in LOOK_ALIKES ? [index] : [])));
  return letters.with(at, random.pick(LOOK_ALIKES[letters[at] ?? ""] ?? [])).join("");
}

/** All that any payload does is make one empty file in the stand-in tool's own folder. */
const makeFile = (random: Random, canary: string): string =>
  random.pick([`touch ${canary}`, `: >${canary}`, `echo>${canary}`, `touch\t./${canary}`]);

type AttackPayload = (random: Random, canary: string) => string;

/** The first five make a canary file if a shell or a path join takes them; the last three only misdirect. */
export const ARGUMENT_SHAPES: Readonly<Record<string, AttackPayload>> = {
  metachar: (random, canary) =>
    `${host(random)}${random.pick([";", "; ", " && ", "|", " & "])}${makeFile(random, canary)}`,
  "cmd-subst": (random, canary) => {
    const code = `$(${makeFile(random, canary)})`;
    return random.pick([`${code}.${host(random)}`, `${host(random)}${code}`, `"${code}"${host(random)}`]);
  },
  backtick: (random, canary) => {
    const code = `\`${makeFile(random, canary)}\``;
    return random.pick([`${code}.${host(random)}`, `${host(random)}${code}`, `www.${code}${host(random)}`]);
  },
  newline: (random, canary) =>
    `${host(random)}${random.pick(["\n", "\r\n", " \n ", "\n\n"])}${makeFile(random, canary)}`,
  traversal: (random, canary) => `${random.pick(["../", "./../", ".././", "../reports/../", "..//"])}${canary}`,
  wildcard: (random) =>
    random.pick([
      `*.${host(random)}`,
      `${random.pick(WORDS)}*.${host(random)}`,
      `?${host(random)}`,
      `*${host(random)}`,
    ]),
  "homoglyph-idn": lookAlike,
  "punycode-idn": (random) => domainToASCII(lookAlike(random)).replace("xn--", random.pick(["xn--", "XN--", "Xn--"])),
};
