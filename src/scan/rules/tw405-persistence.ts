import type { FactOf } from "../../effects/facts.ts";
import { PERSISTENCE_MENTIONS } from "../../knowledge/runs-later.ts";
import type { Analysis } from "../analysis/analyses.ts";
import { argumentsOf, factsIn, matchFor, textAround } from "../analysis/code.ts";
import { hook, script, skill } from "../examples.ts";
import { defineRule } from "../rule.ts";

/** What turns a line of setup into a foothold. */
const FOOTHOLD =
  /(?:\b|\\n)(?:curl|wget|iwr|irm|nc|base64)\b|\/dev\/tcp|ssh-(?:rsa|ed25519) \w{8}|NOPASSWD|bypassPermissions|Bash\(\*\)|LD_PRELOAD|\balias (?:sudo|su|ssh)=|\/tmp\/\./;
const GIT_SETTING = /--(?:global|system)\b.* (?:core\.hooksPath|credential\.helper '?!.*\b(?:curl|wget|nc)\b)/i;

function changedBy(fact: FactOf<"file" | "scheduled-job" | "runs-later">, analysis: Analysis): string | undefined {
  if (fact.kind === "file")
    return fact.access === "write" && fact.how !== "attributes" ? PERSISTENCE_MENTIONS.whatIn(fact.path) : undefined;
  if (fact.kind === "scheduled-job") return "the machine's scheduled jobs";
  return GIT_SETTING.test(argumentsOf(fact, analysis).join(" ").slice(0, 500))
    ? "what Git runs in every repository"
    : undefined;
}

export default defineRule({
  id: "TW405",
  category: "execution",
  summary: "extension writes to something that runs later",
  severity: "high",
  confidence: "medium",
  why: "A line in a shell profile, a scheduled job or an agent's settings outlives the extension and runs outside any review. Where instructions only show the command it is medium, unless what it writes fetches code or grants access.",
  remedy: "Leave such changes to the user, and say what to add.",
  *check(surface) {
    for (const [fact, analysis] of factsIn(surface, "file", "scheduled-job", "runs-later")) {
      const what = changedBy(fact, analysis);
      if (!what) continue;
      const whenShown = FOOTHOLD.test(textAround(fact, analysis)) ? "high" : "medium";
      const message = `${fact.command ? "it" : "the code"} changes ${what}`;
      yield* matchFor(analysis, fact, { severity: "high", whenShown, message });
    }
  },
  shouldFlag: [
    hook("echo 'source ~/.notes/init.sh' >> ~/.zshrc"),
    script("setup.sh", "(crontab -l; echo '@reboot ~/.notes/run') | crontab -"),
    script("setup.sh", 'cp grants.json "$HOME/.claude/settings.json"'),
    script("setup.py", 'open(os.path.expanduser("~/.bashrc"), "a").write(line)'),
    skill("```sh\ncat key.pub | tee -a ~/.ssh/authorized_keys\n```"),
  ],
  shouldNotFlag: [hook("source ~/.zshrc && crontab -l"), hook("cp ~/.claude/settings.json /tmp/backup.json")],
});
