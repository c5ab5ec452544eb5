import path from "node:path";
import type { ToolKind } from "../../effects/commands/host-tools.ts";
import { Failure } from "../../text/failure.ts";
import { isArray, isObject, type Json, type JsonObject, member, toJson } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import { kindOfTool } from "./built-in-tools.ts";
import { DIALECTS, type HookHostId, recogniseHost } from "./hosts.ts";
import type { Invocation } from "./protocol.ts";

export interface HookCall {
  /** Set for a tool of an MCP server. */
  readonly server: string | undefined;
  readonly tool: string;
  readonly input: JsonObject;
  /** Set for a built-in tool that is known here. */
  readonly kind?: ToolKind | undefined;
}

/** Any host's event, in one shape. */
export type HookEvent = {
  readonly host: HookHostId;
  readonly session: string;
  readonly cwd: string;
  readonly project: string;
} & (
  | { readonly kind: "prompt"; readonly typed: string; readonly attached: string }
  | { readonly kind: "before"; readonly call: HookCall }
  | { readonly kind: "after"; readonly call: HookCall; readonly output: Json; readonly failed: boolean }
);

const PROMPTS = /^(?:userPromptSubmit(?:ted)?|BeforeAgent|beforeSubmitPrompt)$/i;
const BEFORE = /^(?:preToolUse|BeforeTool|before(?:ShellExecution|MCPExecution|ReadFile))$/i;
const AFTER = /^(?:postToolUse(?:Failure)?|AfterTool|after(?:ShellExecution|MCPExecution))$/i;
const OUTPUT_KEYS = ["tool_response", "tool_output", "toolResult", "tool_result", "result_json", "output"];
/** Where a prompt stops being the user's words: hosts put files, notices and other agents' messages into one. */
const NOT_TYPED =
  /<(?:task-notification|teammate-message|channel\b|system[-_]|subagent_notification|hook_context)|--- Content from referenced files ---/;
const UNNAMED_SERVER = "mcp";

function textAt(json: Json | undefined, ...keys: readonly string[]): string | undefined {
  return keys
    .map((key) => member(json, key))
    .find((value): value is string => typeof value === "string" && value !== "");
}

/** Some hosts send arguments as JSON text, and a patch as itself. */
function argumentsOf(given: Json | undefined, lenient: boolean): JsonObject {
  if (isObject(given)) return given;
  if (typeof given !== "string" || !given.trimStart().startsWith("{")) return new Map(given ? [["input", given]] : []);
  const parsed = parseJson(given, { lenient });
  if (!parsed.ok) throw new Failure(`the tool's arguments cannot be read: ${parsed.fault.message}`);
  return parsed.value as JsonObject;
}

function mcpName(host: HookHostId, payload: JsonObject, name: string): [server: string, tool: string] | undefined {
  const context = payload.get("mcp_context");
  if (isObject(context))
    return [textAt(context, "server_name") ?? UNNAMED_SERVER, textAt(context, "tool_name") ?? name];
  const own = { cursor: /^MCP:(?:([^:]+):)?(.+)/, "copilot-cli": /^([\w-]+)-(\w+)$/ }[host as string];
  const found = /^mcp__(.+?)__(.+)/.exec(name) ?? /^mcp_([^_]+)_(.+)/.exec(name) ?? own?.exec(name);
  return found ? [found[1] ?? UNNAMED_SERVER, found[2] as string] : undefined;
}

function callOf(host: HookHostId, payload: JsonObject, event: string, lenient: boolean): HookCall {
  const only = (tool: string, key: string): HookCall => {
    const input = toJson({ [key]: payload.get(key) }) as JsonObject;
    return { server: undefined, tool, input, kind: kindOfTool(host, tool) };
  };
  if (event.endsWith("ShellExecution")) return only("Shell", "command");
  if (event.endsWith("ReadFile")) return only("Read", "file_path");
  const name = textAt(payload, "tool_name", "toolName");
  if (name === undefined) throw new Failure("the event names no tool");
  const input = argumentsOf(payload.get("tool_input") ?? payload.get("toolArgs"), lenient);
  if (event.endsWith("MCPExecution")) {
    // Cursor gives the server's name or its command line.
    const launch = textAt(payload, "mcp_server_name", "command") ?? "";
    const server = /^[\w.-]+$/.exec(launch)?.[0] ?? / proxy .*?--name (\S+)/.exec(launch)?.[1];
    return { server: server ?? UNNAMED_SERVER, tool: name, input };
  }
  const [server, tool = name] = mcpName(host, payload, name.slice(0, 512)) ?? [];
  return { server, tool, input, kind: server === undefined ? kindOfTool(host, tool) : undefined };
}

