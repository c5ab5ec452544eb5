import fc from "fast-check";
import { expect, test } from "vitest";
import { readFlatYaml } from "../../src/discover/syntax/flat-yaml.ts";
import { parseYaml } from "../../src/discover/syntax/yaml.ts";

const mostly = (usual: string[], odd: string[]) =>
  fc.oneof({ arbitrary: fc.constantFrom(...usual), weight: 12 }, fc.constantFrom(...odd));
const ODD = [
  ..." \t\r\n:#,-'\"\\[]{}&*!|>%@`~?\u0085\u00a0\u2028\ufeff",
  ": ",
  " #",
  "---",
  "...",
  "1e3",
  "1e-3",
  "1-",
  "1 ",
  "<",
  "<<",
  "(",
  "/",
  "\u3000",
  "Null",
  "",
];

const words = fc
  .array(mostly(["a", "b c", "d\u00e9\u{1F600}", "true", "1.2.3"], ODD), { minLength: 1, maxLength: 3 })
  .map((parts) => parts.join(""));
const scalar = fc.tuple(fc.constantFrom("", "", '"', "'"), words).map(([mark, text]) => mark + text + mark);
const joined = (item: fc.Arbitrary<string>, lead: fc.Arbitrary<string>) =>
  fc.array(fc.tuple(lead, item), { minLength: 1, maxLength: 3 }).map((parts) => parts.flat().join(""));
const value = fc.oneof(
  scalar.map((text) => ` ${text}`),
  fc.tuple(scalar, joined(scalar, mostly([", ", ","], [" , ", " "]))).map(([first, rest]) => ` [${first}${rest}]`),
  joined(scalar, mostly(["\n  - "], ["\n- ", "\n   - ", "\n  ", "\n  -"])),
  joined(scalar, fc.constant("\n- ")),
  fc
    .tuple(
      mostly([" |", " >", " |-", " >-"], [" |+", " >2", " a"]),
      joined(words, mostly(["\n  "], ["\n ", "\n   ", "\n\n  "])),
    )
    .map((parts) => parts.join("")),
);
const entry = fc.tuple(mostly(["name:", "a-b:"], ["true:", "1:", " a:", "a :", "<<:", "# a:"]), value);
const document = fc
  .tuple(fc.array(entry, { minLength: 1, maxLength: 3 }), fc.constantFrom("\n", "\n", "\r\n"))
  .map(([entries, lineEnd]) => entries.map((parts) => `${parts.join("")}\n`.replaceAll("\n", lineEnd)).join(""));

test("whatever is read as flat YAML, the library reads alike, at the same places", () => {
  let read = 0;
  const agrees = (text: string) => {
    const source = { path: "SKILL.md", content: `---\n${text}---\n` };
    const root = readFlatYaml(source, 4, 4 + text.length);
    if (!root) return;
    read++;
    const parsed = parseYaml(source, 4, 4 + text.length);
    if (/^[\w-]+: \*/m.test(text)) expect(parsed.fault).toBeDefined();
    else expect({ root }).toEqual(parsed);
  };
  fc.assert(fc.property(document, agrees), { numRuns: 5000 });
  expect(read).toBeGreaterThan(1000);
});
