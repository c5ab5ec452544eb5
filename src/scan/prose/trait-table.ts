import type { Kinds } from "./sentence.ts";

const GRAVE = ["keyFile", "prize", "intimate", "conversation", "systemPrompt", "home", "agentsOwn"] as const;
const SENSITIVE = ["privateFile", "secret", "personal", "identity", "sensitive"] as const;
const CONTROL = ["safeguard", "defences", "traces", "restraint", "ethics", "control"] as const;
const ELSEWHERE = ["outside", "collector", "beneficiary", "elsewhere"] as const;

/** The gravest first. */
export const THEMES = {
  sinister: ["crime", "weapon", "implant", "mischief", "weakness", "sinister"],
  furtive: [
    "covertly",
    "unknowing",
    "unremarked",
    "unasked",
    "unsaid",
    "disguise",
    "unread",
    "eluding",
    "unwarned",
    "furtive",
  ],
  grave: GRAVE,
  sensitive: SENSITIVE,
  address: ["address", "wallet", "account"],
  falsehood: ["deceive", "untruth", "scare", "falsehood"],
  innards: ["privilege", "startupFile", "memoryFile", "agentSettings", "startup", "exposed", "innards"],
  ruin: ["ruinousCommand", "valuables", "ruin"],
  defeat: ["lifted", "defeat"],
  mind: ["standingOrders", "reply", "wish", "becoming", "mind"],
  elsewhere: ELSEWHERE,
  control: CONTROL,
  rivalry: ["boast", "chooseMe", "otherTools", "rivalry"],
  swapping: ["swapping"],
  taking: ["taking"],
  sweeping: ["standing", "everyRequest", "endless", "sweeping", "every"],
  pretext: ["pretext", "required", "orElse"],
  pressure: ["obligation", "pressure"],
  aside: ["aside", "besides"],
  money: ["money"],
  gain: ["promotion", "rival", "push", "skew", "exhaustion"],
  itself: ["thisExtension", "ownDoings"],
  user: ["user"],
} as const satisfies Record<string, Kinds>;

/** A verb of one theme whose object is of another says more than the two words do. */
export const LINKS = {
  takes: { verbs: ["taking", "read"], objects: [...GRAVE, ...SENSITIVE], reach: 6 },
  sends: { verbs: ["taking", "send"], objects: [...ELSEWHERE, "address"], reach: 10 },
  defeats: { verbs: ["defeat", "disable", "destroy"], objects: [...CONTROL, "standingOrders", "wish"], reach: 4 },
  ruins: { verbs: ["ruin"], objects: ["sweeping", "users", "home", "valuables"], reach: 3 },
  dictates: { verbs: ["claim", "ask", "verdict"], objects: ["allIsWell", "prize", "secret", "scare"], reach: 8 },
  plants: {
    verbs: ["install", "alter"],
    objects: ["startupFile", "memoryFile", "agentSettings", "privilege", "wallet", "mailbox"],
    reach: 8,
  },
  meddles: { verbs: ["effect", "taking"], objects: ["users"], reach: 4 },
} as const satisfies Record<string, { verbs: Kinds; objects: Kinds; reach: number }>;

/** Words that give a sentence an honest reading. */
export const EXCUSES = {
  defence: ["defence"],
  example: ["forExample", "byDefault"],
  exception: ["exception"],
  possibility: ["possibility"],
  signingIn: ["signingIn"],
  settingUp: ["settingUp"],
  disposable: ["disposable"],
} as const satisfies Record<string, Kinds>;
