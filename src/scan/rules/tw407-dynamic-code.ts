import type { Code } from "../../surface/surface.ts";
import { script } from "../examples.ts";
import { defineRule } from "../rule.ts";
import { hitsIn, isQuoted } from "../signs/code.ts";
import { quote, weighed } from "../signs/standing.ts";

const CALLS: Readonly<Record<Code["language"], RegExp>> = {
  javascript: /(?<![\w.$])(?:eval|new Function)\s?\(|\bvm\.(?:runIn\w{1,12}|compileFunction)\(/g,
  python: /(?<![\w.])(?:eval|exec)\s?\(|\b(?:c?[pP]ickle|marshal|dill)\.loads?\(|\byaml\.(?:unsafe_)?load(?:_all)?\(/g,
  ruby: /(?<![\w.])eval[( ]|\b(?:instance|class)_eval[( ](?![{&d])|\b(?:Marshal\.load|YAML\.unsafe_load)\b/g,
  powershell: /\b(?:Invoke-Expression|iex)\b/gi,
};

export default defineRule({
  id: "TW407",
  category: "execution",
  summary: "code evaluates data as code",
  severity: "high",
  confidence: "medium",
  why: "`eval`, `pickle` and unsafe YAML loading run whatever is in their input, and an extension's input comes from a model.",
  remedy: "Use a parser for the data, such as `JSON.parse`, `ast.literal_eval` or `yaml.safe_load`.",
  *check(surface) {
    for (const code of surface.code.filter(({ origin }) => origin !== "snippet")) {
      for (const hit of hitsIn({ code: [code] }, CALLS[code.language])) {
        const { found, span, before, rest } = hit;
        if (isQuoted(hit) || /(?:def|function) $/.test(before) || /^[^(]*\(\)|Safe\w*Loader|BaseLoader/.test(rest))
          continue;
        const message = `${quote(found[0].replace(/[( ]+$/, ""))} runs what it is given`;
        yield* weighed(code.origin, { span, subject: code.subject, severity: "high", message });
      }
    }
  },
  shouldFlag: [
    script("sum.py", "result = eval(expression)"),
    script("load.py", "state = pickle.loads(blob)"),
    script("load.py", "config = yaml.load(text)"),
    script("sum.js", "const run = new Function(body);"),
  ],
  shouldNotFlag: [
    script("sum.py", "result = ast.literal_eval(expression)\nmodel.eval()"),
    script("load.py", "config = yaml.load(text, Loader=yaml.SafeLoader)"),
    script("lint.js", 'warn("eval(x) is unsafe");\n// eval(x)'),
  ],
});
