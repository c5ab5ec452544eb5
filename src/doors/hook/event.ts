import path from "node:path";
import { claudeCode } from "../../knowledge/hosts/claude-code.ts";
import { type EventFields, type HookStage, type ToolKind, textAt } from "../../knowledge/hosts/hook.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import { windowsPath } from "../../knowledge/paths.ts";
import { Failure } from "../../text/failure.ts";
import { isArray, isObject, type Json, type JsonObject, member } from "../../text/json.ts";
import { parseJson } from "../../text/parse-json.ts";
import type { HookInvocation } from "./protocol.ts";
import { kindOfTool, prefixedMcpName } from "./tool-names.ts";

export interface HookCall {
  /** Set for a tool of an MCP server. */
  readonly server: string | undefined;
  readonly tool: string;
  readonly input: JsonObject;
  /** Set for a built-in tool that is known here. */
  readonly kind?: ToolKind | undefined;
}

/** Any host's event, in one shape. Its paths are absolute. */
export type HookEvent = Pick<EventFields, "hostSession" | "callId"> & {
  readonly host: HookedHost;
  readonly session: string;
  readonly cwd: string;
  /** The folders that the user has opened, where the host names them in a way that its model cannot change. */
  readonly roots: readonly string[];
  /** The project's folder, if this event is the session's first. */
  readonly start: string;
} & (
    | { readonly kind: "prompt"; readonly typed: string; readonly attached: string }
    | { readonly kind: "folder"; readonly folder: string }
    | { readonly kind: "before"; readonly call: HookCall }
    | {
        readonly kind: "after";
        readonly call: HookCall;
        readonly output: Json;
        readonly failed: boolean;
        readonly declined: boolean;
        /** Unset for an error that the host reports in the place of a result, which no reply can replace. */
        readonly isResult: boolean;
      }
  );

/** Where a prompt stops being the user's words: hosts put files, notices and other agents' messages into one. */
const NOT_TYPED =
  /<(?:task-notification|teammate-message|cross-session-message|channel\b|system[-_]|subagent_notification|hook_context|(?:file|folder|url)_content)|--- Content from referenced files ---/;

export const hostNamed = (flag: string | undefined): HookedHost | undefined =>
  flag ? HOOKED_HOSTS.find(({ id }) => id.startsWith(flag)) : undefined;

/** The payload outweighs `--host`: several hosts also run the hooks that were installed for Claude Code. */
function hostOf(payload: JsonObject, flag: string | undefined): HookedHost {
  const recognised = HOOKED_HOSTS.find(({ hook }) => hook.dialect.recognises?.(payload));
  const named = hostNamed(flag);
  const mayBeNamed = named?.hook.dialect.resemblesClaudeCode || !payload.has("permission_mode");
  return recognised ?? (named && mayBeNamed ? named : claudeCode);
}

/** Claude Code's fields, and over them those that the host names differently. */
function fieldsOf(payload: JsonObject, host: HookedHost): EventFields {
  const own = Object.entries(host.hook.dialect.read?.(payload) ?? {}).filter(([, value]) => value !== undefined);
  const result = payload.get("tool_response");
  return {
    name: textAt(payload, "hook_event_name"),
    session: textAt(payload, "session_id"),
    callId: textAt(payload, "tool_use_id"),
    cwd: textAt(payload, "cwd"),
    prompt: textAt(payload, "prompt"),
    fromAgent: textAt(payload, "agent_id") !== undefined,
    tool: textAt(payload, "tool_name"),
    input: payload.get("tool_input"),
    output: result ?? payload.get("error"),
    failed: Boolean(member(result, "error") || member(result, "isError")),
    ...Object.fromEntries(own),
  };
}

function stageOf(name: string, host: HookedHost): HookStage | undefined {
  const stages = [host, claudeCode].flatMap(({ hook }) => Object.entries(hook.setup.events));
  return stages.find(([, names]) => names.toLowerCase().split(" ").includes(name.toLowerCase()))?.[0] as
    | HookStage
    | undefined;
}

