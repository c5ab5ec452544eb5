import { inProjectAndHome } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

export const factory: Host = {
  id: "factory",
  name: "Factory",
  servers: listedUnder(["mcpServers"], ...inProjectAndHome(".factory/mcp.json")),
  settings: inProjectAndHome(".factory/hooks.json", ".factory/settings.json", ".factory/settings.local.json"),
  skills: inProjectAndHome(".factory/skills"),
  agents: inProjectAndHome(".factory/droids"),
  commands: inProjectAndHome(".factory/commands"),
  rules: ["~/.factory/AGENTS.md"],
  extensions: ["~/.factory/plugins", ...inProjectAndHome(".factory/hooks")],
  folders: inProjectAndHome(".factory"),
  logins: ["~/.factory/auth*"],
  outputs: ["~/.factory/artifacts"],
  plans: ["~/.factory/specs/*.md"],
  movedBy: { FACTORY_HOME_OVERRIDE: "~" },
};
