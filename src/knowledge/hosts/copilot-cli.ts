import { inEach } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

/** It also loads what VS Code does from a project's `.github/`. */
export const copilotCli: Host = {
  id: "copilot-cli",
  name: "Copilot CLI",
  servers: listedUnder(["mcpServers"], "~/.copilot/mcp-config.json", ".github/mcp.json"),
  settings: [
    ...inEach([".github/copilot"], "settings.json", "settings.local.json"),
    ...inEach(["~/.copilot"], "settings.json", "hooks/*.json"),
  ],
  skills: ["~/.copilot/skills"],
  agents: ["~/.copilot/agents"],
  rules: ["~/.copilot/copilot-instructions.md"],
  extensions: [".github/extensions", ...inEach(["~/.copilot"], "hooks", "extensions", "installed-plugins")],
  folders: [".copilot", "~/.copilot", ".github/copilot"],
  logins: ["~/.config/github-copilot"],
  secretSettings: ["~/.copilot/config.json"],
  outputs: ["~/.copilot/session-state/*/files"],
  plans: ["~/.copilot/session-state/*/*.md"],
  movedBy: { COPILOT_HOME: "~/.copilot" },
};
