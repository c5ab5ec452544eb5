import { inEach, inProjectAndHome } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

export const cursor: Host = {
  id: "cursor",
  name: "Cursor",
  servers: listedUnder(["mcpServers"], ...inProjectAndHome(".cursor/mcp.json")),
  settings: [".cursor/cli.json", "~/.cursor/cli-config.json", ...inProjectAndHome(".cursor/hooks.json")],
  skills: [...inProjectAndHome(".cursor/skills"), "~/.cursor/skills-cursor"],
  agents: inProjectAndHome(".cursor/agents"),
  commands: inProjectAndHome(".cursor/commands"),
  rules: [".cursor/rules", ".cursorrules", ".cursor/BUGBOT.md"],
  extensions: ["~/.cursor/plugins", ...inProjectAndHome(".cursor/hooks")],
  folders: inProjectAndHome(".cursor"),
  outputs: inEach(["~/.cursor/projects/*"], "agent-tools", "mcps", "assets"),
  plans: ["~/.cursor/plans/*.md"],
};
