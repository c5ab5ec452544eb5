import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../text/failure.ts";
import { mediaTypeOf, readEvents, STREAM_TYPE } from "./body.ts";

export interface StreamOptions {
  /** Asks for the stream again, with these headers added. */
  readonly reopen: (headers: Record<string, string>) => Promise<IncomingMessage>;
  /** Whether to go on after a break. `resumable` says that the server has numbered its events. */
  readonly wanted: (resumable: boolean) => boolean;
  readonly onData: (data: string) => void;
  readonly signal: AbortSignal;
}

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
const MAX_FAILURES = 8;

export const isStream = (response: IncomingMessage): boolean =>
  response.statusCode === 200 && mediaTypeOf(response) === STREAM_TYPE;

/** Reads an event stream, and takes it up again where it broke off. No request is ever sent twice for that. */
export async function follow(first: IncomingMessage, { reopen, wanted, onData, signal }: StreamOptions): Promise<void> {
  let [lastId, pause] = ["", FIRST_PAUSE_MS];
  let stream: IncomingMessage | undefined = first;
  for (let failures = 0; failures < MAX_FAILURES; failures = stream ? 0 : failures + 1) {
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
    await sleep(Math.min(pause * 2 ** failures, LONGEST_PAUSE_MS), undefined, { signal });
    stream = await reopen(lastId ? { "last-event-id": lastId } : {}).catch(() => undefined);
  }
}
