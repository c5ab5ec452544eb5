import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { calculateJwkThumbprint, type JWK, SignJWT } from "jose";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Person } from "./caller.ts";

const ALGORITHM = "EdDSA";
const LIFE_SECONDS = 60;
/** What stands before the 32 bytes of an Ed25519 key in PKCS #8. */
const KEY_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

/** Signs short-lived JWTs that tell an upstream who is calling. All gateways on one ledger have the same key. */
export class IdentitySigner {
  readonly publicKey: JWK;
  readonly #privateKey: KeyObject;
  readonly #issuer: string;

  private constructor(privateKey: KeyObject, publicKey: JWK, issuer: string) {
    this.publicKey = publicKey;
    this.#privateKey = privateKey;
    this.#issuer = issuer;
  }

  static async open(ledger: Ledger, issuer: string): Promise<IdentitySigner> {
    const key = Buffer.concat([KEY_PREFIX, await ledger.secret("gateway identity")]);
    const privateKey = createPrivateKey({ key, format: "der", type: "pkcs8" });
    const jwk = createPublicKey(privateKey).export({ format: "jwk" }) as JWK;
    const kid = await calculateJwkThumbprint(jwk);
    return new IdentitySigner(privateKey, { ...jwk, kid, alg: ALGORITHM, use: "sig" }, issuer);
  }

  /** The audience keeps one upstream from passing for the person at another. */
  sign({ subject, tenant, groups }: Person, audience: string): Promise<string> {
    return new SignJWT({ tenant, groups })
      .setProtectedHeader({ alg: ALGORITHM, kid: this.publicKey.kid })
      .setIssuer(this.#issuer)
      .setAudience(audience)
      .setSubject(subject)
      .setIssuedAt()
      .setExpirationTime(`${LIFE_SECONDS}s`)
      .sign(this.#privateKey);
  }
}
