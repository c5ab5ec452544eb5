import { type AgentHost, listedUnder } from "./host.ts";

export const lmStudio: AgentHost = {
  id: "lmstudio",
  name: "LM Studio",
  servers: listedUnder(["mcpServers"], "~/.lmstudio/mcp.json"),
  onlyMcpTools: true,
};
