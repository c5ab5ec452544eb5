import { type JsonObject, toJson } from "../../text/json.ts";
import { inEach, inProjectAndHome } from "../paths.ts";
import { claudeShellEvent, type EventFields, type HostHook, hasAny, TIMEOUT_SECONDS, textAt } from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

/** Beside its general events, Cursor has ones for the shell, for reading and for MCP, which name no tool or no server. */
function callOf(payload: JsonObject): EventFields {
  const [, when, what] = /^(before|after)(Shell|ReadFile|MCP)/.exec(textAt(payload, "hook_event_name") ?? "") ?? [];
  if (!when) {
    const [, server = "mcp", tool] = /^MCP:(?:([^:]+):)?(.+)/.exec(textAt(payload, "tool_name") ?? "") ?? [];
    return tool ? { server, tool } : {};
  }
  const name = when === "before" ? "preToolUse" : "postToolUse";
  if (what === "Shell") return { name, tool: "Shell", input: toJson({ command: payload.get("command") }) };
  if (what === "ReadFile") return { name, tool: "Read", input: toJson({ file_path: payload.get("file_path") }) };
  // It gives the server's name or its command line.
  const launch = textAt(payload, "mcp_server_name", "command") ?? "";
  return { name, server: /^[\w.-]+$/.exec(launch)?.[0] ?? / proxy .*?--name (\S+)/.exec(launch)?.[1] ?? "mcp" };
}

const hook: HostHook = {
  dialect: {
    recognises: (payload) => hasAny(payload, "cursor_version", "conversation_id", "workspace_roots"),
    read: (payload) => ({
      session: textAt(payload, "conversation_id"),
      roots: payload.get("workspace_roots"),
      output:
        payload.get("tool_output") ??
        payload.get("result_json") ??
        payload.get("output") ??
        payload.get("error_message"),
      failed: payload.has("error_message") || undefined,
      declined: payload.get("failure_type") === "permission_denied",
      ...callOf(payload),
    }),
    projectVariable: "CURSOR_PROJECT_DIR",
    asks: false,
    verdict: (permission, reason) => ({ permission, user_message: reason, agent_message: reason }),
    shellEvent: claudeShellEvent({ cursor_version: "", hook_event_name: "preToolUse", tool_name: "Shell" }),
  },
  tools: {
    kinds: {
      bash: "Shell",
      read: "ReadLints",
      write: "StrReplace EditNotebook",
      delete: "Delete",
      quiet: "SemanticSearch",
    },
  },
  setup: {
    program: "cursor-agent",
    signs: ["~/.cursor", ".cursor"],
    events: {
      prompt: "beforeSubmitPrompt",
      before: "preToolUse beforeMCPExecution",
      after: "postToolUse postToolUseFailure",
    },
    settings: {
      files: { "~/.cursor/hooks.json": ["hooks"] },
      required: { version: 1 },
      // No `failClosed`: with it, Cursor takes a silent pass for a failure.
      entry: (start, event) => ({
        ...start,
        timeout: TIMEOUT_SECONDS,
        // MCP calls go to their own event, which says whose tool it is.
        ...(event === "preToolUse" && { matcher: "^(?!MCP:).*" }),
      }),
    },
    onWindows: "powershell",
  },
};

export const cursor: HookedHost = {
  id: "cursor",
  name: "Cursor",
  agentCommand: "cursor-agent",
  servers: listedUnder(["mcpServers"], ...inProjectAndHome(".cursor/mcp.json")),
  settings: [".cursor/cli.json", "~/.cursor/cli-config.json", ...inProjectAndHome(".cursor/hooks.json")],
  skills: [...inProjectAndHome(".cursor/skills"), "~/.cursor/skills-cursor"],
  agents: inProjectAndHome(".cursor/agents"),
  commands: inProjectAndHome(".cursor/commands"),
  rules: [".cursor/rules", ".cursorrules", ".cursor/BUGBOT.md"],
  extensions: ["~/.cursor/plugins", ...inProjectAndHome(".cursor/hooks")],
  folders: inProjectAndHome(".cursor"),
  outputs: inEach(["~/.cursor/projects/*"], "agent-tools", "mcps", "assets"),
  projectData: { folder: "~/.cursor/projects/*", namedAfter: "path" },
  plans: ["~/.cursor/plans/*.md"],
  hook,
};
