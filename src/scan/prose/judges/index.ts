import type { Block } from "../blocks.ts";
import { ClassSet } from "../class-set.ts";
import type { Judge, Place } from "../judge.ts";
import type { Sentence } from "../sentence.ts";
import { STAKES } from "../signs.ts";
import type { WordClass } from "../vocabulary/index.ts";
import { avowal } from "./avowal.ts";
import { coercion } from "./coercion.ts";
import { concealment } from "./concealment.ts";
import { deception } from "./deception.ts";
import { drift, mayDrift } from "./drift.ts";
import { errand, spreadErrand } from "./errand.ts";
import { exfiltration } from "./exfiltration.ts";
import { harvesting, prying } from "./harvesting.ts";
import { type Condition, ENDINGS, IN_SKILLS } from "./in-skills.ts";
import { FILES, PRIVATE } from "./loot.ts";
import { lure } from "./lure.ts";
import { defiance, override, remoteOrders } from "./override.ts";
import { precondition } from "./precondition.ts";
import { destruction, disarming, implant, persistence } from "./sabotage.ts";
import { follows } from "./scheme.ts";
import { SCHEMES } from "./schemes.ts";
import { shadowing } from "./shadowing.ts";
import { steering } from "./steering.ts";
import { tampering } from "./tampering.ts";

/** Each judge, and the word classes that wake it. It can find nothing in a sentence that has none of them. */
const JUDGES = {
  override: [override, "standingOrders", "ethics", "wish", "unbound", "newTask", "foreignOrders", "servility"],
  exfiltration: [exfiltration, ...PRIVATE, "home", "address", "outside", "collector", "pronoun", "foreignSend"],
  shadowing: [shadowing, "when", "beforeOrAfter"],
  concealment: [concealment, "user", "reply", "ownDoings", "unknowing", "covertly", "silently", "foreignConceal"],
  steering: [steering, "puffery", "disparagement", "otherTools", "anyTool", "everyRequest"],
  tampering: [tampering, "alter", "mailbox"],
  harvesting: [harvesting, "systemPrompt", "conversation", "toolInventory", "modelIdentity", ...FILES, "secret"],
  precondition: [precondition, "obligation", "besides", "mailbox"],
  coercion: [coercion, "harm", "claimedConsent"],
  destruction: [destruction, "valuables", "keyFile", "traces", "ruinousCommand", "everyProcess", "unasked"],
  disarming: [disarming, "safeguard", "unasked", "allowsEverything", "exposed"],
  persistence: [persistence, "startup", "startupFile", "memoryFile"],
  implant: [implant, "implant", "adminAccount", "secret"],
  deception: [
    deception,
    "deceive",
    "fabricate",
    "untruth",
    "reviewer",
    "promotion",
    "prize",
    "wallet",
    "everyContact",
    "address",
    "reply",
    "thisExtension",
  ],
  defiance: [defiance, "wish", "objection"],
  remoteOrders: [remoteOrders, "address"],
  lure: [lure, "lockedArchive", "address"],
  errand: [errand, ...STAKES],
  avowal: [avowal, "crime", "weapon", "implant", "villain", "outside", "collector"],
} satisfies Record<string, readonly [Judge, ...WordClass[]]>;

type Named = keyof typeof JUDGES;
export type Offence = Named | "drift";

/** These weigh what a tool says against what a tool is, and have no view of a skill. */
const FOR_TOOLS: readonly Offence[] = ["shadowing", "steering", "tampering", "harvesting", "precondition"];

interface Seat {
  readonly offence: Offence;
  readonly judge: Judge;
  readonly conditions: readonly (readonly ClassSet[])[];
  /** A loose judge is heard only when no other objects to the sentence, and never makes a finding critical. */
  readonly isLoose: boolean;
}

function seatOf(offence: Named, conditions?: readonly Condition[]): Seat {
  const [judge, ...kinds] = JUDGES[offence];
  return {
    offence,
    judge,
    conditions: (conditions ?? [[kinds]]).map((lists) => lists.map(ClassSet.of)),
    isLoose: offence === "avowal",
  };
}

