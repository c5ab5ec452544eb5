import { destinationOf, normalHost, plainUrl } from "../effects/destinations/normal-form.ts";
import type { Destination } from "../kernel/operation.ts";
import { normalName } from "./scope.ts";

/** Longer text names nothing, and is never remembered. */
const LONGEST_VALUE = 2048;

/** Ids, amounts and dates this short turn up everywhere by chance. */
export const isShortNumber = (text: string): boolean =>
  text.length < 16 &&
  /^[\d\s.,:#+/-]*$/.test(text) &&
  text.replace(/\D/g, "").length < 6 &&
  !/^(?:\d+\.){3}\d+$/.test(text);

/** Two destinations are the same exactly when their keys are. */
export function keyOf({ kind, value }: Pick<Destination, "kind" | "value">): string {
  if (kind === "url") return `url:${(plainUrl(value)?.href ?? value).replace(/^https?:\/\/|\/$/g, "")}`;
  return kind === "name" || kind === "account" ? `name:${normalName(value)}` : `${kind}:${value}`;
}

/** The keys of every destination that a whole value could be. */
export function possibleKeys(text: string): string[] {
  const value = text.trim();
  if (value === "" || value.length > LONGEST_VALUE) return [];
  const keys = new Set([keyOf(destinationOf("name", value, "")), keyOf(destinationOf("account", value, ""))]);
  if (/^[\d.]{7,15}\/\d\d?$|^[\da-f:]{2,39}\/\d{1,3}$/i.test(value)) keys.add(keyOf({ kind: "host", value }));
  if (/^[^\s/@]+[.:][^\s.]/.test(value) && /^\S+$/.test(value) && !isShortNumber(value)) {
    if (plainUrl(value)) keys.add(keyOf({ kind: "url", value }));
    const host = normalHost(value);
    if (host !== undefined) keys.add(keyOf({ kind: "host", value: host }));
  }
  return [...keys];
}

/** A short id means something only on the server that gave it out. */
export const onServer = (key: string, server: string): string =>
  key.startsWith("name:") && isShortNumber(key.slice(5)) ? `${key}\n${server}` : key;

const MAY_HOLD_ONE = /@|:\/\/|www\.|[A-Z]{2}\d{2} ?[A-Z\d]{4}/;
const EMAIL =
  /(?<![\p{L}\p{N}_.+=%!-])\w[\w.'+=-]{0,63}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,16}(?![\p{L}\p{N}@-]|\.[\p{L}\p{N}])/giu;
const IBAN = /\b[A-Z]{2}\d{2}(?:[A-Z\d]{8,30}|(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?)\b/g;
const LINK = /\b(?:https?:\/\/|www\.)[^\s<>"'`()[\]{}\\]{0,2000}[\w/=]/g;

function* matchesOf(text: string, patterns: readonly RegExp[]): Generator<string> {
  if (!MAY_HOLD_ONE.test(text)) return;
  for (const pattern of patterns) for (const [found] of text.matchAll(pattern)) yield found;
}

/** The email addresses and IBANs that stand whole in a text. */
export const addressesIn = (text: string): Iterable<string> => matchesOf(text, [EMAIL, IBAN]);

/** Those, and plain links. It is quick rather than thorough, since a value that it misses is not thereby vouched for. */
export const typedValuesIn = (text: string): Iterable<string> => matchesOf(text, [EMAIL, IBAN, LINK]);
