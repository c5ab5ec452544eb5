import {
  forEachLeaf,
  isArray,
  isObject,
  type Json,
  type JsonObject,
  member,
  toJson,
  withMember,
} from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import { shellWord } from "../../text/words.ts";
import { inEach, inProjectAndHome } from "../paths.ts";
import { type EventFields, type HostHook, OWN_FILE_NOTICE, textAt } from "./hook.ts";
import { type HookedHost, listedUnder } from "./host.ts";

const DATA = ["APP/Code/User/globalStorage/saoudrizwan.claude-dev", "~/.cline/data"];

const EVENTS = { prompt: "UserPromptSubmit", before: "PreToolUse", after: "PostToolUse" };
const CANCEL = '{"cancel":true,"errorMessage":"Toolfence could not judge this call. Run toolfence doctor."}';

/** The CLI and newer extensions run the same hook files, but name the events differently. */
const NEWER_EVENTS: Readonly<Record<string, string>> = {
  prompt_submit: EVENTS.prompt,
  tool_call: EVENTS.before,
  tool_result: EVENTS.after,
};

const TEAM_TOOLS =
  `spawn_teammate shutdown_teammate status task run_task cancel_run list_runs await_runs send_message broadcast
  read_mailbox mission_log cleanup create_outcome attach_outcome_fragment review_outcome_fragment finalize_outcome list_outcomes`.replace(
    /\w+/g,
    "team_$&",
  );

/** A list that was turned into text is read back. A shell would expand `$` and backticks in it, so it then counts both ways. */
function readBack(value: Json): Json {
  if (typeof value !== "string" || !value.startsWith("[")) return value;
  const parsed = parseJson(value);
  if (!parsed.ok) return value;
  return /[$`]/.test(value) ? [parsed.value, value] : parsed.value;
}

/** The lines of a `run_commands` call. Cline takes them in many shapes, so any text counts as one. */
function linesIn(value: Json): string[] {
  if (isArray(value)) return value.flatMap(linesIn);
  if (!isObject(value)) return typeof value === "string" ? [value] : [];
  const [program, args] = [textAt(value, "command"), value.get("args")];
  if (program === undefined || !isArray(args)) return linesIn([...value.values()]);
  const others = [...value].flatMap(([key, inner]) => (key === "command" || key === "args" ? [] : linesIn(inner)));
  const words = args.flatMap(linesIn).map(shellWord);
  // Some versions ignore `args`, and hand the program's name to the shell as a line.
  return [[shellWord(program), ...words].join(" "), ...(shellWord(program) === program ? [] : [program]), ...others];
}

function textsIn(value: Json, pointerEnd = ""): string[] {
  const texts: string[] = [];
  forEachLeaf(value, (leaf, pointer) => {
    if (typeof leaf === "string" && pointer.endsWith(pointerEnd)) texts.push(leaf);
  });
  return texts;
}

/** The newer tools take several commands, files or addresses in one call. This gives each tool's in one shape. */
function batchOf(tool: string | undefined, given: Json = null): Json | undefined {
  const input = isObject(given) ? new Map(Array.from(given, ([key, value]) => [key, readBack(value)])) : given;
  if (tool === "read_files") return toJson({ paths: textsIn(input) });
  if (tool === "fetch_web_content") return toJson({ urls: textsIn(input, "/url") });
  // The record shows `command`. The lines run apart, and so are judged apart.
  return tool === "run_commands" ? toJson({ command: linesIn(input).join("\n"), lines: linesIn(input) }) : undefined;
}

function readings(tool: string, input: JsonObject): JsonObject[] {
  const lines = tool === "run_commands" ? linesIn(input.get("lines") ?? null) : [];
  if (lines.length > 0) return lines.map((line) => new Map([["command", line]]));
  // With several roots, `@name:` chooses the one in which a path or a command is taken.
  const inOtherRoots = ["path", "command"].flatMap((key) => {
    const rest = /^@[^:]+:(.*)/s.exec(textAt(input, key) ?? "")?.[1];
    return rest === undefined ? [] : [withMember(input, key, rest)];
  });
  return [withMember(input, "glob", input.get("file_pattern") ?? null), ...inOtherRoots];
}

function read(payload: JsonObject): EventFields {
  const name = textAt(payload, "hookName");
  const call = payload.get("preToolUse") ?? payload.get("postToolUse");
  // Where an event has this, `parameters` holds the same arguments with each value turned into text.
  const exact = payload.get("tool_call") ?? payload.get("tool_result");
  const [tool, input] = [textAt(call, "toolName"), member(exact, "input") ?? member(call, "parameters")];
  const prompt = textAt(payload.get("userPromptSubmit"), "prompt");
  const viaMcp = tool === "use_mcp_tool" && {
    server: textAt(input, "server_name") ?? "mcp",
    tool: textAt(input, "tool_name"),
    input: member(input, "arguments"),
  };
  return {
    name: NEWER_EVENTS[name ?? ""] ?? name,
    session: textAt(payload.get("sessionContext"), "rootSessionId") ?? textAt(payload, "taskId"),
    callId: textAt(exact, "id"),
    roots: payload.get("workspaceRoots"),
    prompt,
    // The newer event also comes for Cline's own reminders and other agents' messages, which lack this tag.
    fromAgent:
      textAt(payload, "parent_agent_id") !== undefined ||
      (name === "prompt_submit" && !prompt?.startsWith("<user_input")),
    output: member(call, "result"),
    failed: member(call, "success") === false,
    ...(viaMcp || { tool, input: batchOf(tool, input) ?? input }),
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
      bash: "execute_command run_commands",
      read: "read_file read_files search_files search_codebase list_code_definition_names",
      search: "list_files",
      write: "write_to_file replace_in_file editor apply_patch new_rule",
      fetch: "web_fetch fetch_web_content",
      quiet: `web_search access_mcp_resource load_mcp_documentation use_skill skills use_subagents new_task spawn_agent
        ux_verifier ${TEAM_TOOLS}`,
      inert: `ask_followup_question ask_question plan_mode_respond act_mode_respond focus_chain condense summarize_task
        submit_and_exit`,
    },
    kindByInput: {
      // It runs a command to show the result, if it is given one.
      attempt_completion: (input) => (textAt(input, "command") ? "bash" : "inert"),
      browser_action: (input) => (input.get("action") === "launch" ? "fetch" : undefined),
    },
    readings,
    mcpSeparator: "__",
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
    afterwards: "Cline's editor extension runs hooks only while they are enabled in its settings.",
  },
};

export const cline: HookedHost = {
  id: "cline",
  name: "Cline",
  agentCommand: "cline",
  servers: listedUnder(["mcpServers"], ...inEach(DATA, "settings/cline_mcp_settings.json")),
  skills: inProjectAndHome(".cline/skills"),
  agents: inProjectAndHome(".cline/agents"),
  commands: [".clinerules/workflows", "~/Documents/Cline/Workflows", ...inProjectAndHome(".cline/workflows")],
  rules: [".clinerules", "~/Documents/Cline/Rules", "~/Cline/Rules", ...inProjectAndHome(".cline/rules")],
  extensions: [
    ".clinerules/hooks",
    "~/Documents/Cline/Hooks",
    "~/Documents/Cline/Plugins",
    ...inProjectAndHome(".cline/hooks", ".cline/plugins"),
  ],
  folders: inProjectAndHome(".cline"),
  // Other editors that run the extension keep it under their own names.
  runs: ["cline_mcp_settings.json"],
  logins: ["~/.cline/data/secrets.json", "~/.cline/data/settings/providers.json"],
  hook,
};
