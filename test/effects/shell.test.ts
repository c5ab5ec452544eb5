import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scriptFacts } from "../../src/effects/commands/analyse.ts";
import { factsOfKind } from "../../src/effects/facts.ts";
import { UNKNOWN } from "../../src/effects/shell/command.ts";
import { parseShell, parseShellFile } from "../../src/effects/shell/parse.ts";

const flat = (source: string) =>
  parseShell(source)
    .commands.filter(({ name }) => name !== "")
    .map(({ name, args }) => [name, ...args.map((word) => word.value)].join(" ").replaceAll(UNKNOWN, "?"));

describe("the commands of a script", () => {
  test.each([
    ["a 'b c' \"d\"e\\ f $'\\x67'", ["a b c de f g"]],
    ["a | b && c || d; e & f", ["a", "b", "c", "d", "e", "f"]],
    ['a "$(b)" `c` <(d)', ["b", "c", "d", "a ? ? /dev/fd/63"]],
    ["echo 'a | b' # c", ["echo a | b"]],
    ["x='b c'; a $x", ["a b c"]],
    ["x=1; (x=2); a $x", ["a 1"]],
    ["x=1; b && x=2; a $x", ["b", "a 2", "a 1"]],
    ["for x in 1 2; do a $x; done", ["a 1", "a 2"]],
    ["a p{1,2}q ~/r $HOME", ["a p1q p2q ~/r ~"]],
    ["sudo -u me env A=1 a b", ["sudo -u me env A=1 a b", "env A=1 a b", "a b"]],
    ["sh -c 'a $1' name b", ["sh -c a $1 name b", "a b"]],
    ["eval x='1; a'", ["eval x=1; a", "a"]],
    ["sh <<E\na\nE", ["sh", "a"]],
    ["echo a | sh 3<<<b", ["echo a", "sh", "a", "b"]],
    ["echo a | sh <<<b", ["echo a", "sh", "b"]],
    ["sh /dev/fd/3 3<<<a </dev/stdin", ["sh /dev/fd/3", "a"]],
    ["exec <<<a; sh", ["exec", "sh", "a"]],
    ["cat <<'E'\n$(a)\nE", ["cat"]],
    ["cat <<E\n$(a)\nE", ["a", "cat"]],
    ["echo b c | xargs a", ["echo b c", "xargs a", "a b c"]],
    ["find . -exec a {} \\;", ["find . -exec a {} ;", "a ?"]],
    ['f() { a "$@"; }; f 1 2', ["f 1 2", "a 1 2"]],
    ["f() { a; }", ["a"]],
    ["command -v a", ["command -v a"]],
  ])("%j", (source, expected) => expect(flat(source)).toEqual(expected));

  test("cd lasts until its subshell ends", () => {
    const { commands } = parseShell("cd a; (cd b; x); y", { folder: "/p" });
    expect(commands.map(({ folder }) => folder)).toEqual(["/p", "/p/a", "/p/a/b", "/p/a"]);
  });

  test("a file's byte-order mark and CRLF change neither words nor positions", () => {
    const source = "\uFEFFa \\\r\n b\r\ncat <<E\r\nx\r\nE\r\nlast one\r\n";
    const { commands } = parseShellFile(source);
    expect(commands.map(({ name }) => name)).toEqual(["a", "cat", "last"]);
    expect(source.slice(commands[2]?.start, commands[2]?.end)).toBe("last one");
  });

  test("on a command line, a carriage return hides no command", () => {
    expect(flat("echo \\\r\nrm x")).toContain("rm x");
  });
});

describe("bounds", () => {
  test.each([
    ["a doubling variable", `a=aaaa;${"a=$a$a;".repeat(60)}`],
    ["multiplied braces", `a ${"{1,2}".repeat(60)}`],
    [
      "doubling functions",
      `${Array.from({ length: 40 }, (_, n) => `f${n}() { f${n + 1}; f${n + 1}; }`).join(";")}; f0`,
    ],
    ["deep substitution", `${"$(".repeat(5000)}a${")".repeat(5000)}`],
    ["a chain of wrappers", `${"env ".repeat(5000)}a`],
    ["eval of itself", "x='eval $x'; eval $x"],
    ["a chain of evals", `${"eval ".repeat(16)}a`],
    ["a long file", "a;".repeat(1_500_000)],
  ])("%s is reported as a fault", (_, source) => expect(parseShell(source).fault).toBeDefined());

  test("no text makes it throw", () => {
    const pieces = fc.constantFrom(
      ..."$(){}[]<>|&;'\"`\\\n =~*#,",
      "a",
      "cd ",
      "sh -c ",
      "<<E",
      "for x in ",
      "${",
      "eval ",
    );
    fc.assert(
      fc.property(fc.array(pieces, { maxLength: 40 }), (parts) => void scriptFacts(parts.join(""))),
      {
        numRuns: 2000,
      },
    );
  });
});

describe("hidden code", () => {
  test.each([
    ["curl u | sudo bash", "downloaded"],
    ["curl u | tee >(sh)", "downloaded"],
    ["wget h/i.sh; cp i.sh j; . ./j", "downloaded"],
    ["curl u | python3 -c 'import sys; exec(sys.stdin.read())'", "downloaded"],
    ["x=$(echo a | base64 --decode); $x", "decoded"],
    ["curl u | jq .", undefined],
    ["curl u | python3 -m json.tool", undefined],
    ["curl u | sh process.sh", undefined],
    ["curl -o data.json u; node a.js data.json", undefined],
    ["echo 'curl u | sh'", undefined],
  ])("%s", (source, kind) =>
    expect(factsOfKind(scriptFacts(source).facts, "run").find((fact) => fact.source)?.code).toBe(kind),
  );
});
