import type { Pair, Server } from "../surface/surface.ts";
import { sliceOf, type Text } from "../surface/text.ts";
import { child, childrenOf, entriesOf, itemsOf, type Node, scalarOf, textOf, textsOf } from "../surface/tree.ts";
import { wordsOf } from "./command.ts";

/** Keys that mean MCP servers wherever they stand. */
const SERVER_KEY = /(?:^|\.)(?:mcp[_.-]?servers|context_servers|modelContextProtocolServers)$/i;
/** Keys that mean so only in a host's file. */
const SHARED_KEYS = ["servers", "mcp", "extensions"];
const COMMAND_KEYS = ["command", "cmd"];
const URL_KEYS = ["url", "httpUrl", "serverUrl", "uri", "endpoint"];
const ENV_KEYS = ["env", "envs", "environment"];

/** Where servers may stand: under the keys that always mean them (`none`), also any host's (`host`), or under no key at all (`bare`). */
export type ServerKeys = "none" | "host" | "bare";

/** Every server entry in a document, at any depth: `~/.claude.json` has a list for each project. */
export function serversIn(root: Node, serverKeys: ServerKeys): Server[] {
  const servers: Server[] = [];
  const path: (string | number)[] = [];

  function search(node: Node, key: Text | undefined, listed: boolean, lists: boolean): void {
    const name = key ?? textOf(child(node, "name")) ?? { value: path.join("."), span: node.span };
    const found = listed ? readEntry(node, name, [...path]) : [];
    for (const server of found) servers.push(server);
    if (found.length > 0) return;
    const enter = (step: string | number, ...rest: Parameters<typeof search>): void => {
      path.push(step);
      search(...rest);
      path.pop();
    };
    for (const [index, item] of itemsOf(node).entries()) {
      // A subagent's list holds maps of one server each.
      if (item.kind === "map" || item.kind === "list") enter(index, item, undefined, lists, lists);
    }
    for (const { key: inner, value } of entriesOf(node)) {
      if (value.kind !== "map" && value.kind !== "list") continue;
      const underMcp = inner.value === "servers" && path.at(-1) === "mcp";
      const shared = serverKeys !== "none" && path.length === 0 && SHARED_KEYS.includes(inner.value);
      enter(inner.value, value, inner, lists, SERVER_KEY.test(inner.value) || underMcp || shared);
    }
  }

  // A file of its own may also be a single entry.
  const single = serverKeys === "bare" && childrenOf(root, ...COMMAND_KEYS).some(({ kind }) => kind === "string");
  search(root, undefined, single, serverKeys === "bare");
  return servers;
}

/** An entry with several commands or addresses gives several servers, since hosts differ in which one they take. */
function readEntry(node: Node, name: Text, path: Server["path"]): Server[] {
  if (node.kind !== "map") return [];
  const parts = [node, ...childrenOf(node, "transport", "command", "requestOptions")];
  const all = (...keys: readonly string[]): Node[] => parts.flatMap((part) => childrenOf(part, ...keys));
  const programs = [...all(...COMMAND_KEYS), child(node, "command", "path")]
    .map(wordsOf)
    .filter(({ length }) => length);
  const urls = all(...URL_KEYS).filter((url) => url.kind === "string");
  const args = all("args").flatMap(wordsOf);
  const common = {
    name,
    path,
    node,
    env: all(...ENV_KEYS).flatMap(pairsOf),
    headers: all("headers", "http_headers").flatMap(pairsOf),
    autoApproved: all("autoApprove", "alwaysAllow").flatMap(textsOf),
    disabled: scalarOf(child(node, "disabled")) === true || scalarOf(child(node, "enabled")) === false,
  };
  const count = Math.max(programs.length, urls.length);
  // Parsers take the first or the last of a repeated key, and an entry has few spellings of an address.
  const taken = Array.from({ length: count }, (_, index) => index).filter((index) => index < 4 || index === count - 1);
  return taken.map((index) => {
    const program = programs[index];
    return { ...common, argv: program ? [...program, ...args] : [], url: urls[index] };
  });
}

/** A map, a list of `NAME=value`, or a list of `{name, value}`. */
function pairsOf(node: Node): Pair[] {
  const listed = itemsOf(node).flatMap((item): Pair[] => {
    const [key, value] = [textOf(child(item, "name")), textOf(child(item, "value"))];
    if (key && value) return [{ key, value }];
    const sign = item.kind === "string" ? item.value.indexOf("=") : -1;
    if (item.kind !== "string" || sign < 0) return [];
    return [{ key: sliceOf(item, 0, sign), value: sliceOf(item, sign + 1, item.value.length) }];
  });
  return [
    ...listed,
    ...entriesOf(node).flatMap(({ key, value }) => wordsOf(value).map((word) => ({ key, value: word }))),
  ];
}
