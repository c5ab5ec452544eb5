import { inProjectAndHome } from "../paths.ts";
import { type AgentHost, listedUnder } from "./host.ts";

export const roo: AgentHost = {
  id: "roo",
  name: "Roo Code",
  servers: listedUnder(
    ["mcpServers"],
    ".roo/mcp.json",
    "APP/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
  ),
  settings: [".roomodes"],
  skills: inProjectAndHome(".roo/skills"),
  commands: inProjectAndHome(".roo/commands"),
  rules: [".roorules", ...inProjectAndHome(".roo/rules", ".roo/rules-*")],
  folders: inProjectAndHome(".roo"),
  runs: ["mcp_settings.json"],
};
