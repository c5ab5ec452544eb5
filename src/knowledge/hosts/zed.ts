import { type AgentHost, listedUnder } from "./host.ts";

export const zed: AgentHost = {
  id: "zed",
  name: "Zed",
  servers: listedUnder(
    ["context_servers"],
    ".zed/settings.json",
    "~/.config/zed/settings.json",
    "APP/Zed/settings.json",
  ),
  rules: [".rules", "~/.config/zed/AGENTS.md"],
  folders: [".zed", "~/.config/zed"],
};