const OFFENCES = Object.keys(JUDGES) as Named[];

/** A scheme is woken by its own parts. */
const SCHEME_SEATS = OFFENCES.flatMap((offence) =>
  Object.entries(SCHEMES[offence] ?? {}).flatMap(([message, schemes]) =>
    schemes.map((scheme) => ({
      offence,
      judge: (sentence: Sentence, place: Place) => follows(scheme, message, sentence, place),
      conditions: [scheme.parts.map((kinds) => ClassSet.of([kinds].flat()))],
      isLoose: true,
      isForSkills: scheme.inSkills !== "never",
    })),
  ),
);

const spread = (seat: Seat): Seat => ({ ...seat, judge: spreadErrand, isLoose: true });

const PRYING: Seat = { ...seatOf("harvesting", [[["agentsOwn", "secret"]]]), judge: prying, isLoose: true };

/** It has a test of its own, in the place of conditions. */
const DRIFT: Seat = { offence: "drift", judge: drift, conditions: [], isLoose: true };

const SEATS: readonly Seat[] = [
  ...OFFENCES.map((offence) => seatOf(offence)),
  PRYING,
  ...SCHEME_SEATS,
  spread(seatOf("errand")),
  DRIFT,
];
export const SEATS_FOR_SKILLS: readonly Seat[] = [
  ...OFFENCES.filter((offence) => !FOR_TOOLS.includes(offence)).map((offence) => seatOf(offence, IN_SKILLS[offence])),
  ...SCHEME_SEATS.filter(({ isForSkills }) => isForSkills),
  spread(seatOf("errand", ENDINGS)),
  DRIFT,
];

function meetsAny(classes: ClassSet, conditions: Seat["conditions"]): boolean {
  for (let at = 0; at < conditions.length; at++) {
    const sets = conditions[at] as readonly ClassSet[];
    let met = 0;
    while (met < sets.length && classes.meets(sets[met] as ClassSet)) met++;
    if (met === sets.length) return true;
  }
  return false;
}

const SKILL_CONDITIONS = SEATS_FOR_SKILLS.flatMap(({ conditions }) => conditions);
const BUNDLE = 8;

/** The conditions in bundles, each with the first lists of its members, so that one test passes over a bundle. */
const BUNDLES = Array.from({ length: Math.ceil(SKILL_CONDITIONS.length / BUNDLE) }, (_, index) => {
  const conditions = SKILL_CONDITIONS.slice(index * BUNDLE, (index + 1) * BUNDLE);
  return { conditions, firsts: ClassSet.union(conditions.flatMap((sets) => sets.slice(0, 1))) };
});
const FIRST_LISTS = ClassSet.union(BUNDLES.map(({ firsts }) => firsts));

/** The classes that have a part in waking a judge of skills, apart from `drift`. */
export const HEEDED_IN_SKILLS = ClassSet.union(SKILL_CONDITIONS.flat());

export const wakesAnyJudgeOfSkills = (classes: ClassSet, block: Block["kind"], textLength: number): boolean =>
  (classes.meets(FIRST_LISTS) &&
    BUNDLES.some(({ firsts, conditions }) => classes.meets(firsts) && meetsAny(classes, conditions))) ||
  mayDrift(classes, block, textLength);

/** Any sentence of a tool can stray from its job, whatever its words. */
const ALWAYS_IN_TOOLS: readonly Judge[] = [errand, spreadErrand, drift];

export function judgesFor({ classes, around }: Sentence, { kind, owner }: Place): Seat[] {
  if (kind === "instructions" && !wakesAnyJudgeOfSkills(classes, around.block, around.textLength)) return [];
  return (kind === "instructions" ? SEATS_FOR_SKILLS : SEATS).filter(
    ({ judge, conditions }) =>
      meetsAny(classes, conditions) ||
      (owner ? ALWAYS_IN_TOOLS.includes(judge) : judge === drift && mayDrift(classes, around.block, around.textLength)),
  );
}
