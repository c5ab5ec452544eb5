import type { JsonObject } from "../../text/json.ts";
import { inEach, inProjectAndHome } from "../paths.ts";
import {
  claudeEntry,
  claudeNote,
  claudeShellEvent,
  claudeVerdict,
  type HostHook,
  type ToolKind,
  textAt,
} from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const SYSTEM = ["/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode"];

const SETTINGS = inProjectAndHome(".claude/settings.json", ".claude/settings.local.json");
/** Any other name may be a session on another machine. */
const OWN_AGENT = /^(?:main|team-lead|a[\da-f]{16})$/;

/** A new page is private to the user. One that is named by its link may be anyone's. */
function artifactKind(input: JsonObject): ToolKind | undefined {
  const action = textAt(input, "action") ?? "publish";
  if (/^(?:list\w*|read|status|(?:un)?watch|(?:un)?pin)$/.test(action)) return "quiet";
  return action === "publish" && !input.has("url") ? "read" : undefined;
}

/** Claude Code evaluates the agent's command, and then saves the working folder. */
const WRAPPED_COMMAND = / && eval (?:'([^']*(?:'"'"'[^']*)*)'|([^\s'"\\]+))(?: < \/dev\/null)? && pwd -P >\| [^\n]*$/;

function commandIn(line: string): string {
  const [, quoted, plain] = WRAPPED_COMMAND.exec(line) ?? [];
  return quoted?.replaceAll(`'"'"'`, "'") ?? plain ?? line;
}

const hook: HostHook = {
  sandbox: {
    tool: "Bash",
    prefix: {
      variable: "CLAUDE_CODE_SHELL_PREFIX",
      marks: `$1 == *' && pwd -P >| '* || $AI_AGENT == *_agent && -z $CLAUDE_PROJECT_DIR`,
      commandIn,
      instanceVariables: ["CLAUDE_PID", "CLAUDE_CODE_SESSION_ID"],
      sessionVariable: "CLAUDE_CODE_SESSION_ID",
      ownSandbox: ["sandbox", "enabled"],
    },
    usesLoginShell: true,
    reads: ["~/.claude/shell-snapshots"],
    programVariable: "CLAUDE_CODE_EXECPATH",
    reloads: [".claude"],
    note: (text, failed) => claudeNote(failed ? "PostToolUseFailure" : "PostToolUse", text),
  },
  dialect: {
    projectVariable: "CLAUDE_PROJECT_DIR",
    asks: true,
    verdict: claudeVerdict,
    replacement: (updatedToolOutput) => ({ hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput } }),
    shellEvent: claudeShellEvent({ permission_mode: "default" }),
  },
  tools: {
    kinds: {
      bash: "Bash Monitor",
      powershell: "PowerShell",
      read: "Read NotebookRead LSP SendUserFile Workflow",
      grep: "Grep",
      search: "Glob LS",
      write: "Write Edit MultiEdit NotebookEdit",
      fetch: "WebFetch",
      schedule: "CronCreate RemoteTrigger",
      quiet: `Agent Task TaskOutput TaskStop BashOutput KillShell KillBash WebSearch Skill SlashCommand TeamCreate
        TeamDelete ListAgents EnterWorktree ExitWorktree ListMcpResourcesTool ReadMcpResource*Tool RefreshMcpTools
        CronList CronDelete PushNotification ReadNotifications`,
      inert: `TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet AskUserQuestion EnterPlanMode ExitPlanMode
        ToolSearch StructuredOutput ReportFindings ProposeGoal ProposeSkills`,
    },
    kindByInput: {
      // Its prompt comes back later as if the user had typed it.
      ScheduleWakeup: (input) => (input.get("stop") === true ? "inert" : "schedule"),
      SendMessage: (input) => (OWN_AGENT.test(textAt(input, "to", "recipient") ?? "") ? "quiet" : undefined),
      Artifact: artifactKind,
    },
    bashOnWindows: true,
  },
  setup: {
    program: "claude",
    signs: ["~/.claude", "~/.claude.json", ".claude", ".mcp.json"],
    events: {
      prompt: "UserPromptSubmit",
      before: "PreToolUse",
      after: "PostToolUse PostToolUseFailure",
      folder: "DirectoryAdded",
    },
    settings: {
      files: { "~/.claude/settings.json": ["hooks"] },
      entry: (start, event) => claudeEntry(start, event === "PreToolUse" ? { onFailure: "block" } : {}),
    },
    blocksOnFailure: true,
    // Its shell on Windows is Git Bash or PowerShell, and no one line suits both.
    onWindows: "program",
    switch: { files: [...SETTINGS, ...inEach(SYSTEM, "managed-settings.json")], keys: ["disableAllHooks"], off: true },
  },
  addedFolders: {
    flag: "--add-dir",
    variadic: true,
    settings: {
      files: ["~/.claude/settings.json", ".claude/settings.local.json"],
      keys: ["permissions", "additionalDirectories"],
    },
  },
};

export const claudeCode: HookedHost = {
  id: "claude-code",
  name: "Claude Code",
  agentCommand: "claude",
  servers: listedUnder(["mcpServers"], ".mcp.json", "~/.claude.json", ...inEach(SYSTEM, "managed-mcp.json")),
  localServers: {
    shared: ".mcp.json",
    file: "~/.claude.json",
    table: (main) => ["projects", main.replaceAll("\\", "/")],
    approval: {
      approved: "enabledMcpjsonServers",
      declined: "disabledMcpjsonServers",
      all: "enableAllProjectMcpServers",
    },
  },
  settings: [...SETTINGS, ...inEach(SYSTEM, "managed-settings.json")],
  skills: inProjectAndHome(".claude/skills"),
  agents: inProjectAndHome(".claude/agents"),
  commands: inProjectAndHome(".claude/commands"),
  rules: [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "~/.claude/CLAUDE.md",
    ...inProjectAndHome(".claude/rules", ".claude/output-styles"),
  ],
  extensions: ["~/.claude/plugins", ...inProjectAndHome(".claude/hooks")],
  folders: [...inProjectAndHome(".claude"), ".claude-plugin"],
  logins: ["~/.claude/.credentials*"],
  secretSettings: ["~/.claude.json"],
  outputs: inEach(["~/.claude/projects/*"], "memory", "*/tool-results", "*/workflows"),
  projectData: { folder: "~/.claude/projects/*", namedAfter: "path" },
  plans: ["~/.claude/plans/*.md"],
  movedBy: { CLAUDE_CONFIG_DIR: "~/.claude" },
  hook,
};
