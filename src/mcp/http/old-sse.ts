import { Failure } from "../../text/failure.ts";
import { type Incoming, readMessage } from "../message.ts";
import { mediaTypeOf, readEvents, STREAM_TYPE } from "./body.ts";
import type { HttpEndpoint } from "./endpoint.ts";

export interface OldStream {
  /** Where messages are posted. Every answer comes on the stream. */
  readonly inbox: URL;
  readonly ended: Promise<void>;
}

/** Opens the two-endpoint transport of 2024-11-05. `undefined` if the server does not speak it. */
export async function openOldStream(
  endpoint: HttpEndpoint,
  receive: (incoming: Incoming) => void,
): Promise<OldStream | undefined> {
  const stream = await endpoint.send({ method: "GET", headers: { accept: STREAM_TYPE }, repeatable: true });
  if (stream.statusCode !== 200 || mediaTypeOf(stream) !== STREAM_TYPE) return void stream.destroy();
  return new Promise((resolve, reject) => {
    const ended: Promise<void> = readEvents(stream, {
      onEvent: ({ event = "message", data }) => {
        if (event === "endpoint") resolve({ inbox: new URL(data, endpoint.url), ended });
        else if (event === "message") receive(readMessage(data, "server"));
      },
    })
      .catch(() => {})
      .then(() => reject(new Failure("its event stream named no address for messages")));
  });
}
