import type { PlainObject } from "../../text/json.ts";
import type { HookHostId } from "./hosts.ts";

/** How the hook is registered with one host. Each event's entry is added to the list at `hooks.<event>` of `file`. */
interface HookSettings {
  readonly name: string;
  /** The user's own settings, as a template for `resolveHostPath`. */
  readonly file: string;
  /** Members that the file must have beside `hooks`. */
  readonly required: PlainObject;
  /** By event, for a command line that runs `toolfence hook --host <id>`. */
  readonly entries: (command: string) => Readonly<Record<string, PlainObject>>;
  /** What the person must still do. */
  readonly afterwards?: string;
}

/** Well past the hook's own deadline, since a host runs the tool when a hook times out. */
const TIMEOUT_SECONDS = 30;

const onEach = (events: string, entry: PlainObject): Record<string, PlainObject> =>
  Object.fromEntries(events.split(" ").map((event) => [event, entry]));

type Entries = Record<string, PlainObject>;

export const HOOK_SETTINGS: Readonly<Record<HookHostId, HookSettings>> = {
  "claude-code": {
    name: "Claude Code",
    file: "~/.claude/settings.json",
    required: {},
    entries: (command): Entries => ({
      ...onEach("UserPromptSubmit PostToolUse PostToolUseFailure", {
        hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }],
      }),
      PreToolUse: { hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS, onFailure: "block" }] },
    }),
  },
  codex: {
    name: "Codex CLI",
    file: "~/.codex/hooks.json",
    required: {},
    entries: (command): Entries =>
      onEach("UserPromptSubmit PreToolUse PostToolUse", {
        hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }],
      }),
    afterwards: "Codex skips new hooks until you trust them: run /hooks in Codex.",
  },
  "gemini-cli": {
    name: "Gemini CLI",
    file: "~/.gemini/settings.json",
    required: {},
    entries: (command): Entries =>
      onEach("BeforeAgent BeforeTool AfterTool", {
        hooks: [{ type: "command", name: "toolfence", command, timeout: TIMEOUT_SECONDS * 1000 }],
      }),
  },
  cursor: {
    name: "Cursor",
    file: "~/.cursor/hooks.json",
    required: { version: 1 },
    // No `failClosed`: with it, Cursor takes a silent pass for a failure.
    entries: (command): Entries => ({
      ...onEach("beforeSubmitPrompt beforeMCPExecution postToolUse postToolUseFailure", {
        command,
        timeout: TIMEOUT_SECONDS,
      }),
      // MCP calls go to their own event, which says whose tool it is.
      preToolUse: { command, timeout: TIMEOUT_SECONDS, matcher: "^(?!MCP:).*" },
    }),
  },
  "copilot-cli": {
    name: "Copilot CLI",
    file: "~/.copilot/hooks/toolfence.json",
    required: { version: 1 },
    entries: (command): Entries =>
      onEach("userPromptSubmitted preToolUse postToolUse postToolUseFailure", {
        type: "command",
        command,
        timeoutSec: TIMEOUT_SECONDS,
      }),
  },
  vscode: {
    name: "VS Code",
    file: "~/.copilot/hooks/toolfence-vscode.json",
    required: { version: 1 },
    entries: (command): Entries =>
      onEach("UserPromptSubmit PreToolUse PostToolUse", { type: "command", command, timeout: TIMEOUT_SECONDS }),
  },
};
