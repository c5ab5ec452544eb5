import type { Code } from "../../surface/surface.ts";
import { script } from "../examples.ts";
import { defineRule } from "../rule.ts";
import { hitsIn, isQuoted } from "../signs/code.ts";
import { weighed } from "../signs/standing.ts";

const CALL =
  /(?:(?<![\w.$])|(?<=\b(?:child_process|childProcess|cp|shell|child_process["']\))\.))exec(?:Sync|Async)?\(|\bos\.(?:system|popen)\(|\b(?:getoutput|getstatusoutput|create_subprocess_shell)\(|\bshell\s?(?:=\s?True|:\s?true)|(?<![\w.])system[( ]|%x[({[]|`[^`\n#]{0,200}#\{/g;
/** A string with nothing put into it, which ends the argument. */
const CONSTANT = /^\s*(?:"(?:[^"\\#\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`$]*`)\s*[,)]/;

const BELONGS: Readonly<Record<Code["language"], RegExp>> = {
  javascript: /^(?:exec|shell\s?:)/,
  python: /^(?:os\.|get|create_|shell\s?=)/,
  ruby: /^(?:system|exec\(|%x|`)/,
  powershell: /^$/,
};

export default defineRule({
  id: "TW401",
  category: "execution",
  summary: "code builds a shell command from values",
  severity: "high",
  confidence: "medium",
  why: "A tool's arguments come from a model, and a model repeats what it has read. Put into a shell line, a value such as `; rm -rf ~` becomes a command. Shell mode with no value visibly put in is medium.",
  remedy: "Start the program with a list of arguments and no shell.",
  *check(surface) {
    const shipped = surface.code.filter(({ origin }) => origin !== "snippet");
    for (const hit of hitsIn({ code: shipped }, CALL)) {
      const { code, found, span, before } = hit;
      if (!BELONGS[code.language].test(found[0]) || isQuoted(hit) || /(?:function|def|async) $/.test(before)) continue;
      const isMode = found[0].startsWith("shell");
      const end = found.index + found[0].length;
      const argument = isMode ? before.slice(before.indexOf("(") + 1) : code.value.slice(end, end + 300);
      if (CONSTANT.test(argument)) continue;
      const isBuilt =
        found[0].startsWith("`") ||
        /^[^\n]{0,300}?(?:[$#]\{|\bf["']|["'] ?[+%]|\+ ?["']|\.format\()/.test(argument.trimStart());
      const message = isBuilt ? "a value is put into a shell command" : "a computed command goes through a shell";
      yield* weighed(code.origin, { span, subject: code.subject, severity: isBuilt ? "high" : "medium", message });
    }
  },
  shouldFlag: [
    script("log.js", "execSync(`git log ${branch}`);"),
    script("log.ts", 'child_process.exec("git log " + branch);'),
    script("log.py", 'subprocess.run(f"git log {branch}", shell=True)'),
    script("log.py", "os.system(command)"),
    script("log.rb", "`git log #{branch}`"),
  ],
  shouldNotFlag: [
    script("log.js", 'execFileSync("git", ["log", branch]);'),
    script("log.js", 'execSync("git status");\npattern.exec(`${line}`);'),
    script("log.py", '# os.system(command)\nWARNING = "avoid os.system(x) and shell=True"'),
  ],
});
