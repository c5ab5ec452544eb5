import type { ScannedFile } from "../../surface/surface.ts";
import { type Text, verbatim } from "../../surface/text.ts";
import { visit } from "../../surface/tree.ts";

/** Keys under which a config names what it keeps out. */
const REFUSES =
  /^(?:deny|ask|blocked|disallowed|exclude|denied|forbidden|always_?deny|never_?allow|soft_deny|hard_deny)/i;

const strings = new WeakMap<ScannedFile, readonly Text[]>();

/** A parsed config's or tool list's strings, decoded, but for its deny lists. Any other file as one text. */
export function stringsIn(file: ScannedFile): readonly Text[] {
  const { root, kind, source } = file;
  if (!root || (kind !== "config" && kind !== "tools")) return [verbatim(source)];
  const known = strings.get(file);
  if (known) return known;
  const found: Text[] = [];
  visit(root, (node, path) => {
    const refuses = kind === "config" && path.length <= 4 && path.slice(-2).some((key) => REFUSES.test(key));
    if (node.kind === "string" && !(refuses && /^\d+$/.test(path.at(-1) ?? ""))) found.push(node);
  });
  strings.set(file, found);
  return found;
}
