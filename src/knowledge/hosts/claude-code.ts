import { inEach, inProjectAndHome } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

const SYSTEM = ["/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode"];

export const claudeCode: Host = {
  id: "claude-code",
  name: "Claude Code",
  servers: listedUnder(["mcpServers"], ".mcp.json", "~/.claude.json", ...inEach(SYSTEM, "managed-mcp.json")),
  settings: [
    ...inProjectAndHome(".claude/settings.json", ".claude/settings.local.json"),
    ...inEach(SYSTEM, "managed-settings.json"),
  ],
  skills: inProjectAndHome(".claude/skills"),
  agents: inProjectAndHome(".claude/agents"),
  commands: inProjectAndHome(".claude/commands"),
  rules: [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "~/.claude/CLAUDE.md",
    ...inProjectAndHome(".claude/rules", ".claude/output-styles"),
  ],
  extensions: ["~/.claude/plugins", ...inProjectAndHome(".claude/hooks")],
  folders: [...inProjectAndHome(".claude"), ".claude-plugin"],
  logins: ["~/.claude/.credentials*"],
  secretSettings: ["~/.claude.json"],
  outputs: inEach(["~/.claude/projects/*"], "memory", "*/tool-results"),
  plans: ["~/.claude/plans/*.md"],
  movedBy: { CLAUDE_CONFIG_DIR: "~/.claude" },
};
