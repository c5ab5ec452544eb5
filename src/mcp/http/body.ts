import type { IncomingMessage } from "node:http";
import { createParser, type ParserCallbacks } from "eventsource-parser";
import { Failure } from "../../text/failure.ts";
import { JSON_LIMITS } from "../../text/parse-json.ts";

export const JSON_TYPE = "application/json";
export const STREAM_TYPE = "text/event-stream";

export const mediaTypeOf = ({ headers }: IncomingMessage): string =>
  (headers["content-type"]?.split(";")[0] ?? "").trim().toLowerCase();

const decoder = new TextDecoder();

/** The whole body, or `undefined` as soon as it passes `limit` bytes. Rejects if it is cut off. */
export function readBody(message: IncomingMessage, limit: number): Promise<string | undefined> {
  if (Number(message.headers["content-length"]) > limit) return Promise.resolve(undefined);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    message.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length > limit) resolve(undefined);
      else chunks.push(chunk);
    });
    message.once("end", () => resolve(decoder.decode(Buffer.concat(chunks)))).on("error", reject);
    if (message.destroyed) reject(new Failure("the connection broke"));
  });
}

/** Reads server-sent events until the stream ends. Rejects if it breaks, or with a `Failure` if an event is too long. */
export async function readEvents(stream: IncomingMessage, callbacks: ParserCallbacks): Promise<void> {
  const limit = JSON_LIMITS.characters;
  const parser = createParser({
    ...callbacks,
    maxBufferSize: limit,
    onError: ({ type }) => {
      if (type === "max-buffer-size-exceeded") throw new Failure(`it is longer than ${limit} characters`);
    },
  });
  for await (const chunk of stream.setEncoding("utf8")) parser.feed(chunk as string);
}
