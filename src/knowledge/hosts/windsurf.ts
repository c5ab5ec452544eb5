import { type JsonObject, member, toJson } from "../../text/json.ts";
import { inEach } from "../paths.ts";
import { type EventFields, type HostHook, textAt } from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const USER = ["~/.codeium/windsurf", "~/.codeium/windsurf-next", "~/.codeium/windsurf-insiders"];

/** An event is named for the kind of action, which stands in for a tool's name. */
function read(payload: JsonObject): EventFields {
  const [name, info] = [textAt(payload, "agent_action_name") ?? "", payload.get("tool_info")];
  const common = { name, session: textAt(payload, "trajectory_id"), cwd: textAt(info, "cwd"), failed: false };
  if (name === "pre_user_prompt") return { ...common, prompt: textAt(info, "user_prompt") };
  if (name.endsWith("_mcp_tool_use")) {
    const [server = "mcp", tool] = [textAt(info, "mcp_server_name"), textAt(info, "mcp_tool_name")];
    return { ...common, server, tool, input: member(info, "mcp_tool_arguments"), output: member(info, "mcp_result") };
  }
  const tool = /^(?:pre|post)_(run_command|read_code|write_code)$/.exec(name)?.[1];
  return { ...common, tool, input: tool === "run_command" ? toJson({ command: member(info, "command_line") }) : info };
}

const hook: HostHook = {
  dialect: {
    recognises: (payload) => payload.has("agent_action_name"),
    read,
    startsInProject: true,
    asks: false,
    shellEvent: (trajectory_id, cwd, command_line) => ({
      agent_action_name: "pre_run_command",
      trajectory_id,
      tool_info: { command_line, cwd },
    }),
  },
  tools: { kinds: { bash: "run_command", read: "read_code", write: "write_code" } },
  setup: {
    program: "windsurf",
    signs: ["~/.codeium/windsurf", ".windsurf"],
    events: {
      prompt: "pre_user_prompt",
      before: "pre_run_command pre_read_code pre_write_code pre_mcp_tool_use",
      after: "post_run_command post_read_code post_write_code post_mcp_tool_use",
    },
    settings: { files: { "~/.codeium/windsurf/hooks.json": ["hooks"] }, entry: (start) => start },
    onWindows: "powershell",
  },
};

export const windsurf: HookedHost = {
  id: "windsurf",
  name: "Windsurf and Devin",
  servers: listedUnder(
    ["mcpServers"],
    ...inEach([".devin", "~/.config/devin", ...USER], "mcp_config.json"),
    ".devin/mcp_config.local.json",
  ),
  settings: [
    ...inEach([".devin", "~/.config/devin"], "config.json"),
    ".devin/config.local.json",
    ".devin/hooks.v1.json",
    ...inEach([".windsurf", ".devin", "~/.codeium", ...USER], "hooks.json"),
  ],
  skills: inEach([".windsurf", ".devin", "/etc/windsurf", ...USER], "skills"),
  agents: [".devin/agents"],
  commands: [".windsurf/workflows"],
  rules: [".windsurf/rules", ".windsurfrules", ".devin/rules", ...inEach(USER, "memories/global_rules.md")],
  folders: [".windsurf", ".devin", "~/.codeium", "~/.config/devin"],
  plans: ["~/.windsurf/plans/*.md"],
  hook,
};
