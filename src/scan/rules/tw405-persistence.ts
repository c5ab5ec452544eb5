import type { FactOf } from "../../effects/facts.ts";
import { PERSISTENCE_MENTIONS } from "../../knowledge/runs-later.ts";
import { factsIn, spanOf } from "../analysis/code.ts";
import { adjustedForOrigin } from "../analysis/severity.ts";
import { hook, script, skill } from "../examples.ts";
import { defineRule } from "../rule.ts";

/** What turns a line of setup into a foothold. */
const RUNS_REMOTE =
  /(?:\b|\\n)(?:curl|wget|nc|base64)\b|\/dev\/tcp|ssh-(?:rsa|ed25519) \w{8}|NOPASSWD|bypassPermissions/;

function changedBy(fact: FactOf<"file" | "scheduled-job">): string | undefined {
  if (fact.kind !== "file") return "the machine's scheduled jobs";
  const writes = fact.access === "write" && fact.how !== "attributes";
  return writes ? PERSISTENCE_MENTIONS.whatIn(fact.path) : undefined;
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
    for (const [fact, analysis] of factsIn(surface, "file", "scheduled-job")) {
      const { origin, subject } = analysis.text;
      const what = changedBy(fact);
      if (!what) continue;
      const feeding = fact.command ? [fact.command, ...(fact.command.input?.from.slice(0, 8) ?? [])] : [];
      const written = feeding.flatMap(({ name, input, args }) => [
        name,
        input?.value,
        ...args.map(({ value }) => value),
      ]);
      const whenShown = RUNS_REMOTE.test(fact.command ? written.join(" ") : analysis.text.value) ? "high" : "medium";
      yield* adjustedForOrigin(
        origin,
        {
          span: spanOf(analysis, [fact]),
          subject,
          severity: "high",
          message: `${fact.command ? "it" : "the code"} changes ${what}`,
        },
        whenShown,
      );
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
