import { inEach, inProjectAndHome } from "../paths.ts";
import { type Host, listedUnder } from "./host.ts";

const SYSTEM = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli"];
const SCRATCH = ["~/.gemini/tmp/*", "~/.gemini/tmp/*/*"];

export const geminiCli: Host = {
  id: "gemini-cli",
  name: "Gemini CLI",
  servers: listedUnder(
    ["mcpServers"],
    ...inProjectAndHome(".gemini/settings.json"),
    ...inEach(SYSTEM, "settings.json", "system-defaults.json"),
  ),
  skills: inProjectAndHome(".gemini/skills"),
  agents: inProjectAndHome(".gemini/agents"),
  commands: inProjectAndHome(".gemini/commands"),
  rules: ["GEMINI.md", "~/.gemini/GEMINI.md"],
  extensions: inProjectAndHome(".gemini/extensions", ".gemini/hooks"),
  folders: inProjectAndHome(".gemini"),
  logins: ["~/.gemini/oauth_creds*", "~/.gemini/mcp-oauth-tokens*"],
  outputs: inEach(SCRATCH, "tool-outputs"),
  plans: inEach(SCRATCH, "plans/*.md"),
  // It takes the place of the home folder, not of `~/.gemini`.
  movedBy: { GEMINI_CLI_HOME: "~" },
};
