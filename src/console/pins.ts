import { type Change, diffLines, diffWordsWithSpace } from "diff";
import { nameFaults } from "../kernel/registry.ts";
import type { Definition, Pins, ServerPins } from "../ledger/stores/pins.ts";
import { normal } from "../registry/normal.ts";
import { commandOf, definitionIn, pinnedServers } from "../registry/pins.ts";
import { redacted } from "../registry/redact.ts";
import { isScannerReason } from "../registry/review.ts";
import { indented } from "../registry/write-json.ts";
import type { DiffPart, ShownServer, WithheldTool } from "./api-types.ts";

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

function withheldOf({ tools }: ServerPins): WithheldTool[] {
  const faults = nameFaults(tools.map(({ name }) => name));
  return tools.flatMap(({ name, accepted, pending }) => {
    if (!pending) return [];
    const { digest, reason } = pending;
    const marks = { isNew: !accepted, isFlagged: isScannerReason(reason), nameFault: faults.get(name) };
    return [{ name, digest, reason, ...marks, diff: diffOf(accepted, pending) }];
  });
}

export async function shownServers(pins: Pins): Promise<ShownServer[]> {
  const servers = (await pinnedServers(pins)).map((server) => ({
    key: server.key,
    name: server.name,
    command: commandOf(server).join(" "),
    identity: server.identity,
    pinnedAt: server.pinnedAt,
    pinned: server.tools.filter(({ pending }) => !pending).map(({ name }) => name),
    withheld: withheldOf(server),
  }));
  return servers.sort((a, b) => Math.sign(b.withheld.length) - Math.sign(a.withheld.length));
}
