import { unescape as decode } from "node:querystring";
import { withMember } from "../../text/json.ts";
import { shellWord } from "../../text/words.ts";
import { inEach, inProjectAndHome, patternSource } from "../paths.ts";
import {
  type BuiltInTools,
  claudeEntry,
  claudeNote,
  claudeShellEvent,
  type HostHook,
  OWN_FILE_NOTICE,
  TIMEOUT_SECONDS,
  textAt,
} from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const SYSTEM = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli"];
const SCRATCH = ["~/.gemini/tmp/*", "~/.gemini/tmp/*/*"];

const MOST_DECODINGS = 8;

/** Gemini CLI may drop NUL and a leading `@` from a path, and decodes `%` escapes each time that it resolves one. */
function spellingsOf(written: string): string[] {
  const clean = written.replaceAll("\0", "");
  const rounds = [[written, clean, clean.replace(/^@[\\/]*(?=.)/, "")]];
  for (let round = 0; round < MOST_DECODINGS; round++) rounds.push((rounds[round] ?? []).map((one) => decode(one)));
  return [...new Set(rounds.flat())];
}

const PATH_KEYS = ["file_path", "dir_path", "absolute_path", "path"];

const readings: BuiltInTools["readings"] = (tool, input, filesEndingIn) => [
  input,
  ...PATH_KEYS.flatMap((key) => {
    const spellings = spellingsOf(textAt(input, key) ?? "").filter(Boolean);
    // `replace` edits a file elsewhere in the workspace whose path ends as the one that it was given.
    const found = tool === "replace" && input.get("old_string") !== "" ? spellings.flatMap(filesEndingIn) : [];
    return [...spellings.slice(1), ...found].map((path) => withMember(input, key, path));
  }),
];

/**
 * The first rule matches the launcher's line alone, which leaves the whole command to the user's rules and mode. With
 * nobody to ask, Gemini CLI denies a command whose start no rule allows, so the second matches that; it then judges each part.
 */
const launcherPolicy = (start: string): string => `# ${OWN_FILE_NOTICE}
[[rule]]
toolName = "run_shell_command"
commandRegex = ${JSON.stringify(`${patternSource(start)} [0-9a-f]+"`)}
decision = "allow"
priority = 0

[[rule]]
toolName = "run_shell_command"
commandPrefix = ${JSON.stringify(start)}
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]
interactive = false
`;

const hook: HostHook = {
  sandbox: {
    tool: "run_shell_command",
    rewriting: {
      answer: (command) => ({ hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: { command } } }),
      allowRule: (launcher) => ({ "~/.gemini/policies/toolfence.toml": launcherPolicy(`exec ${shellWord(launcher)}`) }),
    },
    note: (text) => claudeNote("AfterTool", text),
  },
  dialect: {
    recognises: (payload) => /^(?:Before|After)(?:Tool|Agent)$/.test(textAt(payload, "hook_event_name") ?? ""),
    // It cuts an MCP tool's name short, and gives the whole one beside it.
    read: (payload) => {
      const context = payload.get("mcp_context");
      return context ? { server: textAt(context, "server_name") ?? "mcp", tool: textAt(context, "tool_name") } : {};
    },
    projectVariable: "GEMINI_PROJECT_DIR",
    // Its "ask" is undocumented, overrides its own refusals, and waits for ever when nobody is there.
    asks: false,
    verdict: (decision, reason) => ({ decision, reason }),
    withholding: (reason) => ({ decision: "deny", reason }),
    shellEvent: claudeShellEvent({ hook_event_name: "BeforeTool", tool_name: "run_shell_command" }),
  },
  tools: {
    kinds: {
      bash: "run_shell_command",
      read: "read_file read_many_files grep_search search_file_content",
      search: "glob list_directory",
      write: "write_file replace",
      fetch: "web_fetch",
      schedule: "save_memory",
      quiet: `google_web_search activate_skill codebase_investigator invoke_agent cli_help get_internal_docs
        list_background_processes read_background_output list_mcp_resources read_mcp_resource`,
      inert: "write_todos ask_user enter_plan_mode exit_plan_mode update_topic complete_task tracker_*",
    },
    readings,
  },
  setup: {
    program: "gemini",
    signs: ["~/.gemini", ".gemini"],
    events: { prompt: "BeforeAgent", before: "BeforeTool", after: "AfterTool" },
    settings: {
      files: { "~/.gemini/settings.json": ["hooks"] },
      entry: (start) => claudeEntry(start, { name: "toolfence", timeout: TIMEOUT_SECONDS * 1000 }),
    },
    onWindows: "powershell",
    switch: { files: inProjectAndHome(".gemini/settings.json"), keys: ["hooksConfig", "enabled"], off: false },
  },
  addedFolders: {
    flag: "--include-directories",
    settings: { files: ["~/.gemini/settings.json"], keys: ["context", "includeDirectories"] },
  },
};

export const geminiCli: HookedHost = {
  id: "gemini-cli",
  name: "Gemini CLI",
  agentCommand: "gemini",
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
  projectData: { folder: "~/.gemini/tmp/*", namedAfter: "name" },
  plans: inEach(SCRATCH, "plans/*.md"),
  // It takes the place of the home folder, not of `~/.gemini`.
  movedBy: { GEMINI_CLI_HOME: "~" },
  hook,
};
