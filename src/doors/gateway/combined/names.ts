// At the combined endpoint, a tool, prompt or task goes by `<upstream>__<name>`. A resource keeps its URI, since results
// and other resources link to it.

import { isArray, type Json, type JsonObject, member, withReplaced } from "../../../text/json.ts";
import { Recent } from "../../../text/recent.ts";
import type { Route } from "../routes.ts";

/** The server under which the log holds a request to the combined endpoint that is for no upstream. */
export const COMBINED_SERVER = "gateway";
const MAX_LINKS = 10_000;

export const combinedName = ({ server }: Route, name: string): string => `${server.name}__${name}`;

/** The longest name wins, so that the upstream `a` cannot offer a tool as if it were one of `a__b`. */
export function resolveName(routes: readonly Route[], written?: Json): { route: Route; name: string } | undefined {
  if (typeof written !== "string") return undefined;
  const [route] = routes
    .filter((one) => written.startsWith(combinedName(one, "")))
    .sort((a, b) => b.server.name.length - a.server.name.length);
  return route && { route, name: written.slice(combinedName(route, "").length) };
}

/** Two upstreams may give their tasks the same id. */
export function withCombinedTaskId(route: Route, response: JsonObject): JsonObject {
  const path = member(response, "result", "taskId") === undefined ? ["result", "task", "taskId"] : ["result", "taskId"];
  const id = member(response, ...path);
  return typeof id === "string" ? withReplaced(response, path, combinedName(route, id)) : response;
}

/** Which upstreams have said that they hold a resource. */
export class ResourceOwners {
  readonly #listed = new Map<Route, ReadonlySet<Json | undefined>>();
  /** What stands before the first variable of each template. */
  readonly #prefixes = new Map<Route, readonly string[]>();
  readonly #linked = new Recent<Set<Route>>(MAX_LINKS);

  noteListing(route: Route, key: string, items: readonly JsonObject[]): void {
    if (key === "resources") this.#listed.set(route, new Set(items.map((item) => item.get("uri"))));
    if (key !== "resourceTemplates") return;
    const prefixes = items.map((item) => String(item.get("uriTemplate")).split("{")[0] ?? "");
    this.#prefixes.set(route, prefixes.filter(Boolean));
  }

  hasListsOf(routes: readonly Route[]): boolean {
    return routes.every((route) => this.#listed.has(route) && this.#prefixes.has(route));
  }

  /** A tool's result may link to a resource that no listing holds. */
  noteResult(route: Route, result: Json | undefined): void {
    const content = member(result, "content");
    for (const block of isArray(content) ? content : []) {
      const uri = member(block, "uri") ?? member(block, "resource", "uri");
      if (typeof uri === "string") this.#linked.obtain(uri, () => new Set()).add(route);
    }
  }

  /** Those that list it or have a template for it. A link counts only where there are none, since anyone can link. */
  among(routes: readonly Route[], uri: string, countLinks: boolean): Route[] {
    const owners = routes.filter(
      (route) => this.#listed.get(route)?.has(uri) || this.#prefixes.get(route)?.some((start) => uri.startsWith(start)),
    );
    if (owners.length > 0 || !countLinks) return owners;
    return routes.filter((route) => this.#linked.get(uri)?.has(route));
  }
}
