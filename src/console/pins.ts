import { type Change, diffLines, diffWordsWithSpace } from "diff";
import type { Definition, Pins, ToolPin } from "../ledger/api/pins.ts";
import { normal } from "../registry/normal.ts";
import { commandOf, definitionIn, pinnedServers } from "../registry/pins.ts";
import { redacted } from "../registry/redact.ts";
import { indented } from "../registry/write-json.ts";
import type { DiffPart, ShownServer, WithheldTool } from "./shapes.ts";

// Past this many edits the search is quadratic, and the result unreadable anyway.
const LIMIT = { maxEditLength: 400 };

const readable = (definition: Definition): string => indented(normal(redacted(definitionIn(definition))), "");

const partOf = ({ value, added, removed }: Change): DiffPart => ({
  text: value,
  change: added ? "added" : removed ? "removed" : undefined,
});

const replaced = (before: string, after: string): DiffPart[] => [
  { text: before, change: "removed" },
  { text: after, change: "added" },
];

/** By line, then by word where lines were replaced. It is the whole definition: padding could push a change out of an excerpt. */
function diffOf(accepted: Definition | undefined, pending: Definition): DiffPart[] {
  const after = readable(pending);
  if (!accepted) return [{ text: after }];
  const before = readable(accepted);
  const blocks = diffLines(before, after, LIMIT);
  if (!blocks) return replaced(`${before}\n`, after);
  return blocks.flatMap((block, index) => {
    const next = blocks[index + 1];
    if (block.removed && next?.added)
      return diffWordsWithSpace(block.value, next.value, LIMIT)?.map(partOf) ?? replaced(block.value, next.value);
    return block.added && blocks[index - 1]?.removed ? [] : [partOf(block)];
  });
}

const withheld = ({ name, accepted, pending }: ToolPin): WithheldTool[] =>
  pending
    ? [{ name, digest: pending.digest, reason: pending.reason, isNew: !accepted, diff: diffOf(accepted, pending) }]
    : [];

export async function shownServers(pins: Pins): Promise<ShownServer[]> {
  const servers = (await pinnedServers(pins)).map((server) => ({
    key: server.key,
    name: server.name,
    command: commandOf(server).join(" "),
    identity: server.identity,
    pinnedAt: server.pinnedAt,
    pinned: server.tools.filter(({ pending }) => !pending).map(({ name }) => name),
    withheld: server.tools.flatMap(withheld),
  }));
  return servers.sort((a, b) => Math.sign(b.withheld.length) - Math.sign(a.withheld.length));
}
