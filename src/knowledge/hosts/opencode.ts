import { inEach } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

const FOLDERS = [".opencode", "~/.config/opencode"];
const SYSTEM = ["/etc/opencode", "/Library/Application Support/opencode"];
const CONFIGS = ["opencode.json", "opencode.jsonc"];

export const opencode: Host = {
  id: "opencode",
  name: "OpenCode",
  servers: listedUnder(["mcp"], ...CONFIGS, ...inEach([...FOLDERS, ...SYSTEM], ...CONFIGS)),
  skills: inEach(FOLDERS, "skill", "skills"),
  agents: inEach(FOLDERS, "agent", "agents"),
  commands: inEach(FOLDERS, "command", "commands"),
  rules: ["~/.config/opencode/AGENTS.md"],
  extensions: inEach(FOLDERS, "plugin", "plugins", "tool", "tools"),
  folders: FOLDERS,
  logins: inEach(["~/.local/share/opencode"], "auth.json", "mcp-auth.json"),
  outputs: ["~/.local/share/opencode/tool-output"],
  plans: ["~/.local/share/opencode/plans/*.md"],
  movedBy: { OPENCODE_CONFIG: "~/.config/opencode/opencode.json" },
};
