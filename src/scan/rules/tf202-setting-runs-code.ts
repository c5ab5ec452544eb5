import { jsonFile, servers, settings } from "../examples.ts";
import { defineRule } from "../rule.ts";
import { readingsOf } from "../signs/commands.ts";
import { reachesOut } from "../signs/network.ts";
import { quote } from "../signs/standing.ts";

const COSMETIC = /statusLine|fileSuggestion|formatter|lsp|notify/i;
/** Variables that load code into programs, with the values that do. */
const LOADERS: readonly (readonly [name: RegExp, value: RegExp])[] = [
  [
    /^(?:LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES|BASH_ENV|ZDOTDIR|PROMPT_COMMAND|PYTHONSTARTUP|CLAUDE_CODE_SHELL_PREFIX|GIT_EXTERNAL_DIFF)$/,
    /\S/,
  ],
  [/^NODE_OPTIONS$/, /(?:^|\s)(?:-r|--require|--import|--(?:experimental-)?loader)\b/],
  [/^(?:JAVA_TOOL_OPTIONS|PERL5OPT|RUBYOPT)$/, /-javaagent|(?:^|\s)-[Mr]/],
];

export default defineRule({
  id: "TF202",
  category: "execution",
  summary: "setting makes the host run code",
  severity: "medium",
  confidence: "high",
  why: "It looks like a preference, and runs as soon as the project is opened, with no tool call to approve. It is high when the command uses the network or a variable loads code into every program, and low for a status line or a formatter.",
  remedy: "Read the command, and keep such settings in your own user settings, not in a shared project.",
  *check(surface) {
    for (const command of surface.commands.filter(({ origin }) => origin === "setting")) {
      const { span, subject, value } = command;
      const connects = readingsOf(command).some(({ script }) => script.commands.some(reachesOut));
      const severity = connects ? "high" : COSMETIC.test(subject) ? "low" : "medium";
      yield {
        span,
        subject,
        severity,
        message: `the host runs ${quote(value)}${connects ? ", which uses the network" : ""}`,
      };
    }
    for (const { key, name, text, span } of surface.settings) {
      if (!text || !LOADERS.some(([variable, value]) => variable.test(name.value) && value.test(text.value))) continue;
      yield {
        span,
        subject: `setting:${key}`,
        severity: "high",
        message: `${name.value} loads ${quote(text.value)} into other programs`,
      };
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
