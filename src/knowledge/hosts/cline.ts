import { type JsonObject, member, withMember } from "../../text/json.ts";
import { inEach, inProjectAndHome } from "../paths.ts";
import { type EventFields, type HostHook, OWN_FILE_NOTICE, textAt } from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const DATA = ["APP/Code/User/globalStorage/saoudrizwan.claude-dev", "~/.cline/data"];

const EVENTS = { prompt: "UserPromptSubmit", before: "PreToolUse", after: "PostToolUse" };
const CANCEL = '{"cancel":true,"errorMessage":"Toolfence could not judge this call. Run toolfence doctor."}';

function read(payload: JsonObject): EventFields {
  const call = payload.get("preToolUse") ?? payload.get("postToolUse");
  const [tool, input] = [textAt(call, "toolName"), member(call, "parameters")];
  const viaMcp = tool === "use_mcp_tool" && {
    server: textAt(input, "server_name") ?? "mcp",
    tool: textAt(input, "tool_name"),
    input: member(input, "arguments"),
  };
  return {
    name: textAt(payload, "hookName"),
    session: textAt(payload, "taskId"),
    roots: payload.get("workspaceRoots"),
    prompt: textAt(payload.get("userPromptSubmit"), "prompt"),
    output: member(call, "result"),
    failed: member(call, "success") === false,
    ...(viaMcp || { tool, input }),
  };
}

/** Cline runs the tool when a hook only fails, so the script cancels the call itself. */
const scriptFor = (line: string, onWindows: boolean): string =>
  onWindows
    ? `# ${OWN_FILE_NOTICE}\r\n${line}\r\nif ($LASTEXITCODE -ne 0) { '${CANCEL}' }\r\n`
    : `#!/bin/sh\n# ${OWN_FILE_NOTICE}\n${line} || echo '${CANCEL}'\n`;

const hook: HostHook = {
  dialect: {
    recognises: (payload) => payload.has("hookName") && payload.has("taskId"),
    read,
    asks: false,
    verdict: (_, errorMessage) => ({ cancel: true, errorMessage }),
    ignoresStatus: true,
    silence: { cancel: false },
    shellEvent: (taskId, cwd, command) => ({
      hookName: "PreToolUse",
      taskId,
      workspaceRoots: [cwd],
      preToolUse: { toolName: "execute_command", parameters: { command } },
    }),
  },
  tools: {
    kinds: {
      bash: "execute_command",
      read: "read_file search_files list_code_definition_names",
      search: "list_files",
      write: "write_to_file replace_in_file apply_patch new_rule",
      fetch: "web_fetch",
      quiet: "web_search access_mcp_resource load_mcp_documentation use_skill use_subagents new_task",
      inert: "ask_followup_question plan_mode_respond act_mode_respond focus_chain condense summarize_task",
    },
    kindByInput: {
      // It runs a command to show the result, if it is given one.
      attempt_completion: (input) => (textAt(input, "command") ? "bash" : "inert"),
      browser_action: (input) => (input.get("action") === "launch" ? "fetch" : undefined),
    },
    readings: (_, input) => [
      withMember(input, "glob", input.get("file_pattern") ?? null),
      // With several roots, `@name:` chooses the one in which a path or a command is taken.
      ...["path", "command"].flatMap((key) => {
        const rest = /^@[^:]+:(.*)/s.exec(textAt(input, key) ?? "")?.[1];
        return rest === undefined ? [] : [withMember(input, key, rest)];
      }),
    ],
  },
  setup: {
    program: "cline",
    signs: ["~/Documents/Cline", ...DATA],
    events: EVENTS,
    ownFiles: (_, line, platform) =>
      Object.fromEntries(
        Object.values(EVENTS).map((event) => [
          `~/Documents/Cline/Hooks/${event}${platform === "win32" ? ".ps1" : ""}`,
          scriptFor(line, platform === "win32"),
        ]),
      ),
    onWindows: "powershell",
    afterwards: "Cline runs hooks only while they are enabled in its settings.",
  },
};

export const cline: HookedHost = {
  id: "cline",
  name: "Cline",
  agentCommand: "cline",
  servers: listedUnder(["mcpServers"], ...inEach(DATA, "settings/cline_mcp_settings.json")),
  skills: inProjectAndHome(".cline/skills"),
  agents: inProjectAndHome(".cline/agents"),
  commands: [".clinerules/workflows", "~/Documents/Cline/Workflows"],
  rules: [".clinerules", "~/Documents/Cline/Rules"],
  extensions: [".clinerules/hooks", "~/Documents/Cline/Hooks"],
  folders: inProjectAndHome(".cline"),
  // Other editors that run the extension keep it under their own names.
  runs: ["cline_mcp_settings.json"],
  logins: ["~/.cline/data/secrets.json"],
  hook,
};
