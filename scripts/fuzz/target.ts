import fc from "fast-check";

export interface Target {
  readonly name: string;
  readonly inputs: fc.Arbitrary<unknown>;
  /** Throws if the parser is wrong. Otherwise it names what became of the input, for the tally. */
  readonly check: (input: unknown) => string;
}

export const target = <T>(name: string, inputs: fc.Arbitrary<T>, check: (input: T) => string): Target => ({
  name,
  inputs,
  check: check as Target["check"],
});

export const soup = (tokens: readonly string[], maxLength = 24): fc.Arbitrary<string> =>
  fc
    .array(
      fc.oneof(
        { weight: 12, arbitrary: fc.constantFrom(...tokens) },
        { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 3 }) },
      ),
      { maxLength, size: "max" },
    )
    .map((parts) => parts.join(""));

export const damaged = (whole: fc.Arbitrary<string>, added: fc.Arbitrary<string>): fc.Arbitrary<string> =>
  fc
    .tuple(whole, fc.nat(), fc.nat(3), added)
    .map(([text, at, cut, insert]) => text.slice(0, at % text.length) + insert + text.slice((at % text.length) + cut));
