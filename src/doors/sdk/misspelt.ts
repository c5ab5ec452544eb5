import { distance } from "fastest-levenshtein";

const CALLER = ["subject", "tenant", "groups", "assurance", "intent", "expiresAt"];
const FACTS = ["effects", "destinations", "trustedOutput", "ask"];
const KEYS = {
  guard: ["config", "store", "log"],
  session: [...CALLER, "prompt", "id", "approve"],
  transport: [...CALLER, "server", "release", "session"],
  tool: [...FACTS, "server", "name", "description", "input", "run"],
  "tool's entry": FACTS,
} as const;

/** A misspelt option lifts its limit. It is not an error, since hosts pass objects that hold keys of their own too. */
export function warnOfMisspelt(what: keyof typeof KEYS, options: object, log: (line: string) => void): void {
  const known: readonly string[] = KEYS[what];
  for (const key of Object.keys(options).filter((key) => !known.includes(key))) {
    const meant = known.find((name) => !(name in options) && distance(key, name) <= (name.length > 4 ? 2 : 1));
    if (meant) log(`a ${what} has no option ${JSON.stringify(key)}, so it is ignored; did you mean "${meant}"?`);
  }
}
