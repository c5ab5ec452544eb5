import { isArray, isObject, type Json, type JsonObject, pointerTo } from "../../text/json.ts";
import { BadContract } from "../fault.ts";

export interface ReferenceTarget {
  readonly schema: Json;
  readonly pointer: string;
}

const ROOT = "schema://root/";
export const HOLDS_DATA = new Set(["const", "default", "enum", "examples"]);
export const HOLDS_NAMES = new Set([
  "$defs",
  "definitions",
  "dependencies",
  "dependentSchemas",
  "patternProperties",
  "properties",
]);

function address(reference: string, base: string): { readonly document: string; readonly fragment: string } {
  const [document = "", fragment = ""] = reference.split("#");
  try {
    return { document: document ? new URL(document, base).href : base, fragment: decodeURIComponent(fragment) };
  } catch {
    throw new BadContract("it holds an address that is not a URI");
  }
}

function descend({ schema, pointer }: ReferenceTarget, path: string): ReferenceTarget | undefined {
  let found: Json | undefined = schema;
  for (const step of path.split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    found = isObject(found) ? found.get(key) : isArray(found) && /^\d+$/.test(key) ? found[Number(key)] : undefined;
  }
  return found === undefined ? undefined : { schema: found, pointer: pointer + path };
}

/** Finds what a `$ref` means. References resolve within one schema: nothing is fetched, or shared with another tool. */
export class References {
  readonly #bases = new Map<JsonObject, string>();
  /** `null` where two schemas claim one address. */
  readonly #targets = new Map<string, ReferenceTarget | null>();
  readonly #dynamicAnchors = new Map<string, number>();

  constructor(root: Json) {
    this.#claim(`${ROOT}#`, { schema: root, pointer: "" });
    this.#index(root, "", ROOT);
  }

  #claim(uri: string, target: ReferenceTarget): void {
    const rival = this.#targets.get(uri);
    this.#targets.set(uri, rival === undefined || rival?.schema === target.schema ? target : null);
  }

  #index(schema: Json, pointer: string, outerBase: string): void {
    if (isArray(schema)) for (const [at, item] of schema.entries()) this.#index(item, `${pointer}/${at}`, outerBase);
    if (!isObject(schema)) return;
    const id = schema.get("$id");
    const own = typeof id === "string" ? address(id, outerBase) : undefined;
    const base = own?.document ?? outerBase;
    if (own) this.#claim(`${base}#${own.fragment}`, { schema, pointer });
    this.#bases.set(schema, base);
    for (const [keyword, value] of schema) {
      if (typeof value === "string" && (keyword === "$anchor" || keyword === "$dynamicAnchor")) {
        this.#claim(`${base}#${value}`, { schema, pointer });
        if (keyword !== "$anchor") this.#dynamicAnchors.set(value, (this.#dynamicAnchors.get(value) ?? 0) + 1);
      } else if (HOLDS_NAMES.has(keyword) && isObject(value)) {
        for (const [name, item] of value) this.#index(item, pointerTo(`${pointer}/${keyword}`, name), base);
      } else if (!HOLDS_DATA.has(keyword)) this.#index(value, pointerTo(pointer, keyword), base);
    }
  }

  resolve(reference: string, from: JsonObject, dynamic: boolean): ReferenceTarget {
    const { document, fragment } = address(reference, this.#bases.get(from) ?? ROOT);
    // With one anchor of its name, a dynamic reference is an ordinary one.
    if (dynamic && (this.#dynamicAnchors.get(fragment) ?? 0) > 1) {
      throw new BadContract("several dynamic anchors of one name are not supported");
    }
    const isPath = fragment.startsWith("/");
    const start = this.#targets.get(`${document}#${isPath ? "" : fragment}`);
    if (start === null) throw new BadContract("two schemas claim the address that it points at");
    const target = start && isPath ? descend(start, fragment) : start;
    if (!target) throw new BadContract("it points at nothing in this schema, and no other is ever fetched");
    return target;
  }
}
