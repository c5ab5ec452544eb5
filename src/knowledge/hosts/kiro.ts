import { inProjectAndHome } from "../paths.ts";
import { type AgentHost, listedUnder } from "./host.ts";

export const kiro: AgentHost = {
  id: "kiro",
  name: "Kiro",
  agentCommand: "kiro-cli",
  servers: listedUnder(["mcpServers"], ...inProjectAndHome(".kiro/settings/mcp.json", ".kiro/agents/*.json")),
  settings: inProjectAndHome(".kiro/hooks/*"),
  skills: inProjectAndHome(".kiro/skills"),
  agents: inProjectAndHome(".kiro/agents"),
  commands: inProjectAndHome(".kiro/prompts"),
  rules: inProjectAndHome(".kiro/steering"),
  extensions: ["~/.kiro/powers/installed"],
  folders: inProjectAndHome(".kiro"),
};
