import { openClient } from "../../mcp/client.ts";
import { RemoteError } from "../../mcp/requester.ts";
import { type Connect, startStdioServer } from "../../mcp/upstream.ts";
import { Failure, messageOf } from "../../text/failure.ts";
import { canonical, isArray, type Json, type JsonObject, member } from "../../text/json.ts";
import { withDefaults } from "../arguments.ts";
import type { ManifestDocument, ProjectDocument } from "../format.ts";
import type { ManifestParameter } from "../parameters.ts";
import {
  type BackendOutcome,
  cutOffBy,
  fillEnvironment,
  type LaunchSettings,
  launchOf,
  type ManifestBackend,
  type Plan,
  tooMuchOutput,
} from "./backend.ts";

function textIn(result: Json): string {
  const content = member(result, "content");
  const texts = (isArray(content) ? content : []).map((block) => member(block, "text"));
  return texts.filter((text) => typeof text === "string").join("\n");
}

/** Calls one tool of a stdio server that `toolclad.toml` names. The server lives for that one call. */
export function mcpBackend(
  { server, tool, field_map }: NonNullable<ManifestDocument["mcp"]>,
  parameters: ReadonlyMap<string, ManifestParameter>,
  servers: ProjectDocument["servers"],
  settings: LaunchSettings,
): ManifestBackend {
  const renamed = new Map(Object.entries(field_map));
  const upstreamArguments = (args: JsonObject): JsonObject =>
    new Map(Array.from(withDefaults({ parameters }, args), ([name, value]) => [renamed.get(name) ?? name, value]));
  return {
    plan: (args): Plan => ({
      command: `mcp ${server}/${tool}`,
      details: { server, tool, arguments: upstreamArguments(args) },
    }),
    async run(call): Promise<BackendOutcome> {
      const entry = Object.hasOwn(servers, server) ? servers[server] : undefined;
      if (!entry)
        throw new Failure(`say how to start the server: add [servers.${server}] with a command to toolclad.toml`);
      const launch = await launchOf([entry.command, ...entry.args], fillEnvironment(entry.env, call), settings);
      const connect: Connect = (events) => startStdioServer(launch, events);
      const client = await openClient(connect, () => {}, call.signal);
      try {
        const result = await client.callTool(tool, upstreamArguments(call.args));
        const output = Buffer.from(textIn(result));
        const structured = member(result, "structuredContent");
        if (output.length > call.maxBytes || (structured && canonical(structured).length > call.maxBytes)) {
          return { output: output.subarray(0, call.maxBytes), error: tooMuchOutput(call.maxBytes) };
        }
        const failed = member(result, "isError") === true;
        return { output, structured, error: failed ? "the server's tool reported an error" : undefined };
      } catch (error) {
        if (error instanceof RemoteError) throw error;
        return cutOffBy(messageOf(error));
      } finally {
        await client.close();
      }
    },
  };
}
