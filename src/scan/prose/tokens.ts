const LETTER = 1;
const INNER = 2;
const LEADING = 4;
const SINGLE = 8;
const COLON = 0x3a;
const SLASH = 0x2f;
const LONGEST_LEAD = 3;
const ADDRESS = /(?:https?|wss?|s3|gs|s?ftp):\/\/[^\s"'`<>)\]]+/y;
const IS_BIG_ENDIAN = new Uint8Array(Uint16Array.of(1).buffer)[0] === 0;

/** What each UTF-16 code unit can be in a token. */
const ROLES = new Uint8Array(0x10000)
  .fill(LETTER | INNER, 0xc0, 0x2000)
  .fill(SINGLE, 0x3040, 0x3100)
  .fill(SINGLE, 0x3400, 0xa000)
  .fill(SINGLE, 0xac00, 0xd7b0);
for (const [role, characters] of [
  [LETTER | INNER, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"],
  [INNER, ".~$%@/\\'-"],
  [LEADING, "~$%./+"],
  [SINGLE, ",;:.!?()|\"'`-\u2013\u2014\u3001\u3002"],
] as const) {
  for (const character of characters) (ROLES[character.charCodeAt(0)] as number) |= role;
}

const mix = (hash: number, unit: number): number => Math.imul(hash ^ unit, 0x9e3779b1 | 0);

/**
 * Steps through the tokens of a text. A token is an address, a run of letters with the punctuation of paths inside it,
 * one ideograph, or one mark. Unlike a pattern, this makes no string of a token, and most tokens never need one.
 */
export class Cursor {
  readonly text: string;
  /** The text's code units, and a zero to end the last token. */
  readonly units: Uint16Array;
  start = 0;
  end = 0;
  hash = 0;

  constructor(text: string) {
    const bytes = Buffer.allocUnsafe(2 * text.length + 2);
    bytes.fill(0, bytes.write(text, "utf16le"));
    if (IS_BIG_ENDIAN) bytes.swap16();
    this.text = text;
    this.units = new Uint16Array(bytes.buffer, bytes.byteOffset, text.length + 1);
  }

  /** Moves to the next token, if one begins before `limit`. */
  next(limit: number): boolean {
    const { units } = this;
    for (let start = this.end; start < limit; start++) {
      const roles = ROLES[units[start] as number] as number;
      if (roles === 0) continue;
      const letter = roles & LEADING ? this.#afterLead(start) : start;
      if ((ROLES[units[letter] as number] as number) & LETTER) this.#takeWord(start, letter);
      else if (roles & SINGLE) this.#take(start, start + 1, mix(0, units[start] as number));
      else continue;
      return true;
    }
    return false;
  }

  #afterLead(start: number): number {
    let at = start + 1;
    while (at < start + LONGEST_LEAD && (ROLES[this.units[at] as number] as number) & LEADING) at++;
    return at;
  }

  #takeWord(start: number, letter: number): void {
    const { units } = this;
    let hash = letter - start;
    let end = letter;
    for (; (ROLES[units[end] as number] as number) & INNER; end++) hash = mix(hash, units[end] as number);
    this.#take(start, end, hash);
    if (units[end] === COLON && units[end + 1] === SLASH) this.#takeAddress();
  }

  #takeAddress(): void {
    ADDRESS.lastIndex = this.start;
    if (!ADDRESS.test(this.text)) return;
    this.#take(this.start, ADDRESS.lastIndex, this.units.subarray(this.start, ADDRESS.lastIndex).reduce(mix));
  }

  #take(start: number, end: number, hash: number): void {
    this.start = start;
    this.end = end;
    // Small enough for the engine to keep unboxed.
    this.hash = hash >>> 2;
  }
}
