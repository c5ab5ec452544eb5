import type { AgentHost } from "./host.ts";

export const openWorkBuddy: AgentHost = {
  id: "openworkbuddy",
  name: "OpenWorkBuddy",
  servers: {},
  extensions: ["~/.openworkbuddy"],
  folders: ["~/.openworkbuddy"],
};
