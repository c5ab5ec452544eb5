import { member, withMember } from "../../text/json.ts";
import { inProjectAndHome } from "../paths.ts";
import { claudeEntry, claudeShellEvent, claudeVerdict, type HostHook, textAt } from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const SETTINGS = inProjectAndHome(".factory/settings.json", ".factory/settings.local.json");
const HOOK_FILES = inProjectAndHome(".factory/hooks.json");

const hook: HostHook = {
  dialect: {
    recognises: (payload) => /^(?:off|spec|auto-\w+)$/.test(textAt(payload, "permission_mode") ?? ""),
    resemblesClaudeCode: true,
    projectVariable: "FACTORY_PROJECT_DIR",
    read: (payload) => {
      // This tool also calls a connector's tools, which are then judged as a server's.
      const input = payload.get("tool_name") === "ConnectorSearch" ? payload.get("tool_input") : undefined;
      const tool = textAt(input, "toolName");
      return tool === undefined ? {} : { server: "connectors", tool, input: member(input, "toolArguments") ?? null };
    },
    // Under `--skip-permissions-unsafe` it takes a question for a yes, and its events do not show that flag.
    asks: false,
    verdict: claudeVerdict,
    shellEvent: claudeShellEvent({ permission_mode: "off", tool_name: "Execute" }),
  },
  tools: {
    kinds: {
      bash: "Execute",
      read: "GenerateImage",
      write: "Create ApplyPatch",
      fetch: "FetchUrl",
      inert: "AskUser ExitSpecMode",
    },
    kindByInput: { Task: (input) => (input.has("image_paths") ? "read" : "quiet") },
    readings: (_, input) => [withMember(input, "path", input.get("path") ?? input.get("folder") ?? null)],
    mcpSeparator: "___",
  },
  setup: {
    program: "droid",
    signs: ["~/.factory", ".factory"],
    events: { prompt: "UserPromptSubmit", before: "PreToolUse", after: "PostToolUse" },
    settings: {
      // It reads the hooks in its settings only while there is no `hooks.json`, so creating one would switch those off.
      files: { "~/.factory/hooks.json": [], "~/.factory/hooks/hooks.json": [], "~/.factory/settings.json": ["hooks"] },
      entry: (start) => claudeEntry(start),
    },
    onWindows: "sh",
    switch: { files: [...SETTINGS, ...HOOK_FILES], keys: ["hooksDisabled"], off: true },
  },
};

export const factory: HookedHost = {
  id: "factory",
  name: "Factory",
  agentCommand: "droid",
  servers: listedUnder(["mcpServers"], ...inProjectAndHome(".factory/mcp.json")),
  settings: [...HOOK_FILES, ...SETTINGS],
  skills: inProjectAndHome(".factory/skills"),
  agents: inProjectAndHome(".factory/droids"),
  commands: inProjectAndHome(".factory/commands"),
  rules: ["~/.factory/AGENTS.md"],
  extensions: ["~/.factory/plugins", ...inProjectAndHome(".factory/hooks")],
  folders: inProjectAndHome(".factory"),
  logins: ["~/.factory/auth*"],
  outputs: ["~/.factory/artifacts"],
  plans: ["~/.factory/specs/*.md"],
  movedBy: { FACTORY_HOME_OVERRIDE: "~" },
  hook,
};
