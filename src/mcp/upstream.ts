import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { describeExit, type Launch, startProcess } from "../process/start.ts";
import type { JsonObject } from "../text/json.ts";
import type { Id, Incoming } from "./message.ts";
import { LineReader, messageWriter, readMessages } from "./stdio.ts";

/** A connection to a server, whatever carries it. */
export interface Upstream {
  send(message: JsonObject): void;
  /** Settles when the server has gone, with the rest of a sentence that says how. */
  readonly ended: Promise<string>;
  close(): Promise<void>;
}

export interface UpstreamEvents {
  /** `relatedTo` is the request on whose stream it came, where the transport has such streams. */
  readonly receive: (incoming: Incoming, relatedTo?: Id) => void;
  /** A line of the server's that is not protocol. It is untrusted text. */
  readonly log: (line: string) => void;
}

export type Connect = (events: UpstreamEvents) => Promise<Upstream>;

const LOG_LINE_BYTES = 64 * 1024;
const SLACK_BYTES = 16 * 1024 * 1024;
const UNREAD_BYTES = 128 * 1024 * 1024;
const PEEK_MS = 1000;
const LEAVE_MS = 1500;
const LAST_WORDS_MS = 200;

/** Starts a stdio server. `source` is paused while the server lags in reading; pause `output` to slow the server. */
export async function startStdioServer(
  launch: Launch,
  { receive, log }: UpstreamEvents,
  source?: Readable,
): Promise<Upstream & { readonly output: Readable }> {
  const child = await startProcess(launch);
  const errors = new LineReader(LOG_LINE_BYTES, log);
  child.stderr.on("data", (chunk: Buffer) => errors.push(chunk)).once("end", () => errors.flush());
  const read = readMessages(child.stdout, "server", (incoming, line) => {
    if (incoming.kind === "unreadable" && incoming.id === undefined) log(line);
    else receive(incoming);
  });
  const ended = Promise.race([child.exited, read]).then(async () => {
    // Ending the tree also closes pipes that a descendant holds open; what was written to them is still read.
    await child.stop(LAST_WORDS_MS);
    child.stdout.resume();
    await Promise.race([
      Promise.allSettled([read, finished(child.stderr)]),
      sleep(LEAVE_MS, undefined, { ref: false }),
    ]);
    return describeExit(await child.exited);
  });
  const write = messageWriter(child.stdin, source, SLACK_BYTES);
  // A client that has died has left only a pipe's worth unread, so reading on a little at a time reaches its end.
  const peeking = source && setInterval(() => source.resume(), PEEK_MS).unref();
  void ended.then(() => clearInterval(peeking));
  const send = (message: JsonObject): void => {
    // A server that has stopped reading would fill the memory.
    if (child.stdin.writableLength > UNREAD_BYTES) void child.stop();
    else write(message);
  };
  return { send, output: child.stdout, ended, close: () => child.stop(LEAVE_MS) };
}
