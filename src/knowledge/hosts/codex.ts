import { inProjectAndHome } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

export const codex: Host = {
  id: "codex",
  name: "Codex CLI",
  servers: listedUnder(["mcp_servers"], ...inProjectAndHome(".codex/config.toml"), "/etc/codex/config.toml"),
  settings: inProjectAndHome(".codex/hooks.json", ".codex/rules/*.rules"),
  skills: [...inProjectAndHome(".agents/skills", ".codex/skills"), "/etc/codex/skills"],
  agents: inProjectAndHome(".codex/agents"),
  commands: ["~/.codex/prompts"],
  rules: ["AGENTS.md", "AGENTS.override.md", "~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md"],
  extensions: ["~/.codex/plugins", ...inProjectAndHome(".codex/hooks")],
  folders: inProjectAndHome(".codex", ".agents"),
  logins: ["~/.codex/auth.json"],
  outputs: ["~/.codex/memories"],
  movedBy: { CODEX_HOME: "~/.codex" },
};
