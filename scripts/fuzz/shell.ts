// These commands are only analysed, against a file system that holds nothing.
import assert from "node:assert/strict";
import fc from "fast-check";
import type { ShellContext } from "../../src/effects/commands/context.ts";
import { analyseHostTool } from "../../src/effects/commands/host-tools.ts";
import type { Operation } from "../../src/kernel/operation.ts";
import { soup, target } from "./target.ts";

const files: ShellContext["files"] = {
  kind: () => undefined,
  list: () => [],
  realPath: (path) => path,
  read: () => undefined,
};
const context = (): ShellContext => ({
  folder: "/p",
  project: "/p",
  home: "/h",
  temporary: "/t",
  state: "/h/state",
  files,
  downloads: new Set(),
});

const SHELL_TOKENS = [
  ..." \n;|&()<>{}[]$`'\"\\*~=#!",
  "  ",
  "$(",
  "${",
  "<<E\n",
  "\nE\n",
  "&&",
  "a",
  "/",
  "..",
  "-rf ",
  "-c ",
  ..."if then fi for in do done case esac sh eval cd rm cat curl git sudo xargs find -exec env node -e sed tar"
    .split(" ")
    .map((word) => `${word} `),
  "https://x.invalid/",
  "*** Update File: ",
  "+++ ",
];

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Each runs the command that it is given. */
const WRAPPERS: readonly ((inner: string) => string)[] = [
  (inner): string => `true && { ${inner}; }`,
  (inner): string => `( ${inner} ) | cat`,
  (inner): string => `echo "$( ${inner} )"`,
  (inner): string => `x=$( ${inner} )`,
  (inner): string => `: \${u:-$( ${inner} )}`,
  (inner): string => `cat <( ${inner} )`,
  (inner): string => `if true; then ${inner}; fi`,
  (inner): string => `for i in 1; do ${inner}; done`,
  (inner): string => `case a in a) ${inner};; esac`,
  (inner): string => `[[ -n $( ${inner} ) ]]`,
  (inner): string => `f() { ${inner}; }; f`,
  (inner): string => `trap ${quoted(inner)} EXIT`,
  (inner): string => `eval ${quoted(inner)}`,
  (inner): string => `env A=1 timeout 5 sh -c ${quoted(inner)}`,
  (inner): string => `echo ${quoted(inner)} | bash`,
  (inner): string => `bash <<< ${quoted(inner)}`,
  (inner): string => `echo 1 | xargs sh -c ${quoted(inner)}`,
];
const DELETIONS = [
  "rm /canary",
  "r\\m '/can'ary",
  "p=/canary; rm $p",
  "rm /{canary,other}",
  "rm $'/\\x63anary'",
  "cd / && rm canary",
  "command rm -- /p/../canary",
];

const hides = (found: readonly Operation[]): boolean =>
  found.some(({ hazards = [] }) => hazards.includes("hidden-code"));
const deletesCanary = (found: readonly Operation[]): boolean =>
  found.some(
    ({ effects, destinations }) =>
      effects.includes("delete") && destinations.some(({ value }) => value.endsWith("/canary")),
  );
const operationsOf = (kind: "bash" | "powershell" | "write", key: string, text: string): Operation[] =>
  analyseHostTool(kind, new Map([[key, text]]), context()).operations;
const bash = (line: string): Operation[] => operationsOf("bash", "command", line);

export const SHELL = [
  target("shell analysis, of anything", soup(SHELL_TOKENS, 12), (line) => {
    const found = [
      ...operationsOf("powershell", "command", line),

      ...operationsOf("write", "patch", line),
      ...bash(line),
    ];
    for (const { effects } of found) assert(effects.length > 0);
    // Nothing that follows may hide what the first line does.
    const after = bash(`rm /canary\n${line}`);
    assert(deletesCanary(after) || hides(after));
    return hides(after) ? "unreadable, so asked" : "read";
  }),
  target(
    "shell analysis, of a wrapped deletion",
    fc.tuple(fc.constantFrom(...DELETIONS), fc.array(fc.constantFrom(...WRAPPERS), { maxLength: 4 }), fc.boolean()),
    ([deletion, wrappers, isText]) => {
      const line = wrappers.reduce((inner, wrap) => wrap(inner), deletion);
      const found = bash(isText ? `echo ${quoted(line)}` : line);
      if (isText) assert(!deletesCanary(found) && !hides(found), "text was taken for a command");
      else assert(deletesCanary(found) || hides(found), `missed: ${line}`);
      return isText ? "only text" : deletesCanary(found) ? "found" : "hidden, so asked";
    },
  ),
];
