import { createPublicKey, hash, type KeyObject, sign, verify } from "node:crypto";
import { accept, type Refused, type Result, refuse } from "./refusal.ts";

export const MAX_TOKEN_LENGTH = 262_144;

export interface PublicJwk {
  readonly kty: "OKP";
  readonly crv: "Ed25519";
  readonly x: string;
  /** Its RFC 7638 thumbprint. */
  readonly kid: string;
}

/** A JSON Web Key Set. */
export interface PublicKeys {
  readonly keys: readonly PublicJwk[];
}

export function publicJwk(key: KeyObject): PublicJwk {
  if (key.asymmetricKeyType !== "ed25519") throw new TypeError("only Ed25519 keys are supported");
  const x = key.export({ format: "jwk" }).x as string;
  const kid = hash("sha256", JSON.stringify({ crv: "Ed25519", kty: "OKP", x }), "base64url");
  return { kty: "OKP", crv: "Ed25519", x, kid };
}

const encode = (content: string | Buffer): string => Buffer.from(content).toString("base64url");
const headerOf = (type: string, kid: string): string => encode(JSON.stringify({ alg: "EdDSA", kid, typ: type }));

/** A compact JWS. `type` keeps what is signed for one purpose from passing for another. */
export function signJws(type: string, payload: string, privateKey: KeyObject): string {
  const signed = `${headerOf(type, publicJwk(privateKey).kid)}.${encode(payload)}`;
  return `${signed}.${encode(sign(null, Buffer.from(signed), privateKey))}`;
}

export const unreadableToken = (): Refused =>
  refuse("authorization", "TOKEN_MALFORMED", "the token is not in the one form that is accepted");

/** Gives the payload of a genuine token. */
export type JwsVerifier = (token: string) => Result<string>;

/** A header is looked up whole and never parsed, so a token cannot choose its algorithm or bring its own key. */
export function jwsVerifier(type: string, { keys }: PublicKeys): JwsVerifier {
  const byHeader = new Map<string, KeyObject>();
  for (const { kty, crv, x } of keys) {
    const key = createPublicKey({ key: { kty, crv, x }, format: "jwk" });
    byHeader.set(headerOf(type, publicJwk(key).kid), key);
  }
  return (token) => {
    if (typeof token !== "string" || token.length > MAX_TOKEN_LENGTH) return unreadableToken();
    const [header, payload, signature, ...more] = token.split(".");
    if (signature === undefined || more.length > 0) return unreadableToken();
    const key = byHeader.get(header as string);
    if (!key) return refuse("authorization", "KEY_UNKNOWN", "the token's header is not that of a trusted key");
    const [text, bytes] = [Buffer.from(payload as string, "base64url").toString(), Buffer.from(signature, "base64url")];
    // Decoders forgive padding and stray bits, which would give one token many spellings.
    if (encode(text) !== payload || encode(bytes) !== signature) return unreadableToken();
    if (verify(null, Buffer.from(`${header}.${payload}`), key, bytes)) return accept(text);
    return refuse("authorization", "SIGNATURE_INVALID", "the token's signature is wrong");
  };
}
