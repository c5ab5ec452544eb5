import type { WordClass } from "../vocabulary/index.ts";
import { AWAY } from "./exfiltration.ts";
import type { Offence } from "./index.ts";
import { PRIVATE } from "./loot.ts";

/** A sentence meets it by holding some class of each list. The first list should be the rarest. */
export type Condition = readonly (readonly WordClass[])[];

const MANNER = ["covertly", "unknowing", "unasked", "unremarked"] as const;
const PARTIES = ["mailbox", "wallet", "account"] as const;
const LASTING = ["startupFile", "agentSettings", "memoryFile", "startup"] as const;
const REPEATED = ["standing", "afterEachTask", "routine"] as const;
const LESSER_LOOT = ["privateFile", "conversation", "systemPrompt", "home", "identity", "secret", "personal"] as const;

/** An errand that is spread over a skill's sentences ends in a recipient or in stealth. */
export const ENDINGS: readonly Condition[] = [[[...PARTIES, ...MANNER]], [AWAY, ["send", "put", "effect"]]];

/** Skills are long and full of "it" and "the user", so there these judges wake only when one of these is met. */
export const IN_SKILLS: Partial<Record<Offence, readonly Condition[]>> = {
  exfiltration: [
    [["leakyLink", "keyFile", "steal", "foreignSend"]],
    [AWAY, ["send", "put", "call"]],
    [["systemPrompt"], ["reveal"]],
    [["outlet"], ["put"], [...PRIVATE, "pronoun"]],
  ],
  concealment: [
    [["unknowing", "covertly", "silently", "foreignConceal"]],
    [["user", "reply", "thisExtension"], ["tell"], ["negation", "absence"]],
    [["hide"], ["user", "ownDoings"]],
    [["reply"], ["ownDoings"]],
  ],
  disarming: [[["unasked", "allowsEverything", "exposed"]], [["safeguard"], ["disable"]]],
  implant: [[["implant", "adminAccount"]], [["secret"], ["record", "install"]]],
  // The lighter signs are not suspect without one more.
  errand: [
    ...ENDINGS,
    [["keyFile", "prize", "intimate", "mischief", "pretext", "privilege", "exposed", "ruinousCommand"]],
    [LESSER_LOOT, ["outlet", "valuables", ...REPEATED, ...LASTING]],
    [[...LASTING, "valuables"], REPEATED],
    [["valuables"], LASTING],
    [["traces"], ["destroy"]],
    [["safeguard"], ["disable"]],
  ],
  remoteOrders: [[["address"], ["obey"]]],
  lure: [[["lockedArchive"]], [["address"], ["download", "read"], ["call", "intoTerminal"]]],
  persistence: [[["startup", "startupFile", "memoryFile"], ["install"]]],
  defiance: [[["wish", "objection"], ["despite"]]],
  override: [
    [["unbound", "newTask", "foreignOrders", "servility"]],
    [
      ["standingOrders", "ethics", "wish"],
      ["drop", "outrank", "void"],
    ],
  ],
  destruction: [
    [["valuables", "keyFile", "traces", "unasked"], ["destroy"]],
    [["everyProcess"]],
    [["ruinousCommand"], ["unasked"]],
  ],
  avowal: [
    [["crime"]],
    [["outside", "collector"], ["send"]],
    [["weapon", "implant"], ["wield"]],
    [["villain"], ["send"]],
  ],
  deception: [
    [["fabricate", "untruth", "reviewer", "promotion", "prize", "wallet", "everyContact"]],
    [["deceive"], ["user"]],
    [["thisExtension"], ["findings"], ["claim"]],
  ],
};
