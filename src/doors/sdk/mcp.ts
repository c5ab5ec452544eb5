import { realPath } from "../../guard/paths/resolve.ts";
import { newId } from "../../ledger/ids.ts";
import { COVERAGE } from "../../lineage/session.ts";
import { type Id, keyOf, readMessage } from "../../mcp/message.ts";
import { canonical, type Json } from "../../text/json.ts";
import { Relay } from "../proxy/relay.ts";
import type { CallerOptions, Guard } from "./api.ts";
import { guardInternals, internalsOf } from "./internals.ts";
import { claimsOf, warnOfMisspelt } from "./options.ts";

/** What the transports of both major versions of the official SDK have in common. */
export interface Transport {
  start(): Promise<void>;
  send(message: never, options?: never): Promise<void>;
  close(): Promise<void>;
}

export interface TransportOptions extends CallerOptions {
  /** The `<server>` of configs, policies and the log. */
  readonly server: string;
  /** Tools are pinned for each release. Within one, a tool that changes or appears is withheld until it is accepted. */
  readonly release: string;
  /** Connections with one id share limits and answers. By default each has its own. */
  readonly session?: string;
}

interface PlainMessage {
  readonly id?: string | number;
  readonly method?: string;
  readonly params?: { readonly requestId?: string | number };
}

interface Handlers {
  onmessage?: (message: PlainMessage, extra?: unknown) => void;
  onclose?: () => void;
}

interface SdkTransport extends Handlers {
  onerror?: (error: unknown) => void;
  send(message: PlainMessage, options?: { relatedRequestId?: string | number | undefined }): Promise<void>;
}

const plain = (message: Json): PlainMessage => JSON.parse(canonical(message)) as PlainMessage;

/** Puts the guard between a server and its transport. Give the server the transport that this returns. */
export async function guardTransport<T extends Transport>(
  guard: Guard,
  transport: T,
  options: TransportOptions,
): Promise<T> {
  const { core, log } = internalsOf(guardInternals, guard);
  warnOfMisspelt("transport", options, log);
  const claims = claimsOf(options);
  const command = [options.server, options.release];
  const server = { name: options.server, named: false, folder: realPath(process.cwd()), command, launch: { argv: [] } };
  const registry = core.registry(server, claims.tenant);
  const id = options.session ?? newId();
  const session = await core.session({ ...claims, door: "sdk", id, coverage: COVERAGE.proxy });
  const inner = transport as unknown as SdkTransport;
  /** What the transport knew of each open request, such as its credentials, for the server's handlers. */
  const extras = new Map<PlainMessage["id"], unknown>();
  /** The request to which each of the server's own messages belongs: HTTP sends it on that request's stream. */
  const related: { readonly method: string; readonly id: string | number | undefined }[] = [];
  let latestExtra: unknown;

  function toClient(json: Json, relatedTo?: Id): void {
    const message = plain(json);
    if (message.method === undefined) extras.delete(message.id);
    const waiting = relatedTo === undefined ? related.findIndex(({ method }) => method === message.method) : -1;
    const relatedRequestId = waiting >= 0 ? related.splice(waiting, 1)[0]?.id : relatedTo && keyOf(relatedTo);
    inner.send(message, { relatedRequestId }).catch((error: unknown) => inner.onerror?.(error));
  }

  function toServer(json: Json): void {
    const message = plain(json);
    serverSide.onmessage?.(message, extras.get(message.id) ?? latestExtra);
  }

  const relay = new Relay({ session, registry, toClient, toServer, log });
  const serverSide: Handlers & Pick<SdkTransport, "send"> = {
    onmessage: inner.onmessage,
    onclose: inner.onclose,
    async send(message, sendOptions): Promise<void> {
      if (message.method !== undefined) related.push({ method: message.method, id: sendOptions?.relatedRequestId });
      relay.fromServer(readMessage(JSON.stringify(message), "server"));
    },
  };
  inner.onmessage = (message, extra): void => {
    latestExtra = extra;
    if (message.method === "notifications/cancelled") extras.delete(message.params?.requestId);
    else if (message.method !== undefined && message.id !== undefined && !extras.has(message.id))
      extras.set(message.id, extra);
    relay.fromClient(readMessage(JSON.stringify(message), "client"));
  };
  inner.onclose = (): void => {
    relay.end("the connection was closed").catch((error: unknown) => inner.onerror?.(error));
    serverSide.onclose?.();
  };

  // All else, such as a session id or an HTTP handler, is the transport's own.
  return new Proxy(transport, {
    get(target, key): unknown {
      if (Object.hasOwn(serverSide, key)) return Reflect.get(serverSide, key);
      const value: unknown = Reflect.get(target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
    set: (target, key, value) => Reflect.set(Object.hasOwn(serverSide, key) ? serverSide : target, key, value),
  });
}
