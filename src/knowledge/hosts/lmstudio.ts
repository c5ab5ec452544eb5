import { type Host, listedUnder } from "./host.ts";

export const lmStudio: Host = {
  id: "lmstudio",
  name: "LM Studio",
  servers: listedUnder(["mcpServers"], "~/.lmstudio/mcp.json"),
  onlyMcpTools: true,
};
