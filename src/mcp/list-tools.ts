import { Failure } from "../text/failure.ts";
import { canonical, isArray, type Json, type JsonLike, type JsonObject, member } from "../text/json.ts";

const LIST_LIMITS = { tools: 10_000, pages: 1000, characters: 32 * 1024 * 1024 } as const;

export interface ToolList {
  readonly tools: readonly Json[];
  /** The last page, for what else it says, such as how long the list keeps. */
  readonly lastPage: Json;
}

const nameOf = (tool: Json): Json => member(tool, "name") ?? tool;

/** Every page of `tools/list`. `meta` is the era's `_meta`, if it has one. */
export async function listTools(
  request: (method: string, params: JsonLike) => Promise<Json>,
  meta?: JsonObject,
): Promise<ToolList> {
  const tools: Json[] = [];
  let characters = 0;
  const cursors = new Set<string>();
  for (let cursor: string | undefined; cursors.size < LIST_LIMITS.pages; ) {
    const page = await request("tools/list", { cursor, _meta: meta });
    const [found, next] = [member(page, "tools"), member(page, "nextCursor")];
    if (!isArray(found)) throw new Failure("the answer to tools/list holds no list of tools");
    if (tools.length + found.length > LIST_LIMITS.tools)
      throw new Failure(`it lists more than ${LIST_LIMITS.tools} tools`);
    characters += canonical(page).length;
    if (characters > LIST_LIMITS.characters)
      throw new Failure(`its tools/list is longer than ${LIST_LIMITS.characters} characters`);
    if (typeof next !== "string") return { tools: [...tools, ...found], lastPage: page };
    // Some servers ignore the cursor, or end with an empty one and start again. There is then no more to learn.
    if (cursors.has(next)) {
      const seen = new Set(tools.map(nameOf));
      return { tools: [...tools, ...found.filter((tool) => !seen.has(nameOf(tool)))], lastPage: page };
    }
    tools.push(...found);
    cursors.add(next);
    cursor = next;
  }
  throw new Failure(`its tools/list has more than ${LIST_LIMITS.pages} pages`);
}
