import { Failure } from "../text/failure.ts";
import { type Json, type JsonLike, type JsonObject, member, toJson } from "../text/json.ts";
import { VERSION } from "../text/version.ts";
import { LEGACY_VERSION, META, MODERN_VERSION, type ReportedIdentity, reportedIdentity } from "./era.ts";
import { listTools } from "./list-tools.ts";
import { envelope, errorResponse, type Message, messagesIn, RPC } from "./message.ts";
import { RemoteError, Requester } from "./requester.ts";
import type { Connect, Upstream } from "./upstream.ts";

/** A lossless client of either era, for when Toolfence itself is the caller. */
export interface Client {
  readonly identity: ReportedIdentity | undefined;
  readonly instructions: string | undefined;
  listTools(): Promise<readonly Json[]>;
  callTool(name: string, args: JsonObject): Promise<Json>;
  close(): Promise<void>;
}

const SELF = { name: "toolfence", version: VERSION };

type Request = (method: string, params: JsonLike) => Promise<Json>;

async function greet(request: Request, upstream: Upstream): Promise<{ greeting: Json; meta?: JsonObject }> {
  try {
    const greeting = await request("initialize", {
      protocolVersion: LEGACY_VERSION,
      capabilities: {},
      clientInfo: SELF,
    });
    upstream.send(envelope({ method: "notifications/initialized" }));
    return { greeting };
  } catch (error) {
    if (!(error instanceof RemoteError)) throw error;
    const meta = toJson({ [META.version]: MODERN_VERSION, [META.capabilities]: {}, [META.client]: SELF }) as JsonObject;
    return { greeting: await request("server/discover", { _meta: meta }), meta };
  }
}

/** Every request fails once `signal` aborts. Without one, each has a minute. */
export async function openClient(connect: Connect, log: (line: string) => void, signal?: AbortSignal): Promise<Client> {
  let upstream: Upstream | undefined;
  const requester = new Requester((message) => upstream?.send(message));
  const request: Request = (method, params) => requester.request(method, params, { signal });
  const handle = (message: Message): void => {
    if (message.kind === "notification" || message.id === undefined) return;
    const { id } = message;
    if (message.kind === "request") {
      upstream?.send(
        message.method === "ping"
          ? envelope({ id, result: {} })
          : errorResponse(id, RPC.unknownMethod, "Method not found"),
      );
    } else if (!requester.owns(id)) return;
    else if (message.kind !== "response")
      requester.fail(id, new Failure(`the server's answer cannot be read: ${message.reason}`));
    // Taken for the server's answer, a failed sign-in would be tried again in the other era.
    else if (message.unauthorized) requester.fail(id, message.unauthorized);
    else requester.settle(id, message);
  };
  upstream = await connect({
    log,
    receive: (incoming) => messagesIn(incoming).forEach(handle),
  });
  const { close, ended } = upstream;
  void ended.then((how) => requester.close(new Failure(`the server ${how}`)));
  try {
    const { greeting, meta } = await greet(request, upstream);
    const instructions = member(greeting, "instructions");
    return {
      identity: reportedIdentity(greeting),
      instructions: typeof instructions === "string" ? instructions : undefined,
      listTools: async () => (await listTools(request, meta)).tools,
      callTool: (name, args) => request("tools/call", { name, arguments: args, _meta: meta }),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
