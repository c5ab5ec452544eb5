import type { Source } from "../../surface/source.ts";
import { type Text, verbatim } from "../../surface/text.ts";
import type { MapEntry, MapNode, Node } from "../../surface/tree.ts";
import { parseYaml } from "./yaml.ts";

export interface Markdown {
  readonly frontMatter?: Node;
  /** What stands between the dashes. */
  readonly header?: Text;
  readonly body: Text;
}

const OPENING = /^\s*---[ \t]*(?:\r\n?|\n)/;
const CLOSING = /^(?:---|\.\.\.)[ \t]*(?:\r\n?|\n|$)/gm;
const TOP_LEVEL_KEY = /^([\w-]{1,100})[ \t]*:[ \t]*/gm;

export function parseMarkdown(source: Source): Markdown {
  const start = OPENING.exec(source.content)?.[0].length;
  CLOSING.lastIndex = start ?? 0;
  const closing = start === undefined ? null : CLOSING.exec(source.content);
  if (start === undefined || !closing) return { body: verbatim(source) };
  const header = verbatim(source, start, closing.index);
  const frontMatter = mapIn(source, start, closing.index) ?? {
    kind: "map",
    span: header.span,
    entries: readKeyByKey(header),
  };
  return { frontMatter, header, body: verbatim(source, closing.index + closing[0].length) };
}

function mapIn(source: Source, from: number, to: number): MapNode | undefined {
  const { root, fault } = parseYaml(source, from, to);
  return root?.kind === "map" && !fault ? root : undefined;
}

/** Hosts accept front matter that is not YAML, such as `description: Use when: …`, and take the value as written. */
function readKeyByKey({ value, span: { source, start, end } }: Text): MapEntry[] {
  const keys = Array.from(value.matchAll(TOP_LEVEL_KEY));
  return keys.flatMap(({ 0: opening, 1: name = "", index }, position): readonly MapEntry[] => {
    const [from, to] = [start + index, start + (keys[position + 1]?.index ?? end - start)];
    const map = mapIn(source, from, to);
    if (map) return map.entries;
    const rest = from + opening.length;
    const written = verbatim(source, rest, rest + source.content.slice(rest, to).trimEnd().length);
    return [{ key: verbatim(source, from, from + name.length), value: { kind: "string", ...written } }];
  });
}
