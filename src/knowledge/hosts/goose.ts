import { type JsonObject, toJson } from "../../text/json.ts";
import { inEach, inProjectAndHome } from "../paths.ts";
import { claudeEntry, type HostHook, OWN_FILE_NOTICE, textAt } from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const USER = ["~/.config/goose", "APP/Block/goose/config"];

const PLUGIN = "~/.agents/plugins/toolfence";

const hook: HostHook = {
  dialect: {
    recognises: (payload) => payload.has("event") && payload.has("session_id"),
    read: (payload) => ({
      name: textAt(payload, "event"),
      callId: textAt(payload, "tool_call_id"),
      roots: [payload.get("working_dir") ?? null],
      prompt: textAt(payload, "message"),
      tool: textAt(payload, "tool_name")?.replace(/^developer__/, ""),
      failed: payload.get("event") === "PostToolUseFailure",
    }),
    asks: false,
    shellEvent: (session_id, working_dir, command) => ({
      event: "PreToolUse",
      session_id,
      working_dir,
      tool_name: "developer__shell",
      tool_input: { command },
    }),
  },
  tools: {
    kinds: {
      bash: "shell",
      read: "analyze",
      search: "tree",
      write: "write edit text_editor",
      quiet: "load load_skill delegate",
      inert: "todo__todo_write",
    },
    kindByInput: { read_image: (input) => (/^https?:/i.test(textAt(input, "source") ?? "") ? "fetch" : "read") },
    readings: (tool, input) => {
      const source = input.get("source");
      return [tool === "read_image" ? (toJson({ path: source, url: source }) as JsonObject) : input];
    },
    mcpSeparator: "__",
  },
  setup: {
    // Its server: `goose` is also a tool for database migrations.
    program: "goosed",
    signs: USER,
    events: { prompt: "UserPromptSubmit", before: "PreToolUse", after: "PostToolUse PostToolUseFailure" },
    settings: { files: { [`${PLUGIN}/hooks/hooks.json`]: ["hooks"] }, entry: (start) => claudeEntry(start) },
    ownFiles: () => ({
      [`${PLUGIN}/plugin.json`]: `${JSON.stringify({ name: "toolfence", version: "1.0.0", description: OWN_FILE_NOTICE })}\n`,
    }),
    onWindows: "sh",
    switch: {
      files: inProjectAndHome(".config/goose/settings.json", ".config/goose/settings.local.json"),
      keys: ["disabledPlugins"],
      off: "toolfence",
    },
  },
};

export const goose: HookedHost = {
  id: "goose",
  name: "Goose",
  servers: listedUnder(["extensions"], ...inEach(USER, "config.yaml")),
  settings: inEach(USER, "permission.yaml"),
  skills: [".goose/skills"],
  agents: [".goose/agents"],
  commands: [".goose/recipes"],
  rules: [".goosehints", "~/.config/goose/.goosehints"],
  extensions: inProjectAndHome(".agents/plugins"),
  folders: [".goose", ...USER],
  logins: inEach(USER, "secrets.yaml"),
  hook,
};
