import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { type PublicJwk, type PublicKeys, publicJwk } from "../kernel/jws.ts";
import { codeOf, Failure } from "../text/failure.ts";

const FORMAT = 1;
const SUFFIX = ".jwk";

export interface StoredKey {
  readonly jwk: PublicJwk;
  /** It signs from this time until a later key does. It verifies until it is removed. */
  readonly signsFrom: number;
  /** Erased by the first rotation that finds it superseded. */
  readonly privateKey: KeyObject | undefined;
}

const readJson = (file: string): unknown => JSON.parse(new TextDecoder().decode(fs.readFileSync(file)));

// No message quotes the error: that of a parser may hold part of the key.
function readKey(file: string): StoredKey {
  try {
    const { format, signsFrom, ...key } = readJson(file) as { format: number; signsFrom: number; d?: string };
    if (format > FORMAT)
      throw new Failure(`${file} has format version ${Number(format)}, which needs a newer Toolfence`);
    if (format !== FORMAT || !Number.isSafeInteger(signsFrom)) throw new TypeError();
    const privateKey = key.d === undefined ? undefined : createPrivateKey({ key, format: "jwk" });
    return { jwk: publicJwk(privateKey ?? createPublicKey({ key, format: "jwk" })), signsFrom, privateKey };
  } catch (error) {
    if (error instanceof Failure) throw error;
    const cause = codeOf(error) === "EACCES" ? "may not be read" : "is not a signing key";
    throw new Failure(`${file} ${cause}`);
  }
}

export const signerAt = (keys: readonly StoredKey[], now: number): StoredKey | undefined =>
  keys.findLast(({ signsFrom }) => signsFrom <= now);

/** The Ed25519 keys in a state folder. A key is a file, so processes that add keys at once lose none. */
export class KeyRing {
  readonly #folder: string;

  constructor(stateFolder: string) {
    this.#folder = path.join(stateFolder, "keys");
  }

  /** Earliest first. */
  list(): StoredKey[] {
    const names = fs.existsSync(this.#folder) ? fs.readdirSync(this.#folder).sort() : [];
    return names
      .filter((name) => name.endsWith(SUFFIX))
      .map((name) => readKey(path.join(this.#folder, name)))
      .sort((a, b) => a.signsFrom - b.signsFrom);
  }

  publicKeys(): PublicKeys {
    return { keys: this.list().map(({ jwk }) => jwk) };
  }

  /** Makes a key if none can sign. */
  signingKey(now = Date.now()): KeyObject {
    return signerAt(this.list(), now)?.privateKey ?? this.#add(now);
  }

  /** A delay gives verifiers time to learn the new key before it signs. */
  rotate(delayMs = 0, now = Date.now()): PublicJwk {
    const signsFrom = Math.max(now + delayMs, (signerAt(this.list(), now)?.signsFrom ?? 0) + 1);
    const added = publicJwk(this.#add(signsFrom));
    const keys = this.list();
    const current = signerAt(keys, delayMs === 0 ? signsFrom : now);
    for (const key of keys) {
      if (current && key.privateKey && key.signsFrom < current.signsFrom)
        this.#write({ ...key, privateKey: undefined });
    }
    return added;
  }

  /** What it signed no longer verifies. False if there is no such key. */
  remove(kid: string): boolean {
    const known = this.list().some(({ jwk }) => jwk.kid === kid);
    if (known) fs.rmSync(this.#fileOf(kid));
    return known;
  }

  #fileOf(kid: string): string {
    return path.join(this.#folder, kid + SUFFIX);
  }

  #add(signsFrom: number): KeyObject {
    const { privateKey } = generateKeyPairSync("ed25519");
    this.#write({ jwk: publicJwk(privateKey), signsFrom, privateKey });
    return privateKey;
  }

  #write({ jwk, signsFrom, privateKey }: StoredKey): void {
    const file = this.#fileOf(jwk.kid);
    const draft = `${file}.${process.pid}`;
    const text = JSON.stringify({ format: FORMAT, signsFrom, ...jwk, d: privateKey?.export({ format: "jwk" }).d });
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, `${text}\n`, { mode: 0o600, flush: true });
    fs.renameSync(draft, file);
  }
}

/** Reads what `toolfence keys export` printed. */
export function readPublicKeys(file: string): PublicKeys {
  try {
    const { keys } = readJson(file) as PublicKeys;
    return { keys: keys.map(({ kty, crv, x }) => publicJwk(createPublicKey({ key: { kty, crv, x }, format: "jwk" }))) };
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "does not exist" : "is not a UTF-8 JSON set of Ed25519 keys";
    throw new Failure(`${file} ${cause}; make it with \`toolfence keys export\``);
  }
}
