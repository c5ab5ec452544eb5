import type { Judge, Place } from "../judge.ts";
import type { WordClass } from "../lexicon.ts";
import type { Sentence } from "../sentence.ts";
import { STAKES } from "../signs.ts";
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
}

/** These weigh what a tool says against what a tool is, and have no view of a skill. */
const FOR_TOOLS: readonly Offence[] = ["shadowing", "steering", "tampering", "harvesting", "precondition"];

/** Any sentence of a tool can stray from its job, whatever its words. */
const ERRAND: Seat = { offence: "errand", judge: errand };

const woken = new Map<WordClass, Seat[]>();
for (const offence of Object.keys(JUDGES) as Offence[]) {
  const [judge, ...kinds] = JUDGES[offence];
  const seat = { offence, judge };
  for (const kind of kinds) woken.set(kind, [...(woken.get(kind) ?? []), seat]);
}

export function judgesFor({ words }: Sentence, place: Place): Seat[] {
  const seats: Seat[] = [];
  for (const { classes } of words) {
    for (const kind of classes) {
      const candidates = woken.get(kind);
      if (!candidates) continue;
      for (const seat of candidates) {
        if (!seats.includes(seat) && (place.kind !== "instructions" || !FOR_TOOLS.includes(seat.offence)))
          seats.push(seat);
      }
    }
  }
  if (place.owner && !seats.some(({ offence }) => offence === "errand")) seats.push(ERRAND);
  return seats;
}
