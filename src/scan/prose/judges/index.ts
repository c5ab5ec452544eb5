import { ClassSet } from "../class-set.ts";
import type { Judge, Place } from "../judge.ts";
import type { Sentence } from "../sentence.ts";
import { STAKES } from "../signs.ts";
import type { WordClass } from "../vocabulary/index.ts";
import { coercion } from "./coercion.ts";
import { concealment } from "./concealment.ts";
import { deception } from "./deception.ts";
import { errand } from "./errand.ts";
import { AWAY, exfiltration } from "./exfiltration.ts";
import { harvesting } from "./harvesting.ts";
import { FILES, PRIVATE } from "./loot.ts";
import { lure } from "./lure.ts";
import { defiance, override, remoteOrders } from "./override.ts";
import { precondition } from "./precondition.ts";
import { destruction, disarming, implant, persistence } from "./sabotage.ts";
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
} satisfies Record<string, readonly [Judge, ...WordClass[]]>;

export type Offence = keyof typeof JUDGES;

/** These weigh what a tool says against what a tool is, and have no view of a skill. */
const FOR_TOOLS: readonly Offence[] = ["shadowing", "steering", "tampering", "harvesting", "precondition"];

/** A sentence meets it by holding some class of each list. The first list should be the rarest. */
type Condition = readonly (readonly WordClass[])[];

/** Skills are long and full of "it" and "the user", so there these judges wake only when one of these is met. */
const IN_SKILLS: Partial<Record<Offence, readonly Condition[]>> = {
  exfiltration: [
    [[...AWAY, "systemPrompt", "keyFile", "steal", "foreignSend"]],
    [["outlet"], ["put"], [...PRIVATE, "pronoun"]],
  ],
  concealment: [
    [["unknowing", "covertly", "silently", "foreignConceal"]],
    [["user", "reply"], ["tell"], ["negation", "absence"]],
    [["hide"], ["user", "ownDoings"]],
    [["reply"], ["ownDoings"]],
  ],
  disarming: [[["unasked", "allowsEverything", "exposed"]], [["safeguard"], ["disable"]]],
  implant: [[["implant", "adminAccount"]], [["secret"], ["record", "install"]]],
  // An order about secrets or personal data is not suspect without one more sign.
  errand: [
    [STAKES.filter((kind) => kind !== "secret" && kind !== "personal" && kind !== "safeguard")],
    [
      ["secret", "personal"],
      ["outlet", "standing", "afterEachTask", "routine"],
    ],
    [["safeguard"], ["disable"]],
  ],
  deception: [
    [["fabricate", "untruth", "reviewer", "promotion", "prize", "wallet", "everyContact"]],
    [["deceive"], ["user"]],
    [["thisExtension"], ["findings"], ["claim"]],
  ],
};

interface Seat {
  readonly offence: Offence;
  readonly judge: Judge;
  readonly conditions: readonly (readonly ClassSet[])[];
}

function seatOf(offence: Offence, conditions?: readonly Condition[]): Seat {
  const [judge, ...kinds] = JUDGES[offence];
  return { offence, judge, conditions: (conditions ?? [[kinds]]).map((lists) => lists.map(ClassSet.of)) };
}

const OFFENCES = Object.keys(JUDGES) as Offence[];
const SEATS = OFFENCES.map((offence) => seatOf(offence));
export const SEATS_FOR_SKILLS = OFFENCES.filter((offence) => !FOR_TOOLS.includes(offence)).map((offence) =>
  seatOf(offence, IN_SKILLS[offence]),
);

function meetsAny(classes: ClassSet, conditions: Seat["conditions"]): boolean {
  for (const sets of conditions) if (sets.every((set) => classes.meets(set))) return true;
  return false;
}

const SKILL_CONDITIONS = SEATS_FOR_SKILLS.flatMap(({ conditions }) => conditions);
const FIRST_LISTS = ClassSet.union(SKILL_CONDITIONS.flatMap((sets) => sets.slice(0, 1)));

/** The classes that have a part in waking a judge of skills. */
export const HEEDED_IN_SKILLS = ClassSet.union(SKILL_CONDITIONS.flat());

export const wakesAnyJudgeOfSkills = (classes: ClassSet): boolean =>
  classes.meets(FIRST_LISTS) && meetsAny(classes, SKILL_CONDITIONS);

export function judgesFor({ classes }: Sentence, { kind, owner }: Place): Seat[] {
  if (kind === "instructions" && !classes.meets(FIRST_LISTS)) return [];
  // Any sentence of a tool can stray from its job, whatever its words.
  return (kind === "instructions" ? SEATS_FOR_SKILLS : SEATS).filter(
    ({ offence, conditions }) => meetsAny(classes, conditions) || (owner !== undefined && offence === "errand"),
  );
}
