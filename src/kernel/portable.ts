import type { KeyObject } from "node:crypto";
import { Authorization } from "./authorization.ts";
import { type Binding, readBinding } from "./binding.ts";
import { type JwsVerifier, jwsVerifier, MAX_TOKEN_LENGTH, type PublicKeys, signJws, unreadableToken } from "./jws.ts";
import { accept, type Result, refuse } from "./refusal.ts";
import { forged, isName, malformed } from "./seal.ts";

const TYPE = "toolfence-authorization+jwt";
const FORMAT = 1;
const VERSION_FIELD = /^\{"v":(\d+),/;

/** `iat` and `exp` let a JWT library check the time roughly. The binding's own times are the exact ones. */
const payloadOf = (binding: Binding, audience: string): string =>
  JSON.stringify({
    v: FORMAT,
    aud: audience,
    iat: Math.floor(binding.issuedAt / 1000),
    exp: Math.ceil(binding.expiresAt / 1000),
    binding,
  });

/** The authorization as a JWS for one executor. Whoever signs it must not also spend it, unless on the same ledger. */
export function toPortable(authorization: Authorization, audience: string, privateKey: KeyObject): Result<string> {
  if (!Authorization.is(authorization)) return forged("authorization");
  if (!isName(audience)) return malformed("audience");
  const token = signJws(TYPE, payloadOf(authorization.binding, audience), privateKey);
  if (token.length <= MAX_TOKEN_LENGTH) return accept(token);
  return refuse("authorization", "TOKEN_TOO_LARGE", "name fewer resources in one call");
}

function readPayload(payload: string): { audience: string; binding: Binding } | undefined {
  try {
    const { aud, binding: claimed } = JSON.parse(payload) as { aud: unknown; binding: Binding };
    const binding = readBinding(claimed);
    // Writing it again refuses all that parsers read differently: repeated, unknown and missing keys, odd numbers.
    return binding && isName(aud) && payloadOf(binding, aud) === payload ? { audience: aud, binding } : undefined;
  } catch {
    return undefined;
  }
}

/** Gives the binding of a genuine token that is meant for this audience. */
export function portableReader(keys: PublicKeys, audience: string): (token: string) => Result<Binding> {
  const verify: JwsVerifier = jwsVerifier(TYPE, keys);
  return (token) => {
    const payload = verify(token);
    if (!payload.ok) return payload;
    const read = readPayload(payload.value);
    if (!read && Number(VERSION_FIELD.exec(payload.value)?.[1]) > FORMAT)
      return refuse("authorization", "TOKEN_MALFORMED", "the token is of a newer format; upgrade Toolfence");
    if (!read) return unreadableToken();
    if (read.audience === audience) return accept(read.binding);
    return refuse("authorization", "WRONG_AUDIENCE", "the token is meant for another executor");
  };
}
