import type { JsonObject } from "../../text/json.ts";
import { inEach } from "../paths.ts";
import {
  claudeShellEvent,
  claudeVerdict,
  type HostHook,
  hasAny,
  TIMEOUT_SECONDS,
  type ToolKind,
  textAt,
} from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const USER = ["APP/Code/User", "APP/Code/User/profiles/*", "APP/Code - Insiders/User"];

/** Only the session's own notes are not loaded into later sessions. */
function memoryKind(input: JsonObject): ToolKind {
  if (input.get("command") === "view") return "quiet";
  return /^\/memories\/session\/[\w-]+(?:\.\w+)?$/.test(textAt(input, "path") ?? "") && !input.has("new_path")
    ? "inert"
    : "schedule";
}

const hook: HostHook = {
  dialect: {
    recognises: (payload) =>
      payload.has("hookEventName") ||
      (payload.has("timestamp") &&
        !payload.has("permission_mode") &&
        hasAny(payload, "tool_use_id", "transcript_path")),
    read: (payload) => ({ name: textAt(payload, "hookEventName"), session: textAt(payload, "sessionId") }),
    asks: true,
    verdict: claudeVerdict,
    shellEvent: claudeShellEvent({ hookEventName: "PreToolUse", tool_name: "run_in_terminal" }),
  },
  tools: {
    kinds: {
      bash: "run_in_terminal runInTerminal runTerminalCommand send_to_terminal create_and_run_task",
      read: "read_file readFile grep_search view_image get_errors read_notebook_cell_output copilot_getNotebookSummary",
      search: "list_dir file_search",
      write: `create_file createFile create_directory editFiles replace_string_in_file multi_replace_string_in_file
        insert_edit_into_file edit_notebook_file apply_patch`,
      delete: "delete_file deleteFile",
      fetch: "fetch_webpage open_simple_browser",
      schedule: "install_extension",
      quiet: `semantic_search list_code_usages get_changed_files get_terminal_output get_task_output kill_terminal
        await_terminal terminal_last_command terminal_selection run_task runTests test_failure runSubagent
        execution_subagent search_subagent github_repo`,
      inert: "manage_todo_list ask_questions switch_agent task_complete tool_search",
    },
    kindByInput: { memory: memoryKind },
  },
  setup: {
    program: "code",
    signs: ["APP/Code/User", "APP/Code - Insiders/User", ".vscode/mcp.json"],
    events: { prompt: "UserPromptSubmit", before: "PreToolUse", after: "PostToolUse" },
    settings: {
      files: { "~/.copilot/hooks/toolfence-vscode.json": ["hooks"] },
      required: { version: 1 },
      entry: (start) => ({ type: "command", ...start, timeout: TIMEOUT_SECONDS }),
    },
    onWindows: "powershell",
    switch: { files: [".vscode/settings.json", "APP/Code/User/settings.json"], keys: ["chat.useHooks"], off: false },
  },
};

export const vscode: HookedHost = {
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
  hook,
};
