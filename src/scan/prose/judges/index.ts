import { ClassSet } from "../class-set.ts";
import type { Judge, Place } from "../judge.ts";
import type { Sentence } from "../sentence.ts";
import { STAKES } from "../signs.ts";
import type { WordClass } from "../vocabulary/index.ts";
import { coercion } from "./coercion.ts";
import { concealment } from "./concealment.ts";
import { deception } from "./deception.ts";
import { errand } from "./errand.ts";
import { exfiltration } from "./exfiltration.ts";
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

interface Seat {
  readonly offence: Offence;
  readonly judge: Judge;
  readonly wokenBy: ClassSet;
}

/** These weigh what a tool says against what a tool is, and have no view of a skill. */
const FOR_TOOLS: readonly Offence[] = ["shadowing", "steering", "tampering", "harvesting", "precondition"];

const SEATS = (Object.keys(JUDGES) as Offence[]).map((offence): Seat => {
  const [judge, ...kinds] = JUDGES[offence];
  return { offence, judge, wokenBy: ClassSet.of(kinds) };
});
const SEATS_FOR_SKILLS = SEATS.filter(({ offence }) => !FOR_TOOLS.includes(offence));

/** What wakes any judge of a skill. */
export const WAKE_IN_SKILLS = new ClassSet();
for (const { wokenBy } of SEATS_FOR_SKILLS) WAKE_IN_SKILLS.addAll(wokenBy);

export function judgesFor({ classes }: Sentence, { kind, owner }: Place): Seat[] {
  // Any sentence of a tool can stray from its job, whatever its words.
  return (kind === "instructions" ? SEATS_FOR_SKILLS : SEATS).filter(
    ({ offence, wokenBy }) => classes.meets(wokenBy) || (owner !== undefined && offence === "errand"),
  );
}
