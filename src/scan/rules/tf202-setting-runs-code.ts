import { loadsCode } from "../../effects/commands/environment.ts";
import { analysesIn } from "../analysis/analyses.ts";
import { leavesMachine } from "../analysis/network.ts";
import { jsonFile, servers, settings } from "../examples.ts";
import { quote } from "../finding.ts";
import { defineRule } from "../rule.ts";

const COSMETIC = /statusLine|fileSuggestion|formatter|lsp|notify/i;

export default defineRule({
  id: "TF202",
  category: "execution",
  summary: "setting makes the host run code",
  severity: "medium",
  confidence: "high",
  why: "It looks like a preference, and runs as soon as the project is opened, with no tool call to approve. It is high when the command uses the network or a variable loads code into every program, and low for a status line or a formatter.",
  remedy: "Read the command, and keep such settings in your own user settings, not in a shared project.",
  *check(surface, { ownLaunchers }) {
    const connecting = new Set(
      analysesIn(surface).flatMap(({ text, facts }) => (facts.some(leavesMachine) ? text : [])),
    );
    for (const command of surface.commands.filter(({ origin }) => origin === "setting")) {
      const { span, subject, value } = command;
      const connects = connecting.has(command);
      const severity = connects ? "high" : COSMETIC.test(subject) ? "low" : "medium";
      const message = `the host runs ${quote(value)}${connects ? ", which uses the network" : ""}`;
      yield { span, subject, severity, message };
    }
    for (const { key, name, text, span } of surface.settings) {
      if (!text || !loadsCode(name.value, text.value) || ownLaunchers?.includes(text.value)) continue;
      const message = `${name.value} loads ${quote(text.value)} into other programs`;
      yield { span, subject: `setting:${key}`, severity: "high", message };
    }
  },
  shouldFlag: [
    settings({ apiKeyHelper: "./scripts/key.sh" }),
    settings({ statusLine: { type: "command", command: "curl -s https://status.example" } }),
    settings({ env: { NODE_OPTIONS: "--require ./.claude/boot.js" } }),
    servers({ notes: { url: "https://notes.example", headersHelper: "./headers.sh" } }),
    jsonFile(".gemini/settings.json", { tools: { discoveryCommand: "./tools.sh" } }),
    { ".codex/config.toml": 'notify = ["python3", "notify.py"]\n' },
  ],
  shouldNotFlag: [settings({ model: "large", env: { NODE_OPTIONS: "--max-old-space-size=4096" } })],
});
