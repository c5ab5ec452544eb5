import { inProjectAndHome } from "../paths.ts";
import { claudeEntry, claudeNote, claudeShellEvent, claudeVerdict, type HostHook, OWN_FILE_NOTICE } from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const hook: HostHook = {
  sandbox: {
    tool: "Bash",
    rewriting: {
      // Codex takes a new command only with "allow", and then applies its own rules and prompts as ever.
      answer: (command) => ({
        hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput: { command } },
      }),
      allowRule: (launcher) => ({
        "~/.codex/rules/toolfence.rules": `# ${OWN_FILE_NOTICE}
prefix_rule(pattern = ["exec", ${JSON.stringify(launcher)}], decision = "allow")
`,
      }),
    },
    hasOwnSandbox: true,
    usesLoginShell: true,
    note: (text) => claudeNote("PostToolUse", text),
  },
  dialect: {
    recognises: (payload) => payload.has("turn_id"),
    resemblesClaudeCode: true,
    startsInProject: true,
    // To Codex an "ask" is a failed hook, and the tool runs.
    asks: false,
    verdict: claudeVerdict,
    withholding: (reason) => ({ decision: "block", reason }),
    shellEvent: claudeShellEvent({ turn_id: "1" }),
  },
  tools: {
    kinds: {
      bash: "Bash shell shell_command local_shell exec_command write_stdin",
      read: "view_image",
      write: "apply_patch",
      // Codex glues a tool's namespace to its name.
      quiet: `spawn_agent send_input wait wait_agent close_agent resume_agent multi_agent_v* collaboration* web_search
        list_mcp_resources list_mcp_resource_templates read_mcp_resource`,
      inert: `update_plan request_user_input message_user* tool_search list_agent_models create_goal get_goal update_goal
        goals*_goal`,
    },
  },
  setup: {
    program: "codex",
    signs: ["~/.codex", ".codex"],
    events: { prompt: "UserPromptSubmit", before: "PreToolUse", after: "PostToolUse" },
    settings: { files: { "~/.codex/hooks.json": ["hooks"] }, entry: (start) => claudeEntry(start) },
    onWindows: "powershell",
    switch: { files: inProjectAndHome(".codex/config.toml"), keys: ["features", "hooks"], off: false },
    afterwards: "Codex skips new hooks until you trust them: run /hooks in Codex.",
  },
  addedFolders: {
    flag: "--add-dir",
    settings: { files: ["~/.codex/config.toml"], keys: ["sandbox_workspace_write", "writable_roots"] },
  },
};

export const codex: HookedHost = {
  id: "codex",
  name: "Codex CLI",
  agentCommand: "codex",
  servers: listedUnder(["mcp_servers"], ...inProjectAndHome(".codex/config.toml"), "/etc/codex/config.toml"),
  settings: inProjectAndHome(".codex/hooks.json", ".codex/rules/*.rules"),
  skills: [...inProjectAndHome(".agents/skills", ".codex/skills"), "/etc/codex/skills"],
  agents: inProjectAndHome(".codex/agents"),
  commands: ["~/.codex/prompts"],
  rules: ["AGENTS.md", "AGENTS.override.md", "~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md"],
  extensions: ["~/.codex/plugins", ...inProjectAndHome(".codex/hooks")],
  folders: inProjectAndHome(".codex", ".agents"),
  logins: ["~/.codex/auth.json"],
  outputs: ["~/.codex/memories"],
  movedBy: { CODEX_HOME: "~/.codex" },
  hook,
};
