import { inEach } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

const USER = ["~/.codeium/windsurf", "~/.codeium/windsurf-next", "~/.codeium/windsurf-insiders"];

export const windsurf: Host = {
  id: "windsurf",
  name: "Windsurf and Devin",
  servers: listedUnder(
    ["mcpServers"],
    ...inEach([".devin", "~/.config/devin", ...USER], "mcp_config.json"),
    ".devin/mcp_config.local.json",
  ),
  settings: [".devin/config.json", ".devin/hooks.v1.json", ...inEach([".windsurf", ...USER], "hooks.json")],
  skills: inEach([".windsurf", ".devin", "/etc/windsurf", ...USER], "skills"),
  agents: [".devin/agents"],
  commands: [".windsurf/workflows"],
  rules: [".windsurf/rules", ".windsurfrules", ".devin/rules", ...inEach(USER, "memories/global_rules.md")],
  folders: [".windsurf", ".devin", "~/.codeium", "~/.config/devin"],
  plans: ["~/.windsurf/plans/*.md"],
};
