import type { Command } from "commander";
import { thisInstallation } from "../../install/installation.ts";
import { withoutOwnProxy } from "../../install/unwrapped-entries.ts";
import { type Drift, driftBetween } from "../../registry/drift.ts";
import { type Entry, KINDS } from "../../registry/entry.ts";
import { readLock, toolwardAdvice, writeLock } from "../../registry/file.ts";
import { Failure } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import { withExamples } from "../command.ts";
import { currentEntries, type LockFlags, withLockOptions } from "../lock-options.ts";
import { log, print, shown } from "../terminal.ts";

const NOUNS: Readonly<Record<string, string>> = { instructions: "server instruction", rules: "rule file" };

function summaryOf(entries: readonly Entry[]): string {
  const parts = KINDS.flatMap((kind) => {
    const count = entries.filter((entry) => entry.kind === kind).length;
    return count > 0 ? counted(count, NOUNS[kind] ?? kind) : [];
  });
  return parts.join(", ") || "nothing";
}

const lineFor = (drift: Drift): string =>
  inert(`${drift.type} ${drift.entry.kind}:${drift.entry.id}${drift.type === "changed" ? `: ${drift.change}` : ""}`);

function withoutTools(entries: readonly Entry[]): string[] {
  const listed = new Set(entries.filter(({ kind }) => kind === "tool").map(({ content }) => content.get("server")));
  return [...new Set(entries.filter(({ kind, id }) => kind === "server" && !listed.has(id)).map(({ id }) => id))];
}

async function lock(paths: string[], flags: LockFlags): Promise<void> {
  const { root, surface, file, entries: found } = await currentEntries(paths, flags);
  // The proxy's command names paths on this machine, and a colleague's clone does not have it.
  const entries = withoutOwnProxy(found, [], { root, servers: surface.servers }, thisInstallation());
  if (surface.unread.length > 0) {
    const causes = surface.unread.map((unread) => `\n  ${shown(`${unread.file}: ${unread.reason}`)}`);
    throw new Failure(
      `nothing was locked. Correct what could not be read, or leave it out with --exclude:${causes.join("")}`,
    );
  }
  const previous = readLock(file);
  writeLock(file, entries);
  if (previous) for (const drift of driftBetween(previous.entries, entries)) print(lineFor(drift));
  print(`Locked ${summaryOf(entries)} in ${inert(file)}.`);
  if (flags.quiet) return;
  const bare = withoutTools(entries);
  if (bare.length > 0) log(`no tools are pinned for ${inert(bare.join(", "), 300)}; \`toolfence capture\` saves them`);
  if (toolwardAdvice(file)) log("Toolward's lock is not used, and can be deleted");
}

export default function define(command: Command): void {
  withExamples(withLockOptions(command), "toolfence lock", "toolfence lock --hosts --lock ~/agents.lock.json")
    .description("Pin servers, tools, skills and hooks as they are now. Review them with `scan` first.")
    .action(lock);
}
