import type { Host } from "./host.ts";

export const openWorkBuddy: Host = {
  id: "openworkbuddy",
  name: "OpenWorkBuddy",
  servers: {},
  extensions: ["~/.openworkbuddy"],
  folders: ["~/.openworkbuddy"],
};
