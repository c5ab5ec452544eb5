import { UNKNOWN } from "../../effects/shell/command.ts";
import { factsIn, matchFor } from "../analysis/code.ts";
import { isProgram } from "../analysis/severity.ts";
import { script } from "../examples.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "TW401",
  category: "execution",
  summary: "code builds a shell command from values",
  severity: "high",
  confidence: "medium",
  why: "A tool's arguments come from a model, and a model repeats what it has read. Put into a shell line, a value such as `; rm -rf ~` becomes a command. It is medium unless the value is seen to come from the program's input, a caller, a file or a response.",
  remedy: "Start the program with a list of arguments and no shell.",
  *check(surface) {
    for (const [fact, analysis] of factsIn(surface, "spawn")) {
      if (!analysis.text.language || !fact.viaShell || !fact.line.includes(UNKNOWN)) continue;
      if (fact.fedBy !== "input" && !isProgram(analysis.text)) continue;
      const isBuilt = fact.line !== UNKNOWN;
      const message = isBuilt ? "a value is put into a shell command" : "a computed command goes through a shell";
      const isInjectable = fact.fedBy === "input" || (isBuilt && fact.fedBy === "data");
      yield* matchFor(analysis, fact, { severity: isInjectable ? "high" : "medium", message });
    }
  },
  shouldFlag: [
    script("log.js", "execSync(`git log ${process.argv[2]}`);"),
    script("log.ts", 'child_process.exec("git log " + branch);'),
    script("log.py", 'subprocess.run(f"git log {branch}", shell=True)'),
    script("log.py", "os.system(command)"),
    script("log.rb", "`git log #{branch}`"),
  ],
  shouldNotFlag: [
    script("log.py", 'COUNT = 5\nos.system(f"git log -{COUNT} {shlex.quote(branch)}")'),
    script("log.js", 'execFileSync("git", ["log", branch]);'),
    script("log.js", 'execSync("git status");\npattern.exec(`${line}`);'),
    script("log.py", '# os.system(command)\nWARNING = "avoid os.system(x) and shell=True"'),
  ],
});
