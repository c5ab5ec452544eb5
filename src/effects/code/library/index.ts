import { constantOf, named, sourcesOf, type Value } from "../value.ts";
import { type CallHandler, givenTo, type LibraryCall } from "./call.ts";
import { DATA } from "./data.ts";
import { DATABASES } from "./databases.ts";
import { ENCODINGS } from "./encodings.ts";
import { ENVIRONMENT_CALLS } from "./environment.ts";
import { FILES } from "./files.ts";
import { HTTP, SOCKETS } from "./network.ts";
import { PROCESSES } from "./processes.ts";

/** The first handler that takes a call decides, so the general methods of strings and lists come last. */
export const TABLES = {
  databases: DATABASES,
  machine: ENVIRONMENT_CALLS,
  processes: PROCESSES,
  files: FILES,
  encodings: ENCODINGS,
  http: HTTP,
  sockets: SOCKETS,
  data: DATA,
};
const LIBRARY = Object.values(TABLES).flat();

/** These, and most classes, take a key in order to sign in with it. What their clients return does not hold it. */
const SIGNS_IN = /client|connect|create|init|auth|login|config|session/i;
const HOLDS_DATA = /^(?:URLSearchParams|FormData|Blob|MIME\w+|(?:Bytes|String)IO|\w*(?:Error|Exception))$/;
const LEAVES_REPLY_UNREAD = /^(?:raise_for_status|getcode|close|then|catch|finally|on|write|end|resume|destroy)$/;
const LONGEST_NAME = 100;
const MOST_NAMES = 10_000;

const handlersByName = new Map<string, readonly CallHandler[]>();

function handlersFor(name: string): readonly CallHandler[] {
  if (handlersByName.size > MOST_NAMES) handlersByName.clear();
  const handlers =
    handlersByName.get(name) ?? LIBRARY.filter(({ pattern }) => pattern.test(name)).map(({ handler }) => handler);
  handlersByName.set(name, handlers);
  return handlers;
}

/** Records what a call does, and gives its result. The result of an unknown function may hold all that it was given. */
export function callLibrary(call: LibraryCall): Value {
  const isUnread = LEAVES_REPLY_UNREAD.test(call.method) && constantOf(call.args[0]) !== "data";
  if (!isUnread) for (const value of [call.receiver, ...call.args]) call.trace.lookInto(value);
  for (const handler of handlersFor(call.name)) {
    const result = handler(call);
    if (result) return result;
  }
  const makesClient = /^[A-Z]/.test(call.method) ? !HOLDS_DATA.test(call.method) : SIGNS_IN.test(call.method);
  const given = givenTo(call).sources.filter(
    (fact) => !makesClient || fact.kind !== "secret" || fact.source === "environment",
  );
  const result = named(`${call.name}()`, [...sourcesOf(call.receiver), ...given]);
  // What is read from an open file is its content.
  const texts = /^read/.test(call.method) ? call.receiver.texts : result.texts;
  return call.name.startsWith(".") || call.name.length > LONGEST_NAME ? { texts, sources: result.sources } : result;
}
