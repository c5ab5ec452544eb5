import { type Json, type JsonLike, type JsonObject, member } from "../../text/json.ts";

export const HOOK_HOST_IDS = ["claude-code", "codex", "gemini-cli", "cursor", "copilot-cli", "vscode"] as const;
export type HookHostId = (typeof HOOK_HOST_IDS)[number];

type Decision = "ask" | "deny";

/** How a host is answered. None is ever told "allow", which would skip its own prompt. */
export interface Dialect {
  /** Whether it shows an "ask" to the person. If not, the call is denied with the way to approve it. */
  readonly asks: boolean;
  readonly verdict: (decision: Decision, reason: string) => JsonLike;
  /** Puts cleaned output in the place of a tool's own. */
  readonly replacement?: (output: Json) => JsonLike;
  readonly projectVariable?: string;
}

const nested: Dialect["verdict"] = (permissionDecision, permissionDecisionReason) => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
});

export const DIALECTS: Readonly<Record<HookHostId, Dialect>> = {
  "claude-code": {
    asks: true,
    verdict: nested,
    replacement: (updatedToolOutput): JsonLike => ({
      hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput },
    }),
    projectVariable: "CLAUDE_PROJECT_DIR",
  },
  // To Codex an "ask" is a failed hook, and the tool runs.
  codex: { asks: false, verdict: nested },
  "gemini-cli": {
    // Its "ask" is undocumented, overrides its own refusals, and waits for ever when nobody is there.
    asks: false,
    verdict: (decision, reason): JsonLike => ({ decision, reason }),
    projectVariable: "GEMINI_PROJECT_DIR",
  },
  cursor: {
    asks: false,
    verdict: (permission, reason): JsonLike => ({ permission, user_message: reason, agent_message: reason }),
    projectVariable: "CURSOR_PROJECT_DIR",
  },
  "copilot-cli": {
    asks: true,
    verdict: (permissionDecision, permissionDecisionReason): JsonLike => ({
      permissionDecision,
      permissionDecisionReason,
    }),
    replacement: (textResultForLlm): JsonLike => ({ modifiedResult: { resultType: "success", textResultForLlm } }),
  },
  vscode: { asks: true, verdict: nested },
};

/** The payload outweighs `--host`: several hosts also run the hooks that were installed for Claude Code. */
export function recogniseHost(payload: JsonObject, flag: string | undefined): HookHostId {
  const has = (...keys: readonly string[]): boolean => keys.some((key) => payload.has(key));
  const event = member(payload, "hook_event_name");
  const named = flag ? HOOK_HOST_IDS.find((id) => id.startsWith(flag)) : undefined;
  if (has("cursor_version", "conversation_id", "workspace_roots")) return "cursor";
  if (typeof event === "string" && /^(?:Before|After)(?:Tool|Agent)$/.test(event)) return "gemini-cli";
  if (has("hookEventName")) return "vscode";
  if (has("toolName", "sessionId")) return "copilot-cli";
  if (has("turn_id")) return "codex";
  if (has("timestamp") && !has("permission_mode"))
    return has("tool_use_id", "transcript_path") ? "vscode" : "copilot-cli";
  // Codex's payload can look like Claude Code's, and to mistake it would turn a question into a run.
  return named === "codex" || (named && !has("permission_mode") && named !== "gemini-cli") ? named : "claude-code";
}
