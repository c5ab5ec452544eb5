import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createParser, type ParserCallbacks } from "eventsource-parser";
import { Failure } from "../../text/failure.ts";
import { JSON_LIMITS } from "../../text/parse-json.ts";
import { type Incoming, readMessage } from "../message.ts";
import { mediaTypeOf, STREAM_TYPE } from "./body.ts";
import type { HttpEndpoint } from "./endpoint.ts";

/** Reads server-sent events until the stream ends. Rejects if it breaks, or with a `Failure` if an event is too long. */
async function readEvents(stream: IncomingMessage, callbacks: ParserCallbacks): Promise<void> {
  const limit = JSON_LIMITS.characters;
  const parser = createParser({
    ...callbacks,
    maxBufferSize: limit,
    onError: ({ type }) => {
      if (type === "max-buffer-size-exceeded") throw new Failure(`it is longer than ${limit} characters`);
    },
  });
  // Unlike `setEncoding`, this drops a byte-order mark, which would hide the first field.
  const decoder = new TextDecoder();
  for await (const chunk of stream) parser.feed(decoder.decode(chunk as Buffer, { stream: true }));
}

interface StreamOptions {
  /** Asks for the stream again, with these headers added. */
  readonly reopen: (headers: Record<string, string>) => Promise<IncomingMessage>;
  /** Whether to go on after a break. `resumable` says that the server has numbered its events. */
  readonly wanted: (resumable: boolean) => boolean;
  /** How many attempts to reopen it may fail in a row. Four take 15 seconds, and eight two minutes. */
  readonly attempts: number;
  readonly onData: (data: string) => void;
  readonly signal: AbortSignal;
}

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;

export const isStream = (response: IncomingMessage): boolean =>
  response.statusCode === 200 && mediaTypeOf(response) === STREAM_TYPE;

/** Reads an event stream, and takes it up again where it broke off. No request is ever sent twice for that. */
export async function follow(first: IncomingMessage, options: StreamOptions): Promise<void> {
  const { reopen, wanted, attempts, onData, signal } = options;
  let lastId = "";
  let pause = FIRST_PAUSE_MS;
  let stream: IncomingMessage | undefined = first;
  for (let failures = 0; failures < attempts; failures = stream ? 0 : failures + 1) {
    if (stream) {
      if (!isStream(stream)) return void stream.destroy();
      await readEvents(stream, {
        onRetry: (ms) => (pause = Math.max(ms, 50)),
        onEvent: ({ id, event = "message", data }) => {
          lastId = id ?? lastId;
          if (event === "message" && data.trim() !== "") onData(data);
        },
      }).catch((error: unknown) => {
        if (error instanceof Failure) throw error;
      });
    }
    if (signal.aborted || !wanted(lastId !== "")) return;
    const wait = failures === 0 ? pause : FIRST_PAUSE_MS * 2 ** failures;
    await sleep(Math.min(wait, LONGEST_PAUSE_MS), undefined, { signal });
    stream = await reopen(lastId ? { "last-event-id": lastId } : {}).catch(() => undefined);
    // A load balancer answers so while the server behind it restarts.
    if ((stream?.statusCode ?? 0) >= 500) stream = void stream?.destroy();
  }
}

export interface SseConnection {
  /** Where messages are posted. Every answer comes on the stream. */
  readonly postUrl: URL;
  readonly ended: Promise<void>;
}

/** Opens the two-endpoint transport of 2024-11-05. `undefined` if the server does not speak it. */
export async function openSse(
  endpoint: HttpEndpoint,
  receive: (incoming: Incoming) => void,
): Promise<SseConnection | undefined> {
  const stream = await endpoint.send({ method: "GET", headers: { accept: STREAM_TYPE }, repeatable: true });
  if (!isStream(stream)) return void stream.destroy();
  return new Promise((resolve, reject) => {
    const ended: Promise<void> = readEvents(stream, {
      onEvent: ({ event = "message", data }) => {
        if (event === "endpoint") resolve({ postUrl: new URL(data, endpoint.url), ended });
        else if (event === "message") receive(readMessage(data, "server"));
      },
    })
      .catch(() => {})
      .then(() => reject(new Failure("its event stream named no address for messages")));
  });
}
