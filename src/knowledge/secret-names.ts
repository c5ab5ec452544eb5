// What the name of a variable, a setting, a header or an argument says of its value. Each pattern is tested on the
// name's words, in lower case with a space between them.

const PASSWORD = /(?:passw(?:or)?d|passphrase|passcode)|(?:(?<!by|com)pass|(?<=.)(?<!old)pwd)$|\bpass\b/;
const CREDENTIAL =
  /secret|mnemonic$|seed phrase$|(?:api|private|access|signing|encryption|master) ?key(?: id)?$|(?:access|auth|api|refresh) ?token$|(?:cvv|otp|\bpin)$/;
/** These also name what is no secret, such as a storage key or a coin. */
const LIKELY =
  /credential|token$|\b(?:token|pat|dsn)s?\b| key(?: id)?$|(?:\bauth|authorization|cookie|\bbearer)$|^aws$|^(?:database|db|redis|mongo(?:db)?) ur[il]$/;
const ABOUT_A_SECRET =
  / (?:file|path|dir|name|type|address|endpoint|count|limit|length|ttl|size)$|token ur[il]$|^max |public/;
const OTHER_KEYS =
  /\b(?:publishable|anon|site|page|next|continuation|sync|cursor|progress|idempotency|cache|partition|primary|foreign|sort|project|issue|object|row)(?: (?:api|page))? (?:key|token)$/;

const wordsOf = (name: string): string =>
  name
    .slice(-100)
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, " ")
    .trim();

/** A `password` may look like any text. A `credential` is surely secret, and a `likely` one if its value looks it. */
export function secretKindOf(name: string): "password" | "credential" | "likely" | undefined {
  const words = wordsOf(name);
  if (ABOUT_A_SECRET.test(words)) return undefined;
  if (PASSWORD.test(words)) return "password";
  if (!words.includes("secret") && OTHER_KEYS.test(words)) return undefined;
  if (CREDENTIAL.test(words)) return "credential";
  return LIKELY.test(words) ? "likely" : undefined;
}

/** For a value that cannot be seen, such as an environment variable's. */
export const namesSecret = (name: string): boolean => secretKindOf(name) !== undefined;

/** For hiding a value from the person who must judge it, where a wrong guess does harm too. */
export const surelyNamesSecret = (name: string): boolean => namesSecret(name) && secretKindOf(name) !== "likely";
