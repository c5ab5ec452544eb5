import { inEach, inProjectAndHome } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

const DATA = ["APP/Code/User/globalStorage/saoudrizwan.claude-dev", "~/.cline/data"];

export const cline: Host = {
  id: "cline",
  name: "Cline",
  servers: listedUnder(["mcpServers"], ...inEach(DATA, "settings/cline_mcp_settings.json")),
  skills: inProjectAndHome(".cline/skills"),
  agents: inProjectAndHome(".cline/agents"),
  commands: [".clinerules/workflows", "~/Documents/Cline/Workflows"],
  rules: [".clinerules", "~/Documents/Cline/Rules"],
  extensions: [".clinerules/hooks", "~/Documents/Cline/Hooks"],
  folders: inProjectAndHome(".cline"),
  // Other editors that run the extension keep it under their own names.
  runs: ["cline_mcp_settings.json"],
  logins: ["~/.cline/data/secrets.json"],
};
