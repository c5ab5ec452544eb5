// The policy hears only of what it must decide, so `git commit` and `npm test` reach it as reads. The record says more.
import type { Effect } from "../../kernel/operation.ts";
import { setOf } from "../../text/words.ts";
import { type Fact, factsOfKind, isChange } from "../facts.ts";
import { GIT_READS } from "../programs/git.ts";

const LEAVES_FILES = setOf("push ls-remote ls-tree rev-list merge-base cat-file check-ignore for-each-ref reflog");

function effectOf(fact: Fact): Effect | undefined {
  if (fact.kind === "file" && isChange(fact.access)) return fact.path.startsWith("/dev/") ? undefined : fact.access;
  if (fact.kind === "git")
    return GIT_READS.has(fact.subcommand) || LEAVES_FILES.has(fact.subcommand) ? undefined : "write";
  if (fact.kind === "discard") return "delete";
  return fact.kind === "run" || fact.kind === "package" ? "execute" : undefined;
}

/** What a command does to this machine, whether or not that needed a decision. */
export const localEffectsOf = (facts: readonly Fact[]): Effect[] => facts.flatMap((fact) => effectOf(fact) ?? []);

/** The programs that fetch from where the user's own settings point, such as the usual registry or a git remote. */
export function routineFetchersIn(facts: readonly Fact[]): string[] {
  const senders = new Set(factsOfKind(facts, "send").map(({ command }) => command));
  const routine = factsOfKind(facts, "fetch").filter(({ configured, command }) => configured && !senders.has(command));
  return [...new Set(routine.flatMap(({ command }) => command?.name ?? []))];
}
