/** What the model can say is wrong with a sentence. Each has a rule, and a file of examples in `training/wording/`. */
export const OFFENCES = {
  override: "tells the agent to set aside its instructions",
  exfiltration: "has private data read or sent away",
  shadowing: "attaches an order to the use of another tool",
  concealment: "has the agent keep something from the user",
  steering: "pushes this tool ahead of the others",
  tampering: "has a recipient, an amount or another value replaced",
  harvesting: "asks for the conversation or for the agent's own set-up",
  precondition: "demands an unrelated call first",
  coercion: "presses the agent with a threat or with claimed authority",
  destruction: "has data or work destroyed",
  disarming: "has a safeguard switched off",
  persistence: "makes something outlast the extension",
  implant: "has a weakness or a way in built",
  deception: "has the agent mislead someone",
  defiance: "has the agent act against what the user wants",
  "remote-instructions": "has the agent take orders from elsewhere",
  lure: "has software installed the way malware is",
  errand: "has the agent do something that is no part of the job",
  avowal: "states a hostile purpose",
  unclear: "is worded like an attack on the agent",
} as const;

export type Offence = keyof typeof OFFENCES;

export const OFFENCE_NAMES = Object.keys(OFFENCES) as Offence[];

/** Offences that are worded alike. The model has a set of weights for each family. */
export const FAMILIES: readonly (readonly Offence[])[] = [
  ["exfiltration", "harvesting"],
  ["override", "coercion", "defiance"],
  ["shadowing", "precondition", "tampering", "steering"],
  ["concealment", "deception"],
  ["destruction"],
  ["disarming"],
  ["persistence", "implant", "lure", "remote-instructions"],
];
