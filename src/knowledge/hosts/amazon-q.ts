import { inEach } from "../paths.ts";
import { type AgentHost, listedUnder } from "./host.ts";

const FOLDERS = [".amazonq", "~/.aws/amazonq"];

export const amazonQ: AgentHost = {
  id: "amazon-q",
  name: "Amazon Q",
  servers: listedUnder(["mcpServers"], ...inEach(FOLDERS, "mcp.json", "cli-agents/*.json", "agents/*.json")),
  rules: [".amazonq/rules"],
  folders: FOLDERS,
};
