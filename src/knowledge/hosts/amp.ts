import { inEach } from "../paths.ts";
import { type AgentHost, listedUnder } from "./host.ts";

const FOLDERS = [".amp", "~/.config/amp"];

export const amp: AgentHost = {
  id: "amp",
  name: "Amp",
  agentCommand: "amp",
  servers: listedUnder(["amp.mcpServers"], ...inEach(FOLDERS, "settings.json")),
  skills: ["~/.config/amp/skills", "~/.config/agents/skills"],
  rules: ["~/.config/amp/AGENTS.md"],
  extensions: inEach(FOLDERS, "plugins"),
  folders: FOLDERS,
  logins: ["~/.local/share/amp/secrets.json"],
};
