import { inProjectAndHome } from "../paths.ts";
import { type AgentHost, listedUnder } from "./host.ts";

export const continueDev: AgentHost = {
  id: "continue",
  name: "Continue",
  agentCommand: "cn",
  servers: listedUnder(
    ["mcpServers"],
    ...inProjectAndHome(".continue/mcpServers/*", ".continue/config.yaml", ".continue/config.json"),
  ),
  settings: ["~/.continue/permissions.yaml"],
  commands: inProjectAndHome(".continue/prompts"),
  rules: inProjectAndHome(".continue/rules"),
  folders: inProjectAndHome(".continue"),
};
