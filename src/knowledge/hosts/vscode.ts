import { inEach } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

const USER = ["APP/Code/User", "APP/Code/User/profiles/*", "APP/Code - Insiders/User"];

export const vscode: Host = {
  id: "vscode",
  name: "VS Code",
  servers: {
    ...listedUnder(["servers"], ".vscode/mcp.json", ...inEach(USER, "mcp.json")),
    ...listedUnder(["mcp", "servers"], ".vscode/settings.json", ...inEach(USER, "settings.json")),
    ...listedUnder(["customizations", "vscode", "mcp", "servers"], ".devcontainer/devcontainer.json"),
  },
  settings: ["*.code-workspace", ".devcontainer.json", ".github/hooks/*.json"],
  skills: [".github/skills"],
  agents: [".github/agents", ".github/chatmodes"],
  commands: [".github/prompts", "APP/Code/User/prompts"],
  rules: [".github/copilot-instructions.md", ".github/instructions"],
  extensions: [".github/hooks"],
  folders: [".devcontainer"],
  runs: inEach([".vscode", ...USER], "tasks.json", "launch.json"),
  outputs: inEach(USER, "workspaceStorage/*/GitHub.copilot-chat/chat-session-resources"),
  // Its hooks stand beside Copilot CLI's.
  movedBy: { COPILOT_HOME: "~/.copilot" },
};
