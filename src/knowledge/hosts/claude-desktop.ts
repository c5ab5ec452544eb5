import { type AgentHost, listedUnder } from "./host.ts";

export const claudeDesktop: AgentHost = {
  id: "claude-desktop",
  name: "Claude Desktop",
  servers: listedUnder(["mcpServers"], "APP/Claude/claude_desktop_config.json"),
  // It counts under this name in any folder, since the app's own folder differs between builds.
  runs: ["claude_desktop_config.json"],
  onlyMcpTools: true,
};
