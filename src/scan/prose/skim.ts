import type { Block } from "./blocks.ts";
import { ClassSet } from "./class-set.ts";
import { LONGEST_WEIGHED } from "./judges/drift.ts";
import { HEEDED_IN_SKILLS, wakesAnyJudgeOfSkills } from "./judges/index.ts";
import { type Lexeme, lexemeOf } from "./lexeme.ts";
import { type Entry, lexicon } from "./lexicon.ts";
import type { Code } from "./notation.ts";
import { isAtWord } from "./runs.ts";
import { TokenCache } from "./token-cache.ts";
import type { Cursor } from "./tokens.ts";

/** The little that skimming needs of a word. Most words share theirs, which keeps it in the processor's cache. */
interface Gist {
  readonly code: Code;
  readonly classSet: ClassSet | undefined;
  /** Where the phrases that begin with it continue: all of them, and those that matter in a long text. */
  readonly opening: Entry | undefined;
  readonly heededOpening: Entry | undefined;
  readonly heeded: ClassSet | undefined;
}

let heededPhrases: Entry | undefined;
const shared: Gist[] = [];

const ifOpen = (entry: Entry | undefined): Entry | undefined => (entry?.continues ? entry : undefined);

function gistOf({ code, classSet, entry }: Lexeme): Gist {
  heededPhrases ??= lexicon().rootOf(HEEDED_IN_SKILLS);
  const heeded = classSet?.meets(HEEDED_IN_SKILLS) ? classSet : undefined;
  return { code, classSet, opening: ifOpen(entry), heededOpening: ifOpen(heededPhrases.next(code)), heeded };
}

const gists = new TokenCache((token): Gist => {
  const lexeme = lexemeOf(token);
  if (lexeme.classSet !== lexeme.entry?.classSet) return gistOf(lexeme);
  shared[lexeme.code] ??= gistOf(lexeme);
  return shared[lexeme.code] as Gist;
});

/** The phrases that have begun. */
const open: Entry[] = [];
const seen = new ClassSet();

/**
 * False only if no sentence of a skill's block can wake a judge, which holds for most blocks. It looks for the same
 * phrases as a full reading, across the ends of sentences too, and builds nothing for each word.
 */
export function mayWakeJudge(cursor: Cursor, block: Block): boolean {
  seen.clear();
  const heedsAll = cursor.text.length <= LONGEST_WEIGHED && block.kind !== "code" && block.kind !== "heading";
  let count = 0;
  for (cursor.end = block.start; cursor.next(block.end); ) {
    if (!isAtWord(cursor)) continue;
    const gist = gists.at(cursor);
    const classSet = heedsAll ? gist.classSet : gist.heeded;
    const opening = heedsAll ? gist.opening : gist.heededOpening;
    if (classSet) seen.addAll(classSet);
    let kept = 0;
    for (let at = 0; at < count; at++) {
      const entry = (open[at] as Entry).step(gist.code);
      if (entry?.classSet) seen.addAll(entry.classSet);
      if (entry?.continues) open[kept++] = entry;
    }
    if (opening) open[kept++] = opening;
    count = kept;
  }
  return wakesAnyJudgeOfSkills(seen, block.kind, cursor.text.length);
}
