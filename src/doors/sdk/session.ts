import type { GuardCore } from "../../guard/guard.ts";
import { newId } from "../../ledger/ids.ts";
import { COVERAGE } from "../../lineage/session.ts";
import { Failure } from "../../text/failure.ts";
import type { GuardedTool, Session, SessionOptions, Tool } from "./api.ts";
import { applySchema } from "./arguments.ts";
import { ToolGate } from "./gate.ts";
import { type SessionParts, sessionParts } from "./internals.ts";
import { claimsOf, taskLimitsOf, warnOfMisspelt } from "./options.ts";
import type { ArgumentsOf, InputSchema } from "./schema.ts";
import type { ToolsetCache } from "./toolset-cache.ts";

function sessionOn(id: string, parts: SessionParts): Session {
  const { session } = parts;
  const publicSession: Session = {
    id,
    wrap<Schema extends InputSchema, Output>(tool: Tool<Schema, Output>): GuardedTool<Output> {
      const { name, input, run } = tool;
      if (!input || typeof run !== "function")
        throw new Failure(`the tool ${name} needs an input schema and a run function`);
      warnOfMisspelt("tool", tool, parts.log);
      const gate = new ToolGate(session, parts.toolsets.of(tool), name);
      return async (given, options) => {
        const text = await applySchema(input, given);
        if (!text.ok) return gate.reject(given, text.refusal);
        return gate.pass(text.value, (args) => run(args as ArgumentsOf<Schema>), {
          ...options,
          approve: parts.approve,
        });
      };
    },
    wrapManifest: async (tool) => (await import("./manifest.ts")).wrapManifest(parts, tool),
    addPrompt: (prompt) => session.notePrompt(prompt),
    addUntrusted: async (source, text) => (await session.admit(source, text)) as string,
    delegate: (agent, intent) => sessionOn(id, { ...parts, session: session.delegate(agent, taskLimitsOf(intent)) }),
  };
  sessionParts.set(publicSession, parts);
  return publicSession;
}

export async function openSession(
  guard: GuardCore,
  toolsets: ToolsetCache,
  log: SessionParts["log"],
  options: SessionOptions,
): Promise<Session> {
  if (!options) throw new Failure("a session needs a subject and a prompt");
  warnOfMisspelt("session", options, log);
  const { id = newId(), prompt, approve } = options;
  if (typeof prompt !== "string")
    throw new Failure("a session needs a prompt: what the user typed, which may be empty");
  const session = await guard.session({ ...claimsOf(options), door: "sdk", id, coverage: COVERAGE.sdk });
  await session.notePrompt(prompt);
  const observes = guard.config.mode === "observe";
  return sessionOn(id, {
    session,
    toolsets,
    approve,
    log,
    observes,
    resumable: options.id !== undefined,
    seenCalls: new Set(),
  });
}
