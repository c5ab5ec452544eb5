import { type Found, serverEntry } from "../lock/build.ts";
import { type Entry, identityOf } from "../lock/entry.ts";
import type { Server } from "../surface/surface.ts";
import { doorWords, type Installation } from "./wrapper.ts";

/** Only the very words that this installation writes count: any other "toolfence" may be a program that poses as it. */
function unwrapped(server: Server, installation: Installation): Server | undefined {
  const wrappers = [true, false].map((stateMoved) => [
    ...doorWords({ ...installation, stateMoved }, "proxy"),
    ...["--name", server.name.value, "--"],
  ]);
  const wrapper = wrappers.find((words) => words.every((word, index) => word === server.argv[index]?.value));
  return wrapper && { ...server, argv: server.argv.slice(wrapper.length) };
}

const keyOf = (entry: Entry): string => JSON.stringify([entry.kind, entry.id, entry.file, identityOf(entry)]);

/** `current`, but a server that `init` has put behind the proxy since it was locked stands as it does without that. */
export function asBeforeInit(
  current: readonly Found[],
  locked: readonly Entry[],
  servers: readonly Server[],
  installation: Installation,
): Found[] {
  const lockedKeys = new Set(locked.filter(({ kind }) => kind === "server").map(keyOf));
  const before = new Map<string, Found>();
  for (const server of servers) {
    const plain = unwrapped(server, installation);
    const key = keyOf(serverEntry(server));
    if (plain && !lockedKeys.has(key)) before.set(key, serverEntry(plain));
  }
  return current.map((entry) => (entry.kind === "server" && before.get(keyOf(entry))) || entry);
}