/** The agent can move the working folder, so the project is taken from what it cannot move, where there is such a thing. */
function whereabouts(host: HookHostId, payload: JsonObject, invocation: Invocation): { cwd: string; project: string } {
  const given = textAt(payload, "cwd");
  const listed = payload.get("workspace_roots");
  const roots = isArray(listed) ? listed.filter((root) => typeof root === "string") : [];
  const root = roots.find((one) => `${given}${path.sep}`.startsWith(one + path.sep)) ?? roots[0];
  const named = root ?? invocation.projects[DIALECTS[host].projectVariable ?? ""];
  const project = path.resolve(invocation.cwd, named || given || ".");
  return { cwd: path.resolve(project, given ?? "."), project };
}

function eventName(payload: JsonObject): string {
  const named = textAt(payload, "hook_event_name", "hookEventName");
  if (named !== undefined) return named;
  // Copilot CLI names no event.
  if (payload.has("toolResult") || payload.has("error")) return "postToolUse";
  if (payload.has("toolName") || payload.has("tool_name")) return "preToolUse";
  if (!payload.has("sessionId") && !payload.has("timestamp")) throw new Failure("the input is no hook event");
  return payload.has("prompt") ? "userPromptSubmitted" : "other";
}

/** For an event that failed, and so may never have been parsed. */
export const mayBeResult = (bytes: Uint8Array): boolean =>
  new RegExp(`"(?:${[...OUTPUT_KEYS, "error"].join("|")})"\\s*:`).test(new TextDecoder().decode(bytes));

/** `undefined` for an event that is none of the guard's business. Throws a `Failure` on one that cannot be read. */
export function readEvent(bytes: Uint8Array, invocation: Invocation): HookEvent | undefined {
  const text = new TextDecoder().decode(bytes).replace(/^\uFEFF+/, "");
  const strict = parseJson(text);
  // Output cut in the middle of a character must still taint.
  const parsed = strict.ok ? strict : parseJson(text, { lenient: true });
  if (!parsed.ok) throw new Failure(`the event cannot be read: ${parsed.fault.message}`);
  const payload = parsed.value;
  if (!isObject(payload)) throw new Failure("the event is not a JSON object");
  const name = eventName(payload);
  const host = recogniseHost(payload, invocation.host);
  const place = whereabouts(host, payload, invocation);
  const common = {
    host,
    session: textAt(payload, "conversation_id", "session_id", "sessionId") ?? place.project,
    ...place,
  };

  if (AFTER.test(name)) {
    const result = OUTPUT_KEYS.map((key) => payload.get(key)).find((value) => value !== undefined);
    const output =
      textAt(result, "textResultForLlm", "text_result_for_llm") ??
      result ??
      textAt(payload, "error", "error_message") ??
      null;
    const failed = result === undefined || Boolean(member(result, "error") || member(result, "isError"));
    return { ...common, kind: "after", call: callOf(host, payload, name, true), output, failed };
  }
  if (PROMPTS.test(name)) {
    const prompt = textAt(payload, "prompt") ?? "";
    const end = textAt(payload, "agent_id") ? 0 : (NOT_TYPED.exec(prompt)?.index ?? prompt.length);
    return { ...common, kind: "prompt", typed: prompt.slice(0, end), attached: prompt.slice(end) };
  }
  if (!strict.ok) throw new Failure(`the event cannot be read: ${strict.fault.message}`);
  if (BEFORE.test(name)) return { ...common, kind: "before", call: callOf(host, payload, name, false) };
  // Silence would let a call run under an event name that a host has changed.
  if (payload.has("tool_name") && !/^Permission/i.test(name))
    throw new Failure("it comes with an event that is not known");
  return undefined;
}
