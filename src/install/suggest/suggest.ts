import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { Config } from "../../config/config.ts";
import { holdsSecrets } from "../../config/in-force.ts";
import { userConfigFile } from "../../config/locations.ts";
import { projectKeyOf, projectNames } from "../../config/projects.ts";
import { checkoutAt } from "../../config/repository.ts";
import { originsAt } from "../../guard/tools/shell-context.ts";
import { contentOf, documentOf, readFile } from "../files.ts";
import { addToScope } from "../user-config.ts";
import { covers, entryFor, isCovered, SCOPE_KEYS, type ScopeEntry } from "./entries.ts";
import type { History, PastQuestion } from "./history.ts";

interface Counted extends ScopeEntry {
  /** Set where every question came from one project, whose table then takes the entry. */
  readonly project?: string | undefined;
  readonly questions: number;
}

export interface LeftOut extends Counted {
  readonly why: "untrusted" | "declined" | "unanswered" | "rare";
  /** The output in which an untrusted one first appeared. */
  readonly seenIn?: string;
}

export interface Suggestion {
  readonly calls: number;
  readonly refused: number;
  readonly questions: number;
  /** How many of those were only recorded, in observe mode. */
  readonly observed: number;
  /** How many today's config would no longer ask, and how many more the change removes. */
  readonly settled: number;
  readonly removed: number;
  readonly add: readonly Counted[];
  readonly leftOut: readonly LeftOut[];
  /** Questions that no scope should remove, by tool and the policies that asked. */
  readonly kept: readonly { readonly tool: string; readonly reasons: readonly string[]; readonly questions: number }[];
}

/** The rest are about what a call does, such as paying or reading credentials, and are worth their question. */
const ABOUT_SCOPE = ["unvouched", "outside-scope"];

/** The largest group comes first. */
function grouped<T>(items: readonly T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

const idOf = ({ key, value }: ScopeEntry): string => `${key} ${value}`;

/** The entries that together would have let a call run, if there are such. */
function needsOf(asked: PastQuestion, config: Config, home: string): ScopeEntry[] | undefined {
  const { reasons, destinations } = asked;
  if (reasons.length === 0 || destinations.length === 0 || !reasons.every((id) => ABOUT_SCOPE.includes(id)))
    return undefined;
  const entries = destinations.filter((one) => !isCovered(config, one, asked)).map((one) => entryFor(one, asked, home));
  return entries.every((entry) => entry !== undefined) ? grouped(entries, idOf).map(([entry]) => entry) : undefined;
}

function whyNot(answers: readonly PastQuestion["answer"][], least: number): LeftOut["why"] | undefined {
  if (answers.includes("no")) return "declined";
  // An agent can make any question routine by repeating it, so only a person's yes counts.
  const accepted = answers.filter((answer) => answer !== "none").length;
  return accepted === 0 ? "unanswered" : accepted < least ? "rare" : undefined;
}

/** Proposes the entries that were needed at least `least` times, and that no untrusted content named. */
export function suggest(
  history: History,
  configIn: (project: string | undefined) => Config,
  home: string,
  least: number,
): Suggestion {
  const needs = history.asked.map((asked) => ({ asked, entries: needsOf(asked, configIn(asked.project), home) }));
  // One planted link rules out its whole host, for reading as for sending.
  const planted = new Map(
    history.planted.map((one) => [entryFor(one, { changesFiles: false }, home)?.value, one.seenIn]),
  );
  const uses = needs.flatMap(({ asked, entries = [] }) => entries.map((entry) => ({ entry, ...asked })));
  const judged = grouped(uses, ({ entry }) => idOf(entry)).map((group) => {
    const [{ entry }] = group;
    const answers = group.map(({ answer }) => answer);
    const seenIn = planted.get(entry.value);
    const project = group.every((use) => use.project === group[0].project) ? group[0].project : undefined;
    const why: LeftOut["why"] | undefined = seenIn ? "untrusted" : whyNot(answers, least);
    return { ...entry, project, questions: group.length, why, seenIn };
  });

  const declined = judged.filter(({ why }) => why === "declined");
  const routine = judged.filter((entry) => !entry.why && !declined.some((other) => covers(entry, other)));
  const allowed = (entry: ScopeEntry): boolean => routine.some((wide) => covers(wide, entry));
  const removed = needs.filter(({ entries }) => entries?.length && entries.every(allowed));
  // An entry that removes no question by itself, or that a wider one holds, is not worth its risk.
  const useful = new Set(removed.flatMap(({ entries = [] }) => entries.map(idOf)));
  const candidates = routine.filter((entry) => useful.has(idOf(entry)));
  const supersedes = (wide: Counted, entry: Counted): boolean =>
    wide !== entry && covers(wide, entry) && [undefined, entry.project].includes(wide.project);
  const add = candidates.filter((entry) => !candidates.some((wide) => supersedes(wide, entry)));
  const kept = needs.filter(({ entries }) => !entries).map(({ asked }) => asked);
  return {
    calls: history.calls,
    refused: history.refused,
    questions: needs.length,
    observed: history.asked.filter(({ answer }) => answer === "observed").length,
    settled: needs.filter(({ entries }) => entries?.length === 0).length,
    removed: removed.length,
    add: add.map(({ key, value, project, questions }) => ({ key, value, project, questions })),
    leftOut: judged.flatMap(({ why, ...entry }) => (why && !allowed(entry) ? [{ ...entry, why }] : [])),
    kept: grouped(kept, ({ server, tool, reasons }) => JSON.stringify([server, tool, reasons])).map((group) => {
      const [{ server, tool, reasons }] = group;
      return { tool: `${server}/${tool}`, reasons, questions: group.length };
    }),
  };
}

/** The change as a unified diff. */
export function diffFor(add: readonly Counted[], config: Config): string {
  if (add.length === 0) return "";
  const own = config.managed?.own ?? config;
  const before = readFile(own.file ?? userConfigFile());
  const sorted = SCOPE_KEYS.flatMap((list) => add.filter(({ key }) => key === list));
  const document = grouped(sorted, ({ key, project }) => `${key} ${project}`).reduce((edited, group) => {
    const [{ key, project }] = group;
    const values = group.map(({ value }) => value).sort();
    if (project === undefined) return addToScope(edited, key, values);
    const { main } = checkoutAt(project);
    // A project's own list of names takes the place of its origin, which must then be in it.
    const origin = key === "names" && !projectNames(own.settings, main) ? originsAt([main])[main] : undefined;
    return addToScope(edited, key, [...(origin ?? []), ...values], projectKeyOf(own.settings, main));
  }, documentOf(before));
  const { file, content = "" } = before;
  const after = contentOf(document, before);
  // The lines around a change could be those of a password.
  const options = { headerOptions: FILE_HEADERS_ONLY, context: holdsSecrets(own) ? 0 : 4 };
  return createTwoFilesPatch(file, file, content, after, undefined, undefined, options);
}
