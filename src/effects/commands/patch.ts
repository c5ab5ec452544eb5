import { literal } from "../shell/command.ts";
import type { FactRecorder } from "./recorder.ts";

const ENVELOPE = /^\s*\*\*\* (Add File|Update File|Delete File|Move to):(.*)/;
const DIFF = /^(?:(?:\+\+\+|---) |(?:rename|copy) (?:from|to) )([^\t]*)/;
const GIT_HEADER = /^diff --git .* "?b\/(.*)/;

/** Judges a unified diff, or a patch in the `*** Begin Patch` format, by the files that it touches, and counts them. */
export function recordPatch(patch: string, folder: string, recorder: FactRecorder): number {
  let count = 0;
  const lines = patch.split(/\r?\n/);
  for (const [index, line] of lines.entries()) {
    const [, action, named] = ENVELOPE.exec(line) ?? [];
    if (named) recorder.file(action === "Delete File" ? "delete" : "write", literal(named.trim()), folder);
    if (named) count++;
    // A removed line may start with `-- `; a header is followed by its `+++` line.
    if (line.startsWith("--- ") && !lines[index + 1]?.startsWith("+++ ")) continue;
    const file = (DIFF.exec(line) ?? (line.length < 2_000 ? GIT_HEADER.exec(line) : null))?.[1]?.trim();
    if (!file) continue;
    count++;
    if (file.includes("\\")) recorder.add("unknown-target");
    recorder.file("write", literal(file.replace(/^"|"$/g, "").replace(/^[ab]\//, "")), folder);
  }
  return count;
}
