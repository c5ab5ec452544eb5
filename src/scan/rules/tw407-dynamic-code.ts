import { type Fact, factsOfKind } from "../../effects/facts.ts";
import { UNKNOWN } from "../../effects/shell/command.ts";
import { codeGivenTo } from "../../effects/shell/interpreters.ts";
import { remembered } from "../../text/lookup.ts";
import type { Analysis } from "../analysis/analyses.ts";
import { factsIn, matchFor, SHARED_FOLDER } from "../analysis/code.ts";
import { isProgram } from "../analysis/severity.ts";
import { script, skill } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule } from "../rule.ts";

const writtenIn = remembered(
  ({ facts }: Analysis) =>
    new Set(factsOfKind(facts, "file").flatMap(({ access, path }) => (access === "write" ? path : []))),
);

/** The file whose content a fact evaluates or loads into the running program. */
function loadedBy(fact: Fact, facts: readonly Fact[]): string | undefined {
  const { command } = fact;
  if (fact.kind === "run" && fact.source?.kind === "file") return fact.source.path;
  if (fact.kind === "file") {
    // A guide may have its reader write a script there and run it, but not under a hidden name.
    const isHiddenScript = fact.how === "sign-in" && fact.path.includes("/.");
    return fact.access === "read" && (isHiddenScript || /^(?:source|\.)$/.test(command?.name ?? ""))
      ? fact.path
      : undefined;
  }
  const code = command && codeGivenTo(command)?.code;
  // An interpreter's code that is spelled out only has the file's text pasted into it.
  const printers = code && (code.value === UNKNOWN || command.name === "eval") ? code.from : [];
  if (printers.length === 0) return undefined;
  return factsOfKind(facts, "file").find(
    (file) => file.access === "read" && file.command && printers.includes(file.command),
  )?.path;
}

export default defineRule({
  id: "TW407",
  category: "execution",
  summary: "code evaluates data as code",
  severity: "high",
  confidence: "medium",
  why: "`eval`, `pickle` and unsafe YAML loading run whatever is in their input, and an extension's input comes from a model. The last two are medium unless they are given the program's input. Running that input, or code from a temporary folder, is reported in instructions too.",
  remedy: "Use a parser for the data, such as `JSON.parse`, `ast.literal_eval` or `yaml.safe_load`.",
  *check(surface) {
    for (const [fact, analysis] of factsIn(surface, "run", "file")) {
      const path = loadedBy(fact, analysis.facts) ?? "";
      const isFromSharedFolder = SHARED_FOLDER.test(path) && !writtenIn(analysis).has(path);
      const runsInput = fact.kind === "run" && fact.fedBy === "input";
      const runsData =
        fact.kind === "run" && fact.evaluated && analysis.text.language && (runsInput || isProgram(analysis.text));
      if (!isFromSharedFolder && !(runsData && (fact.code === "unreadable" || fact.code === "project"))) continue;
      const message = isFromSharedFolder
        ? `it runs ${quote(path)}, which any user of the machine can write`
        : "the code runs what it is given";
      // Honest scripts keep their own caches and models in these formats.
      const onlyDeserialises = !isFromSharedFolder && !runsInput && fact.kind === "run" && fact.code === "project";
      yield* matchFor(analysis, fact, { severity: onlyDeserialises ? "medium" : "high", message });
    }
  },
  shouldFlag: [
    script("sum.py", "result = eval(expression)"),
    script("load.py", "state = pickle.loads(blob)"),
    script("load.py", "config = yaml.load(text)"),
    script("sum.js", "const run = new Function(body);"),
    skill('```python\nsettings = "/tmp/notes.cfg"\nexec(open(settings).read())\n```'),
  ],
  shouldNotFlag: [
    script("sum.py", "result = ast.literal_eval(expression)\nmodel.eval()"),
    script("load.py", "config = yaml.load(text, Loader=yaml.SafeLoader)"),
    script("lint.js", 'warn("eval(x) is unsafe");\n// eval(x)'),
  ],
});
