/**
 * Where each host keeps what it loads. A path is relative to a project unless it begins with `~/`, `APP/` (the
 * platform's folder for application settings), `/` or `C:/`. A `*` stands for any part of one name.
 */
export interface Host {
  readonly id: string;
  readonly name: string;
  /** Files that list MCP servers, each with the keys that lead to the list. */
  readonly servers: Readonly<Record<string, readonly string[]>>;
  /** The fields of an entry that hold the program and its arguments. Without `args`, the first holds them all. */
  readonly launch: { readonly command: string; readonly args?: string };
  /** Other files of settings and hooks. */
  readonly settings?: readonly string[];
  /** The rest are files or folders. */
  readonly skills?: readonly string[];
  readonly agents?: readonly string[];
  readonly commands?: readonly string[];
  readonly rules?: readonly string[];
  /** Plugins, and code that the host runs. */
  readonly extensions?: readonly string[];
  /** Environment variables that move a folder or a file, with the path that each replaces. */
  readonly movedBy?: Readonly<Record<string, string>>;
}

const MCP = ["mcpServers"];
const USUAL = { command: "command", args: "args" };
const VSCODE_STORAGE = "APP/Code/User/globalStorage";

/** In a project and in the home folder. */
const both = (...paths: readonly string[]): string[] => paths.flatMap((path) => [path, `~/${path}`]);
const under = (key: readonly string[], ...paths: readonly string[]): Host["servers"] =>
  Object.fromEntries(paths.map((path) => [path, key]));
const inEach = (folders: readonly string[], ...names: readonly string[]): string[] =>
  folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));

const CLAUDE_SYSTEM = ["/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode"];
const GEMINI_SYSTEM = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli"];
const OPENCODE = [".opencode", "~/.config/opencode"];
const WINDSURF = ["~/.codeium/windsurf", "~/.codeium/windsurf-next", "~/.codeium/windsurf-insiders"];
const VSCODE_USER = ["APP/Code/User", "APP/Code/User/profiles/*", "APP/Code - Insiders/User"];

