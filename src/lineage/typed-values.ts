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

/** Those, and plain links. Quick rather than thorough: nothing is allowed for being missed here. */
export const typedValuesIn = (text: string): Iterable<string> => matchesOf(text, [EMAIL, IBAN, LINK]);
