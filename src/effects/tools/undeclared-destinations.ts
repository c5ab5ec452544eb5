import type { Destination, Effect } from "../../kernel/operation.ts";
import { setOf } from "../../text/words.ts";
import { destinationOf, normalEmail, normalIban } from "../destinations/normal-form.ts";
import { hasAny, wordsOf } from "./infer/vocabulary.ts";

/** Arguments that a person reads, so that an address in them is only mentioned. */
const PROSE = setOf(`body text content message description comment note summary html markdown caption prompt
  query question reason memo detail patch diff code`);
/** Prose too, until a line break starts another header. */
const HEADING = setOf("subject title");
const HAS_DOMAIN = /@(?!\dx\.)[^@]{0,253}\.\p{L}/u;
const PHONE = /^\+\d[\d ()-]{7,20}$/;
const WALLET = /^0x[\da-f]{40}$/i;
const WHOLE_URL = /^[a-z][a-z\d+.-]{0,30}:\/\/\S+$/i;
const CLIMBS = /(?:^|[/\\])(?:\.|%2e){2}(?:[/\\]|%2f|$)/i;

function isProse(text: string, field: string): boolean {
  const key = wordsOf(field.split("/").findLast((step) => !/^\d+$/.test(step)) ?? "").slice(-1);
  return hasAny(key, PROSE) || (hasAny(key, HEADING) && !/[\r\n]/.test(text));
}

/**
 * Whom an argument may name although it is not known to be a destination: no list of arguments' names is complete.
 * These only ever add a condition.
 */
export function undeclaredDestinationsIn(written: string, field: string, effects: readonly Effect[]): Destination[] {
  const text = written.trim();
  if (normalEmail(text)) return [destinationOf("email", text, field)];
  if (PHONE.test(text)) return [destinationOf("name", text, field)];
  if (effects.includes("pay") && (normalIban(text) || WALLET.test(text)))
    return [destinationOf("account", text, field)];
  if (WHOLE_URL.test(text)) return [destinationOf("url", text, field)];
  if (!(text.includes("@") || CLIMBS.test(text)) || isProse(text, field)) return [];
  // Servers paste such values into a URL, where `..` leads out of the repository or project that was vouched for.
  if (CLIMBS.test(text)) return [{ kind: "name", value: text, field }];
  return text
    .split(/[\s,;:<>()]+/)
    .filter((word) => HAS_DOMAIN.test(word))
    .map((address) => destinationOf("email", address, field));
}