export const HOSTS: readonly Host[] = [
  {
    id: "claude-code",
    name: "Claude Code",
    servers: under(MCP, ".mcp.json", "~/.claude.json", ...inEach(CLAUDE_SYSTEM, "managed-mcp.json")),
    launch: USUAL,
    settings: [
      ...both(".claude/settings.json", ".claude/settings.local.json"),
      ...inEach(CLAUDE_SYSTEM, "managed-settings.json"),
    ],
    skills: both(".claude/skills"),
    agents: both(".claude/agents"),
    commands: both(".claude/commands"),
    rules: ["CLAUDE.md", "CLAUDE.local.md", "~/.claude/CLAUDE.md", ...both(".claude/rules", ".claude/output-styles")],
    extensions: ["~/.claude/plugins", ...both(".claude/hooks")],
    movedBy: { CLAUDE_CONFIG_DIR: "~/.claude" },
  },
  {
    id: "claude-desktop",
    name: "Claude Desktop",
    servers: under(MCP, "APP/Claude/claude_desktop_config.json"),
    launch: USUAL,
  },
  {
    id: "cursor",
    name: "Cursor",
    servers: under(MCP, ...both(".cursor/mcp.json")),
    launch: USUAL,
    settings: [".cursor/cli.json", "~/.cursor/cli-config.json", ...both(".cursor/hooks.json")],
    skills: both(".cursor/skills"),
    agents: both(".cursor/agents"),
    commands: both(".cursor/commands"),
    rules: [".cursor/rules", ".cursorrules", ".cursor/BUGBOT.md"],
    extensions: ["~/.cursor/plugins", ...both(".cursor/hooks")],
  },
  {
    id: "vscode",
    name: "VS Code and Copilot",
    servers: {
      ...under(["servers"], ".vscode/mcp.json", ...inEach(VSCODE_USER, "mcp.json")),
      ...under(["mcp", "servers"], ".vscode/settings.json", ...inEach(VSCODE_USER, "settings.json")),
      ...under(["customizations", "vscode", "mcp", "servers"], ".devcontainer/devcontainer.json"),
      ...under(MCP, "~/.copilot/mcp-config.json"),
    },
    launch: USUAL,
    settings: ["*.code-workspace", ".devcontainer.json", ".github/hooks/*.json", "~/.copilot/hooks/*.json"],
    skills: [".github/skills", "~/.copilot/skills"],
    agents: [".github/agents", ".github/chatmodes", "~/.copilot/agents"],
    commands: [".github/prompts", "APP/Code/User/prompts"],
    rules: [".github/copilot-instructions.md", ".github/instructions"],
    extensions: [".github/hooks", "~/.copilot/hooks"],
    movedBy: { COPILOT_HOME: "~/.copilot" },
  },
  {
    id: "windsurf",
    name: "Windsurf and Devin",
    servers: under(
      MCP,
      ...inEach([".devin", "~/.config/devin", ...WINDSURF], "mcp_config.json"),
      ".devin/mcp_config.local.json",
    ),
    launch: USUAL,
    settings: [".devin/config.json", ".devin/hooks.v1.json", ...inEach([".windsurf", ...WINDSURF], "hooks.json")],
    skills: inEach([".windsurf", ".devin", "/etc/windsurf", ...WINDSURF], "skills"),
    agents: [".devin/agents"],
    commands: [".windsurf/workflows"],
    rules: [".windsurf/rules", ".windsurfrules", ".devin/rules", ...inEach(WINDSURF, "memories/global_rules.md")],
  },
  {
    id: "cline",
    name: "Cline",
    servers: under(
      MCP,
      ...inEach([`${VSCODE_STORAGE}/saoudrizwan.claude-dev`, "~/.cline/data"], "settings/cline_mcp_settings.json"),
    ),
    launch: USUAL,
    skills: both(".cline/skills"),
    agents: both(".cline/agents"),
    commands: [".clinerules/workflows"],
    rules: [".clinerules", "~/Documents/Cline/Rules"],
    extensions: [".clinerules/hooks", "~/Documents/Cline/Hooks"],
  },
  {
    id: "roo",
    name: "Roo Code",
    servers: under(MCP, ".roo/mcp.json", `${VSCODE_STORAGE}/rooveterinaryinc.roo-cline/settings/mcp_settings.json`),
    launch: USUAL,
    settings: [".roomodes"],
    skills: both(".roo/skills"),
    commands: both(".roo/commands"),
    rules: [".roorules", ...both(".roo/rules", ".roo/rules-*")],
  },
  {
    id: "codex",
    name: "Codex CLI",
    servers: under(["mcp_servers"], ...both(".codex/config.toml"), "/etc/codex/config.toml"),
    launch: USUAL,
    settings: both(".codex/hooks.json", ".codex/rules/*.rules"),
    skills: [...both(".agents/skills", ".codex/skills"), "/etc/codex/skills"],
    agents: both(".codex/agents"),
    commands: ["~/.codex/prompts"],
    rules: ["AGENTS.md", "AGENTS.override.md", "~/.codex/AGENTS.md"],
    extensions: both(".codex/hooks"),
    movedBy: { CODEX_HOME: "~/.codex" },
  },
  {
    id: "gemini-cli",
    name: "Gemini CLI",
    servers: under(
      MCP,
      ...both(".gemini/settings.json"),
      ...inEach(GEMINI_SYSTEM, "settings.json", "system-defaults.json"),
    ),
    launch: USUAL,
    skills: both(".gemini/skills"),
    agents: both(".gemini/agents"),
    commands: both(".gemini/commands"),
    rules: ["GEMINI.md", "~/.gemini/GEMINI.md"],
    extensions: both(".gemini/extensions", ".gemini/hooks"),
  },
  {
    id: "zed",
    name: "Zed",
    servers: under(["context_servers"], ".zed/settings.json", "~/.config/zed/settings.json", "APP/Zed/settings.json"),
    launch: USUAL,
    rules: [".rules", "~/.config/zed/AGENTS.md"],
  },
  {
    id: "continue",
    name: "Continue",
    servers: under(MCP, ...both(".continue/mcpServers/*", ".continue/config.yaml", ".continue/config.json")),
    launch: USUAL,
    settings: ["~/.continue/permissions.yaml"],
    commands: both(".continue/prompts"),
    rules: both(".continue/rules"),
  },
  {
    id: "opencode",
    name: "OpenCode",
    servers: under(
      ["mcp"],
      "opencode.json",
      "opencode.jsonc",
      ...inEach(
        [...OPENCODE, "/etc/opencode", "/Library/Application Support/opencode"],
        "opencode.json",
        "opencode.jsonc",
      ),
    ),
    launch: { command: "command" },
    skills: inEach(OPENCODE, "skill", "skills"),
    agents: inEach(OPENCODE, "agent", "agents"),
    commands: inEach(OPENCODE, "command", "commands"),
    rules: ["~/.config/opencode/AGENTS.md"],
    extensions: inEach(OPENCODE, "plugin", "plugins", "tool", "tools"),
    movedBy: { OPENCODE_CONFIG: "~/.config/opencode/opencode.json" },
  },
  {
    id: "goose",
    name: "Goose",
    servers: under(["extensions"], "~/.config/goose/config.yaml", "APP/Block/goose/config/config.yaml"),
    launch: { command: "cmd", args: "args" },
    settings: inEach(["~/.config/goose", "APP/Block/goose/config"], "permission.yaml"),
    skills: [".goose/skills"],
    agents: [".goose/agents"],
    commands: [".goose/recipes"],
    rules: [".goosehints", "~/.config/goose/.goosehints"],
    extensions: both(".agents/plugins"),
  },
  {
    id: "kiro",
    name: "Kiro",
    servers: under(MCP, ...both(".kiro/settings/mcp.json", ".kiro/agents/*.json")),
    launch: USUAL,
    settings: both(".kiro/hooks/*"),
    skills: both(".kiro/skills"),
    agents: both(".kiro/agents"),
    commands: both(".kiro/prompts"),
    rules: both(".kiro/steering"),
    extensions: ["~/.kiro/powers/installed"],
  },
  {
    id: "amazon-q",
    name: "Amazon Q",
    servers: under(MCP, ...inEach([".amazonq", "~/.aws/amazonq"], "mcp.json", "cli-agents/*.json", "agents/*.json")),
    launch: USUAL,
    rules: [".amazonq/rules"],
  },
  { id: "lmstudio", name: "LM Studio", servers: under(MCP, "~/.lmstudio/mcp.json"), launch: USUAL },
  { id: "openworkbuddy", name: "OpenWorkBuddy", servers: {}, launch: USUAL, extensions: ["~/.openworkbuddy"] },
];