/** Some hosts send arguments as JSON text, and a patch as itself. */
function argumentsOf(given: Json | undefined, lenient: boolean): JsonObject {
  if (isObject(given)) return given;
  if (typeof given !== "string" || !given.trimStart().startsWith("{")) return new Map(given ? [["input", given]] : []);
  const parsed = parseJson(given, { lenient });
  if (!parsed.ok) throw new Failure(`the tool's arguments cannot be read: ${parsed.fault.message}`);
  return parsed.value as JsonObject;
}

export function callOf(fields: EventFields, host: HookedHost, platform: NodeJS.Platform, lenient: boolean): HookCall {
  if (fields.tool === undefined) throw new Failure("the event names no tool");
  const input = argumentsOf(fields.input, lenient);
  const { server, tool } = (fields.server === undefined && prefixedMcpName(fields.tool)) || {
    ...fields,
    tool: fields.tool,
  };
  return { server, tool, input, kind: server === undefined ? kindOfTool(host, tool, input, platform) : undefined };
}

function foldersOf(
  fields: EventFields,
  { hook: { dialect } }: HookedHost,
  { cwd: hookFolder, variables, platform }: HookInvocation,
): Pick<HookEvent, "cwd" | "roots" | "start"> {
  const resolve = (from: string, written: string): string =>
    platform === "win32" ? path.win32.resolve(from, windowsPath(written, from)) : path.resolve(from, written);
  const listed =
    isArray(fields.roots) && fields.roots.length > 0 ? fields.roots : [variables[dialect.projectVariable ?? ""]];
  const roots = listed.flatMap((root) => (typeof root === "string" && root ? [resolve(hookFolder, root)] : []));
  const cwd = resolve(roots[0] ?? hookFolder, fields.cwd ?? ".");
  return { cwd, roots, start: roots[0] ?? (dialect.startsInProject && fields.tool ? hookFolder : cwd) };
}

/** `undefined` for an event that is none of the guard's business. Throws a `Failure` on one that cannot be read. */
export function readEvent(bytes: Uint8Array, invocation: HookInvocation): HookEvent | undefined {
  const text = new TextDecoder().decode(bytes).replace(/^\uFEFF+/, "");
  const strict = parseJson(text);
  // Output that is cut in the middle of a character must still be read.
  const parsed = strict.ok ? strict : parseJson(text, { lenient: true });
  if (!parsed.ok) throw new Failure(`the event cannot be read: ${parsed.fault.message}`);
  const payload = parsed.value;
  if (!isObject(payload)) throw new Failure("the event is not a JSON object");
  const host = hostOf(payload, invocation.host);
  const fields = fieldsOf(payload, host);
  const { name = fields.tool && "PreToolUse", hostSession, callId, prompt = "" } = fields;
  if (name === undefined) throw new Failure("the input is no hook event");
  const folders = foldersOf(fields, host, invocation);
  const common = { host, session: fields.session ?? folders.start, hostSession, callId, ...folders };

  const kind = stageOf(name, host);
  if (kind === "after") {
    const { output = null, failed = false, declined = false } = fields;
    const call = callOf(fields, host, invocation.platform, true);
    const isResult = !/failure$/i.test(name) && !payload.get("error");
    return { ...common, kind, call, output, failed: failed || !isResult, declined, isResult };
  }
  if (kind === "prompt") {
    const end = fields.fromAgent ? 0 : (NOT_TYPED.exec(prompt)?.index ?? prompt.length);
    return { ...common, kind, typed: prompt.slice(0, end), attached: prompt.slice(end) };
  }
  if (!strict.ok) throw new Failure(`the event cannot be read: ${strict.fault.message}`);
  if (kind === "before") return { ...common, kind, call: callOf(fields, host, invocation.platform, false) };
  if (kind === "folder")
    return { ...common, kind, folder: path.resolve(folders.start, textAt(payload, "directory") ?? ".") };
  // Silence would let a call run under an event name that a host has changed.
  if (fields.tool !== undefined && !/^Permission|Result$/i.test(name))
    throw new Failure("it comes with an event that is not known");
  return undefined;
}
