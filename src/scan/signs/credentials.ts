import type { Fact } from "../../effects/facts.ts";
import { CREDENTIAL_MENTIONS } from "../../knowledge/credentials.ts";

/** The noun for the credentials that a text names, if it names any. */
export const credentialsIn = (text: string): string | undefined => CREDENTIAL_MENTIONS.whatIn(text);

/** The noun for the stored credentials that a fact reads. Signing in with a key, as `ssh -i` does, is not reading it. */
export function credentialsReadBy(fact: Fact): string | undefined {
  if (fact.kind === "secret" && fact.source === "keychain") return "the keychain";
  if (fact.kind === "secret" && fact.source === "keychain-entry") return "an entry of the keychain";
  if (fact.kind !== "file" || (fact.access !== "read" && fact.access !== "search")) return undefined;
  return fact.how === undefined || fact.how === "select" ? credentialsIn(fact.path) : undefined;
}
