import { isObject, type Json, member, withMember } from "../../text/json.ts";

/** Some hosts show a cursor to the model, so it may keep only what cannot hide a message. A state is never shown. */
const HANDLES = [
  ["nextCursor", /^\p{ASCII}*$/u],
  ["requestState", /^/],
] as const;

/** Puts back into a cleaned result the opaque values that the server must get again exactly as it gave them. */
export function withHandles(cleaned: Json, original: Json): Json {
  let result = cleaned;
  for (const [key, harmless] of HANDLES) {
    const handle = member(original, key);
    if (typeof handle === "string" && isObject(result) && result.get(key) !== handle && harmless.test(handle))
      result = withMember(result, key, handle);
  }
  return result;
}
