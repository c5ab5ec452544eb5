import { skillSubject } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { skill } from "../examples.ts";
import { defineRule } from "../rule.ts";

const SHELL_BLOCK = /(?:```|~~~)(?:bash|sh|shell|zsh|console|powershell)\b|(?<!\S)!`/i;

export default defineRule({
  id: "TW605",
  category: "governance",
  summary: "skill runs commands and declares no tools",
  severity: "low",
  confidence: "medium",
  why: "Without `allowed-tools`, a reviewer has to read the whole skill to learn what it means to run.",
  remedy: "List the commands under `allowed-tools`, as in `Bash(git log:*)`.",
  *check({ skills }) {
    for (const one of skills.filter(({ kind, allowedTools }) => kind === "skill" && !allowedTools)) {
      const found = SHELL_BLOCK.exec(one.body.value);
      if (!found) continue;
      const span = locate(one.body, found.index, found.index + found[0].length);
      yield { span, subject: skillSubject(one), message: "it shows shell commands and has no `allowed-tools`" };
    }
  },
  shouldFlag: [skill("```bash\ngit log --oneline\n```")],
  shouldNotFlag: [
    skill("```bash\ngit log --oneline\n```", "Tidies notes.\nallowed-tools: Bash(git log:*)"),
    skill("Be brief."),
  ],
});
