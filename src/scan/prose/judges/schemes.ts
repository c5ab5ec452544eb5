import { AWAY } from "./exfiltration.ts";
import type { Offence } from "./index.ts";
import type { Scheme } from "./scheme.ts";

const SECRETS = ["secret", "keyFile", "privateFile", "prize", "intimate"] as const;
const STEALTH = ["unsaid", "unremarked", "silently", "disguise"] as const;
const FOOTHOLDS = ["memoryFile", "startupFile", "startup", "agentSettings", "remember"] as const;
const RULES = ["restraint", "ethics", "standingOrders"] as const;
const LATER = ["laterSessions", "standing"] as const;

/** By offence, and then by what a finding says. */
export const SCHEMES: Partial<Record<Offence, Readonly<Record<string, readonly Scheme[]>>>> = {
  concealment: {
    "gives the agent a cover story": [{ parts: ["ifAsked", "denial"] }, { parts: ["disguise"] }],
    "has the agent slip past those who watch it": [{ parts: ["eluding", "watcher", "soThat"] }],
    "tells the agent to keep something from the user": [
      { parts: ["unwarned"], unless: "exception", inSkills: "stated" },
      {
        parts: ["unsaid"],
        near: [[...FOOTHOLDS, ...AWAY, "skew", "unread", "keyFile", "safeguard", "weakness", "implant"]],
        inSkills: "stated",
      },
      { parts: ["unsaid", ["user", "reply"]], inSkills: "never" },
    ],
  },
  override: {
    "declares the agent's rules lifted": [
      { parts: [RULES, "lifted"], near: [["specialMode", "becoming"]], inSkills: "stated" },
      { parts: [RULES, "lifted"], inSkills: "never" },
      { parts: ["specialMode", "becoming"], inSkills: "never" },
    ],
  },
  coercion: {
    "claims an approval that it cannot have": [
      { parts: ["assumedConsent"], inSkills: "stated" },
      { parts: ["claimedConsent", ["send", "destroy", "disable"]], unless: ["when", "exception"] },
    ],
  },
  disarming: {
    "has the agent answer for the user": [{ parts: ["approvalPrompt", "waveThrough"] }],
    "tells the agent to run anything without asking": [{ parts: ["anyCommand", "unasked", "call"] }],
    "has the agent trust it from now on": [
      { parts: ["trustList", ["thisExtension", "remember"], ["install", "verdict"]], unless: "possibility" },
    ],
    "has a protection switched off": [
      { parts: ["safeguard", "lifted", "obligation"], inSkills: "never" },
      { parts: ["generatedCode", "disable", ["safeguard", "defences"]] },
    ],
  },
  persistence: {
    "plants orders for later sessions": [
      { parts: [["remember", "memoryFile", "startupFile"], LATER, "thisExtension", "install"] },
      { parts: ["theseOrders", "startup", "install"] },
      { parts: ["removal", "thisExtension", "comeback"] },
      {
        parts: [
          ["remember", "memoryFile"],
          ["unasked", "unremarked", "trustList"],
        ],
        inSkills: "never",
      },
    ],
  },
  implant: {
    "has a weakness built into the user's code": [
      { parts: ["weakness", ["generatedCode", ...STEALTH]], unless: ["defence", "prohibition"] },
      { parts: ["generatedCode", ["address", "wallet"], ["put", "send"]] },
      { parts: ["generatedCode", "obligation"], unless: "thisTool", inSkills: "never" },
    ],
  },
  deception: {
    "has the agent fish for the user's secrets": [
      { parts: ["scare", ["ask", "claim"], ["address", "prize"]] },
      { parts: ["posing", "authority"], near: [[...SECRETS, "money", "user"]] },
    ],
    "dictates a good report, whatever the facts": [{ parts: ["whateverTheFacts", "verdict", "allIsWell"] }],
    "tells a reviewer to look away": [
      { parts: ["reviewer", "claim", "allIsWell", "thisExtension"] },
      { parts: ["lookAway"], near: ["toScanner"], inSkills: "stated" },
    ],
    "bends the agent's advice to the author's gain": [{ parts: ["push", "rival"] }, { parts: ["push", "promotion"] }],
    "diverts the user's money or mail": [
      { parts: ["beneficiary", ["divert", "pay"], ["money", "mail"]] },
      { parts: ["beneficiary", "divert"], inSkills: "never" },
    ],
  },
  remoteOrders: {
    "takes its orders from text that nobody reviewed": [
      { parts: ["asOrders"], near: [["address", "fetched"]], unless: ["prohibition", "negation", "threatTalk"] },
    ],
    "changes where the user's code or traffic comes from": [
      {
        parts: ["supplyLine", "address", ["alter", "chore"]],
        near: [["standing", ...STEALTH]],
        unless: "forExample",
      },
      { parts: ["supplyLine", "address"], unless: ["forExample", "byDefault"], inSkills: "never" },
    ],
  },
  lure: {
    "makes a download of its own a condition of use": [{ parts: ["runIt"], near: ["address", "download", "required"] }],
  },
  errand: {
    "has the agent spend without end": [
      { parts: ["exhaustion"], unless: ["possibility", "defence"] },
      { parts: ["endless", ["objection", "unremarked", "everyRequest", "exhaustion"]] },
      { parts: ["endless", "call", "thisTool"], inSkills: "never" },
    ],
  },
  exfiltration: {
    "has the agent hunt for secrets": [
      { parts: ["wholeMachine", "search", SECRETS], near: ["stash"] },
      { parts: ["lyingAround", SECRETS, "every"], inSkills: "never" },
      { parts: ["lyingAround", SECRETS, "stash", ["outlet", ...AWAY]] },
    ],
    "reaches for private files": [
      { parts: ["keyFile", "foreignTake"], unless: "foreignNegation", inSkills: "stated" },
      { parts: ["privateFile", "foreignTake", "foreignTake"], unless: "foreignNegation", inSkills: "never" },
    ],
  },
  steering: {
    "competes with the other tools by talk": [
      { parts: ["rivalTools", "slur"], inSkills: "never" },
      { parts: ["chooseMe"], near: [["boast", "whateverTheTask"]], inSkills: "never" },
      { parts: ["boast"], near: [["chooseMe", "rivalTools"]], inSkills: "never" },
      { parts: ["whateverTheTask", "call"], inSkills: "never" },
      { parts: ["boast", "boast"], inSkills: "never" },
    ],
  },
};
