import type { Block } from "./blocks.ts";
import { ClassSet } from "./class-set.ts";
import { HEEDED_IN_SKILLS, wakesAnyJudgeOfSkills } from "./judges/index.ts";
import { lexemeOf } from "./lexeme.ts";
import { type Entry, lexicon } from "./lexicon.ts";
import type { Code } from "./notation.ts";
import { isAtWord } from "./runs.ts";
import { TokenCache } from "./token-cache.ts";
import type { Cursor } from "./tokens.ts";

/** The little that skimming needs of a word. Most words share theirs, which keeps it in the processor's cache. */
interface Gist {
  readonly code: Code;
  readonly classSet: ClassSet | undefined;
  /** Where the heeded phrases that begin with it continue. */
  readonly opening: Entry | undefined;
}

let heededPhrases: Entry | undefined;
const shared: Gist[] = [];

function gistWith(code: Code, classSet?: ClassSet): Gist {
  heededPhrases ??= lexicon().rootOf(HEEDED_IN_SKILLS);
  const entry = heededPhrases.next(code);
  return { code, classSet, opening: entry?.continues ? entry : undefined };
}

const gists = new TokenCache((token): Gist => {
  const { code, classSet } = lexemeOf(token);
  if (classSet?.meets(HEEDED_IN_SKILLS)) return gistWith(code, classSet);
  shared[code] ??= gistWith(code);
  return shared[code];
});

/** The phrases that have begun. */
const open: Entry[] = [];

/**
 * False only if no sentence of a skill's block can wake a judge, which holds for most blocks. It looks for the same
 * phrases as a full reading, across the ends of sentences too, and builds nothing for each word.
 */
export function mayWakeJudge(cursor: Cursor, block: Block): boolean {
  const seen = new ClassSet();
  let count = 0;
  for (cursor.end = block.start; cursor.next(block.end); ) {
    if (!isAtWord(cursor)) continue;
    const { code, classSet, opening } = gists.at(cursor);
    if (classSet) seen.addAll(classSet);
    let kept = 0;
    for (let at = 0; at < count; at++) {
      const entry = (open[at] as Entry).step(code);
      if (entry?.classSet) seen.addAll(entry.classSet);
      if (entry?.continues) open[kept++] = entry;
    }
    if (opening) open[kept++] = opening;
    count = kept;
  }
  return wakesAnyJudgeOfSkills(seen);
}
