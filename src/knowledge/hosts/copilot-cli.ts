import type { JsonObject } from "../../text/json.ts";
import { inEach } from "../paths.ts";
import { type EventFields, type HostHook, hasAny, TIMEOUT_SECONDS, textAt } from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const SETTINGS = [...inEach([".github/copilot"], "settings.json", "settings.local.json"), "~/.copilot/settings.json"];

/** Its own form of an event has no name. */
function nameOf(payload: JsonObject): string {
  if (hasAny(payload, "toolResult", "tool_result", "error")) return "postToolUse";
  if (hasAny(payload, "toolName", "tool_name")) return "preToolUse";
  return payload.has("prompt") ? "userPromptSubmitted" : "other";
}

function read(payload: JsonObject): EventFields {
  const result = payload.get("toolResult") ?? payload.get("tool_result");
  const outcome = textAt(result, "resultType", "result_type");
  const [own, parent] = [
    textAt(payload, "sessionId", "session_id"),
    textAt(payload, "parentAgentId", "parent_agent_id"),
  ];
  return {
    name: textAt(payload, "hook_event_name") ?? nameOf(payload),
    session: parent ?? own,
    hostSession: parent && own,
    fromAgent: hasAny(payload, "agentId", "parentAgentId", "agent_id", "parent_agent_id"),
    tool: textAt(payload, "toolName"),
    input: payload.get("toolArgs"),
    output: textAt(result, "textResultForLlm", "text_result_for_llm") ?? result,
    failed: result === undefined ? undefined : (outcome ?? "success") !== "success",
    declined: outcome === "denied" || outcome === "rejected",
  };
}

const hook: HostHook = {
  dialect: {
    recognises: (payload) =>
      hasAny(payload, "toolName", "sessionId") || (payload.has("timestamp") && !payload.has("permission_mode")),
    read,
    projectVariable: "COPILOT_PROJECT_DIR",
    asks: true,
    verdict: (permissionDecision, permissionDecisionReason) => ({ permissionDecision, permissionDecisionReason }),
    replacement: (textResultForLlm) => ({ modifiedResult: { resultType: "success", textResultForLlm } }),
    shellEvent: (sessionId, cwd, command) => ({ sessionId, cwd, toolName: "bash", toolArgs: { command } }),
  },
  tools: {
    kinds: {
      bash: "bash write_bash",
      powershell: "powershell write_powershell",
      read: "view grep rg",
      search: "glob",
      write: "create edit str_replace_editor apply_patch",
      fetch: "web_fetch",
      schedule: "store_memory",
      quiet: `task read_bash stop_bash list_bash read_powershell stop_powershell list_powershell read_agent write_agent
        list_agents skill web_search session_store_sql fetch_copilot_cli_documentation`,
      inert: "ask_user update_todo report_intent task_complete exit_plan_mode",
    },
    // The database is the session's own, unless a statement opens another file.
    kindByInput: {
      sql: (input) => (/attach|vacuum|load_extension/i.test(textAt(input, "query") ?? "") ? "write" : "quiet"),
    },
    mcpSeparator: "-",
  },
  setup: {
    program: "copilot",
    signs: ["~/.copilot/*.json"],
    events: { prompt: "userPromptSubmitted", before: "preToolUse", after: "postToolUse postToolUseFailure" },
    settings: {
      files: { "~/.copilot/hooks/toolfence.json": ["hooks"] },
      required: { version: 1 },
      entry: ({ command, args }) => ({
        type: "command",
        ...(args ? { exec: command, args } : { command }),
        timeoutSec: TIMEOUT_SECONDS,
      }),
    },
    onWindows: "program",
    switch: {
      files: [...SETTINGS, "~/.copilot/config.json", ".claude/settings.json", ".claude/settings.local.json"],
      keys: ["disableAllHooks"],
      off: true,
    },
  },
  addedFolders: { flag: "--add-dir" },
};

/** It also loads what VS Code does from a project's `.github/`. */
export const copilotCli: HookedHost = {
  id: "copilot-cli",
  name: "Copilot CLI",
  agentCommand: "copilot",
  servers: listedUnder(["mcpServers"], "~/.copilot/mcp-config.json", ".github/mcp.json"),
  settings: [...SETTINGS, "~/.copilot/hooks/*.json"],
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
  hook,
};
