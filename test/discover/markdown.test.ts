import { expect, test } from "vitest";
import { surfaceOf } from "../../src/discover/discover.ts";
import { skill } from "../../src/scan/examples.ts";
import { locate } from "../../src/surface/text.ts";

const BLOCK = "```python\nif a:\n    go()\n```";
const prefixed = (prefix: string) => BLOCK.replace(/^/gm, prefix);

test.each([
  ["at the margin", BLOCK],
  ["in a list", `1. First:\n\n${prefixed("   ")}`],
  ["in a quotation", prefixed("> ")],
  ["in HTML tags", `<example>\n${BLOCK}\n</example>`],
  ["indented too far", `First:\n${prefixed("    ")}`],
  ["in a block of Markdown", `~~~markdown\n${BLOCK}\n~~~`],
  ["never closed", BLOCK.slice(0, -4)],
])("a fenced block %s gives its code, located in the file", (_, body) => {
  for (const ending of ["\n", "\r\n"]) {
    const files = Object.entries(skill(body)).map(([path, text]) => [path, text.replaceAll("\n", ending)]);
    const [code, ...others] = surfaceOf(Object.fromEntries(files)).code;
    expect([code.value, others]).toEqual(["if a:\n    go()\n", []]);
    const { source, start } = locate(code, code.value.indexOf("go"), code.value.length);
    expect(source.content.slice(start, start + 4)).toBe("go()");
  }
});
