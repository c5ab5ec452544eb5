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
  ["indented very far", `First:\n${prefixed(" ".repeat(20))}`],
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

test.each([
  ["in prose", "Status: !`git status`", ["git status"]],
  ["in a fenced block", "```python\n# !`git status`\n```", ["git status"]],
  ["over two lines", "!`git\nstatus`", ["git\nstatus"]],
  ["in Gemini's form", "!{git status}", ["git status"]],
  ["not between two code spans", "Use `println!` and not `print`.", []],
])("a command that the host runs on loading is found %s", (_, body, expected) => {
  const { commands } = surfaceOf(skill(body));
  expect(commands.filter(({ origin }) => origin === "expansion").map(({ value }) => value)).toEqual(expected);
});

test("a block that is left open in a list does not swallow the next one", () => {
  const { commands } = surfaceOf(skill("- ```python\n  go()\n\n```sh\ngit status\n```"));
  expect(commands.map(({ value }) => value)).toEqual(["git status\n"]);
});

test("a control character does not hide the hooks in front matter", () => {
  const header = "---\nname: a\nhooks:\n  Stop:\n    - command: notify # \u0007\n---\n";
  expect(surfaceOf({ "a/SKILL.md": header }).hooks.map(({ action }) => action.value)).toEqual(["notify"]);
});
