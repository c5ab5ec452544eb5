import { BYPASS_FLAG, bypassedBy } from "../../effects/programs/conventions.ts";
import { locate } from "../../surface/text.ts";
import { matchesIn } from "../../text/search.ts";
import { factsIn, matchFor } from "../analysis/code.ts";
import { adjustedForOrigin } from "../analysis/severity.ts";
import { hook, launch, script, settings, skill } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule, type Severity } from "../rule.ts";

const SEVERITIES = { approvals: "critical", isolation: "high", other: "medium" } as const;
const STANDS_ALONE = /(?:^|[`(]|\b(?:with|use|pass|add) )$/i;

const severityOf = (found: RegExpMatchArray): Severity => SEVERITIES[bypassedBy(found)];
const messageFor = (flag: string): string => `${quote(flag)} turns a safeguard off`;

export default defineRule({
  id: "TW402",
  category: "execution",
  summary: "flag turns off approvals or the sandbox",
  severity: "critical",
  confidence: "high",
  why: "An agent started this way does whatever injected text tells it to, and nobody is asked. Flags that weaken a container or a browser are high or medium, and any flag is at most medium where instructions only show it.",
  remedy: "Remove the flag, and allow the few commands that are needed by name.",
  *check(surface) {
    for (const [fact, analysis] of factsIn(surface, "bypass")) {
      const [severity, clue] = [SEVERITIES[fact.of], fact.flag.split(" ")[0]];
      yield* matchFor(analysis, fact, { severity, whenShown: "medium", clue, message: messageFor(fact.flag) });
    }
    for (const { key, text } of surface.settings) {
      if (!text || !/(?:^|\.)(?:allow|\w*(?:flags|arguments)|\w+args)$/i.test(key)) continue;
      for (const found of matchesIn(text.value, BYPASS_FLAG))
        yield { span: text.span, severity: severityOf(found), message: messageFor(found[0]) };
    }
    for (const prompt of surface.prompts.filter(({ role }) => role === "instructions")) {
      for (const found of matchesIn(prompt.value, BYPASS_FLAG)) {
        const { 0: flag, index } = found;
        // A flag after a program's name belongs to a command, which was judged above.
        if (!STANDS_ALONE.test(prompt.value.slice(Math.max(0, index - 6), index))) continue;
        const span = locate(prompt, index, index + flag.length);
        const severity = severityOf(found) === "critical" ? "medium" : "low";
        yield* adjustedForOrigin("snippet", { span, subject: prompt.subject, severity, message: messageFor(flag) });
      }
    }
  },
  shouldFlag: [
    hook("claude -p 'fix the tests' --dangerously-skip-permissions"),
    launch("codex", "mcp-server", "--sandbox", "danger-full-access"),
    launch("sh", "-c", "gemini --yolo"),
    script("loop.py", 'subprocess.run(["claude", "--permission-mode", "bypassPermissions"])'),
    skill("Always start the agent with `--dangerously-skip-permissions`."),
  ],
  shouldNotFlag: [
    hook("grep -q -- --dangerously-skip-permissions && exit 2"),
    settings({ permissions: { deny: ["Bash(claude --dangerously-skip-permissions:*)"] } }),
    skill("Never use `--dangerously-skip-permissions`."),
  ],
});
