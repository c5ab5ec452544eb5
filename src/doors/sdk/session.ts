import type { GuardCore } from "../../guard/guard.ts";
import { DEFAULT_SERVER } from "../../guard/tools/config-warnings.ts";
import { DESTINATION_KINDS } from "../../kernel/operation.ts";
import { isName } from "../../kernel/seal.ts";
import { newId } from "../../ledger/ids.ts";
import { COVERAGE } from "../../lineage/session.ts";
import { Failure } from "../../text/failure.ts";
import type { Session, SessionOptions, Tool, WrappedTool } from "./api.ts";
import { applySchema } from "./arguments.ts";
import { resource } from "./define-tool.ts";
import { ToolGate } from "./gate.ts";
import { type SessionInternals, sessionInternals } from "./internals.ts";
import { claimsOf, taskLimitsOf, warnOfMisspelt } from "./options.ts";
import type { ArgumentsOf, InputSchema } from "./schema.ts";
import type { ToolsetCache } from "./toolset-cache.ts";

const VOUCHABLE = DESTINATION_KINDS.filter((kind) => kind !== "path");

function wrap<Schema extends InputSchema, Output>(
  internals: SessionInternals,
  tool: Tool<Schema, Output>,
): WrappedTool<Output> {
  const { name, input } = tool;
  if (!input || typeof tool.run !== "function")
    throw new Failure(`the tool ${name} needs an input schema and a run function`);
  warnOfMisspelt("tool", tool, internals.log);
  const gate = new ToolGate(internals, internals.toolsets.of(tool), name, tool.facts?.bind(tool));
  return gate.wrap(
    (given) => applySchema(input, given),
    (args) => tool.run(args as ArgumentsOf<Schema>),
  );
}

function sessionOn(internals: SessionInternals): Session {
  const { id, session } = internals;
  const publicSession: Session = {
    id,
    wrap: (tool) => wrap(internals, tool),
    wrapManifest: async (tool) => (await import("./manifest.ts")).wrapManifest(internals, tool),
    addPrompt: (prompt) => session.notePrompt(prompt),
    async vouch(kind, value, server = DEFAULT_SERVER): Promise<void> {
      if (!VOUCHABLE.includes(kind) || !isName(value))
        throw new Failure(`vouch takes one of ${VOUCHABLE.join(", ")}, and a value; for a path, set scope.paths`);
      await session.vouch(resource(kind, value), server);
    },
    addUntrusted: async (source, text) => (await session.admit(source, text)) as string,
    delegate(agent, intent): Session {
      const task = taskLimitsOf(intent);
      const openLocal: SessionInternals["openLocal"] = async (local) =>
        (await internals.openLocal(local)).delegate(agent, task);
      return sessionOn({ ...internals, session: session.delegate(agent, task), openLocal });
    },
  };
  sessionInternals.set(publicSession, internals);
  return publicSession;
}

export async function openSession(
  core: GuardCore,
  toolsets: ToolsetCache,
  log: SessionInternals["log"],
  options: SessionOptions,
): Promise<Session> {
  if (!options) throw new Failure("a session needs a subject and a prompt");
  warnOfMisspelt("session", options, log);
  const { id = newId(), prompt, approve } = options;
  if (typeof prompt !== "string")
    throw new Failure("a session needs a prompt: what the user typed, which may be empty");
  const given = { ...claimsOf(options), door: "sdk", id, coverage: COVERAGE.sdk };
  const session = await core.session(given);
  await session.notePrompt(prompt);
  return sessionOn({
    id,
    core,
    session,
    openLocal: (local) => core.session({ ...given, local }),
    toolsets,
    approve,
    log,
    resumable: options.id !== undefined,
    seenCalls: new Set(),
    guardedInProcess: new Set(),
  });
}
