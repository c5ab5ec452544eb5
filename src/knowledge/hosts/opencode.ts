import { withMember } from "../../text/json.ts";
import { inEach } from "../paths.ts";
import { claudeShellEvent, type HostHook, OWN_FILE_NOTICE } from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const FOLDERS = [".opencode", "~/.config/opencode"];
const SYSTEM = ["/etc/opencode", "/Library/Application Support/opencode"];
const CONFIGS = ["opencode.json", "opencode.jsonc"];

/** OpenCode has no hook commands, so a plugin hands its events to ours, in Claude Code's form. */
const pluginFor = ([program, ...args]: readonly string[]): string => `// ${OWN_FILE_NOTICE}
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

export const Toolfence = async ({ client, directory }) => {
  // A subagent has a session of its own, and a prompt that a model wrote.
  const rootOf = async (id) => {
    const { data } = await client.session.get({ path: { id }, throwOnError: true });
    return data.parentID ? rootOf(data.parentID) : id;
  };
  const tell = async (hook_event_name, { sessionID, callID, tool }, fields) => {
    const session_id = await rootOf(sessionID);
    const agent_id = session_id === sessionID ? undefined : sessionID;
    const event = { opencode_directory: directory, hook_event_name, session_id, agent_id, tool_use_id: callID, tool_name: tool, ...fields };
    return new Promise((resolve, reject) => {
      const done = (error, stdout, stderr) =>
        error ? reject(new Error(stderr.trim() || "Toolfence could not judge this call. Run toolfence doctor.")) : resolve(stdout);
      const { stdin } = execFile(${JSON.stringify(program)}, ${JSON.stringify(args)}, { maxBuffer: Infinity, windowsHide: true }, done);
      stdin.on("error", () => {}).end(JSON.stringify(event));
    });
  };
  return {
    "chat.message": async (input, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      await tell("UserPromptSubmit", input, { prompt: typed.map((part) => part.text).join("\\n") });
      if ((await rootOf(input.sessionID)) === input.sessionID) return;
      // OpenCode attaches each file that a subagent's prompt names with @, and calls no tool for that.
      const attached = parts.filter((part) => part.synthetic);
      for (const { id, url } of parts.filter((part) => part.url?.startsWith("file:"))) {
        const [call, tool_input] = [{ ...input, callID: id, tool: "read" }, { filePath: fileURLToPath(url) }];
        await tell("PreToolUse", call, { tool_input });
        const reply = await tell("PostToolUse", call, { tool_input, tool_response: attached.map((part) => part.text) });
        if (reply) JSON.parse(reply).output.forEach((text, index) => Object.assign(attached[index], { text }));
      }
    },
    "tool.execute.before": async (input, { args }) => void (await tell("PreToolUse", input, { tool_input: args })),
    "tool.execute.after": async (input, result) => {
      const key = result?.content ? "content" : "output";
      const reply = await tell("PostToolUse", input, { tool_input: input.args, tool_response: result?.[key] });
      if (reply) result[key] = JSON.parse(reply).output;
    },
  };
};
`;

const hook: HostHook = {
  dialect: {
    recognises: (payload) => payload.has("opencode_directory"),
    read: (payload) => ({ roots: [payload.get("opencode_directory") ?? null] }),
    asks: false,
    replacement: (output) => ({ output }),
    shellEvent: (session, cwd, command) =>
      claudeShellEvent({ opencode_directory: cwd, tool_name: "bash" })(session, cwd, command),
  },
  tools: {
    kinds: {
      bash: "bash",
      read: "read grep lsp",
      search: "glob list",
      write: "write edit multiedit patch apply_patch",
      fetch: "webfetch",
      quiet: "task skill websearch codesearch batch",
      inert: "todowrite todoread question plan_enter plan_exit invalid",
    },
    readings: (_, input) => [withMember(input, "patch", input.get("patchText") ?? null)],
    mcpSeparator: "_",
  },
  setup: {
    program: "opencode",
    signs: [...FOLDERS, ...CONFIGS],
    events: { prompt: "UserPromptSubmit", before: "PreToolUse", after: "PostToolUse" },
    ownFiles: (words) => ({ "~/.config/opencode/plugins/toolfence.js": pluginFor(words) }),
    onWindows: "program",
  },
};

export const opencode: HookedHost = {
  id: "opencode",
  name: "OpenCode",
  agentCommand: "opencode",
  servers: listedUnder(["mcp"], ...CONFIGS, ...inEach([...FOLDERS, ...SYSTEM], ...CONFIGS)),
  skills: inEach(FOLDERS, "skill", "skills"),
  agents: inEach(FOLDERS, "agent", "agents"),
  commands: inEach(FOLDERS, "command", "commands"),
  rules: ["~/.config/opencode/AGENTS.md"],
  extensions: inEach(FOLDERS, "plugin", "plugins", "tool", "tools"),
  folders: FOLDERS,
  logins: inEach(["~/.local/share/opencode"], "auth.json", "mcp-auth.json"),
  outputs: ["~/.local/share/opencode/tool-output"],
  plans: ["~/.local/share/opencode/plans/*.md"],
  movedBy: { OPENCODE_CONFIG: "~/.config/opencode/opencode.json" },
  hook,
};
