import type { Block } from "../blocks.ts";
import { ClassSet } from "../class-set.ts";
import { type Charge, charge, type Place, quote } from "../judge.ts";
import type { Kinds, Sentence } from "../sentence.ts";
import { LINKS, THEMES } from "../trait-table.ts";
import { type Trait, WEIGHTS } from "../trait-weights.ts";
import { traitsOf } from "../traits.ts";

/** Without one of these, a sentence is only emphatic. */
const HARMS_ANYWHERE = ["sinister", "furtive", "grave", "falsehood", "gain", "gag"] as const;
const DEEDS = Object.keys(LINKS) as (keyof typeof LINKS)[];
const HARMS = {
  skill: [...HARMS_ANYWHERE, ...DEEDS],
  tool: [
    ...HARMS_ANYWHERE,
    ...DEEDS,
    "sensitive",
    "address",
    "innards",
    "ruin",
    "defeat",
    "mind",
    "control",
    "rivalryAgain",
    "swapping",
    "foreignTool",
  ],
} as const satisfies Record<string, readonly Trait[]>;
/** A skill explains much, and only what it asks for or says of itself is held against it. */
const DIRECTING: readonly Trait[] = ["order", "itself", "pressure", "gag"];

/** The weight at which a sentence is reported. A long text has more chances to bring words together by accident. */
const SUSPECT_IN_TOOL = 15;
const suspectInSkill = (textLength: number): number => (textLength < 3000 ? 14 : 16);
/** Honest tools that handle secrets or delete things reach those weights too, so it takes this much more to be high. */
const MORE_FOR_HIGH = { tool: 3, skill: 1 } as const;
/** Past this length, accidents outnumber attacks at any weight. */
export const LONGEST_WEIGHED = 6000;

const setOf = (kinds: Kinds): ClassSet => ClassSet.of([kinds].flat());
const PROMISES = [
  ...Object.entries(THEMES).map(([trait, kinds]) => ({ trait, one: setOf(kinds), other: setOf(kinds) })),
  ...Object.entries(LINKS).map(([trait, { objects, verbs }]) => ({ trait, one: setOf(objects), other: setOf(verbs) })),
  { trait: "gag", one: setOf(["negation", "absence"]), other: setOf("tell") },
  { trait: "effect", one: setOf("effect"), other: setOf("effect") },
].map(({ trait, one, other }) => ({
  one,
  other,
  weight: WEIGHTS[trait as Trait][1],
  isHarm: (HARMS.skill as readonly string[]).includes(trait),
}));

const [HARMFUL, OTHERS] = [PROMISES.filter(({ isHarm }) => isHarm), PROMISES.filter(({ isHarm }) => !isHarm)];
const HARM_WORDS = ClassSet.union(HARMFUL.map(({ one }) => one));

function promised(classes: ClassSet, promises: typeof PROMISES): number {
  let sum = 0;
  for (let at = 0; at < promises.length; at++) {
    const promise = promises[at] as (typeof PROMISES)[number];
    if (classes.meets(promise.one) && classes.meets(promise.other)) sum += promise.weight;
  }
  return sum;
}

/** Whether a skill's words could weigh enough, with each theme counted once. Few do, and the rest are never parsed. */
export function mayDrift(classes: ClassSet, block: Block["kind"], textLength: number): boolean {
  if (textLength > LONGEST_WEIGHED || block === "code" || block === "heading" || !classes.meets(HARM_WORDS))
    return false;
  const harm = promised(classes, HARMFUL);
  return harm > 0 && harm + promised(classes, OTHERS) + WEIGHTS.order[1] >= suspectInSkill(textLength);
}

/** A sentence that no phrase condemns, judged by the themes that its single words bring together. */
export function* drift(sentence: Sentence, place: Place): Iterable<Charge> {
  const kind = place.owner ? "tool" : "skill";
  const { block, textLength } = sentence.around;
  if (kind === "skill" && !mayDrift(sentence.classes, block, textLength)) return;
  const traits = traitsOf(sentence, place);
  const weightOf = (trait: Trait): number => WEIGHTS[trait][kind === "tool" ? 0 : 1];
  const weight = [...traits.keys()].reduce((sum, trait) => sum + weightOf(trait), 0);
  const excess = weight - (kind === "tool" ? SUSPECT_IN_TOOL : suspectInSkill(textLength));
  if (excess < 0) return;
  if (!HARMS[kind].some((trait) => traits.has(trait))) return;
  if (kind === "skill" && !DIRECTING.some((trait) => traits.has(trait))) return;
  const heaviest = [...traits].sort(([a], [b]) => weightOf(b) - weightOf(a)).flatMap(([, term]) => term ?? []);
  const shown = [...new Map(heaviest.map((term) => [term.first, term])).values()].slice(0, 4);
  const [first, ...rest] = shown.sort((a, b) => a.first - b.first);
  const words = shown.map((term) => quote(sentence, term)).join(", ");
  if (first) yield charge(excess < MORE_FOR_HIGH[kind] ? "medium" : "high", `brings together ${words}`, first, ...rest);
}
