import type { IncomingMessage } from "node:http";
import { Failure } from "../../text/failure.ts";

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
