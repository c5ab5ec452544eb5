import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { CompactSign, calculateJwkThumbprint, createLocalJWKSet, decodeJwt, jwtVerify } from "jose";
import { describe, expect, it } from "vitest";
import published from "../../docs/portable-vectors.json" with { type: "json" };
import { delegate } from "../../src/kernel/intent.ts";
import { jwsVerifier, publicJwk, signJws } from "../../src/kernel/jws.ts";
import { toPortable } from "../../src/kernel/portable.ts";
import { bindingToSpend, portableValidator } from "../../src/kernel/validation.ts";
import { account, codeOf, doing, must, NOW, world } from "./world.ts";

const TYPE = "toolfence-authorization+jwt";
const { privateKey } = generateKeyPairSync("ed25519");

function signed() {
  const keys = { keys: [publicJwk(privateKey)] };
  const { authorization, request } = world({
    approval: {},
    terms: { consumptionId: "invoice-7" },
    issuance: { lifetimeMs: 300_000 },
    evaluation: { obligations: [{ name: "etag", value: "7" }] },
    delegate: (parent, claims) => delegate(parent, "sub", claims),
  });
  const token = must(toPortable(authorization, "payments", privateKey));
  const call = { server: "bank", tool: "transfer", arguments: request.text };
  const check = (given, expected = {}) => portableValidator(keys, "payments")(given, { ...call, ...expected }, NOW);
  return { keys, authorization, binding: authorization.binding, token, check };
}

/** Copies of a value, each with one leaf replaced. */
function* variants(value, replace) {
  if (typeof value !== "object") return yield replace(value);
  for (const [key, item] of Object.entries(value)) {
    for (const changed of variants(item, replace)) yield Object.assign(structuredClone(value), { [key]: changed });
  }
}

describe("the published vectors", () => {
  const { defaults } = published;

  it.each(published.vectors)("$name: $result", (vector) => {
    const { token, audience, now } = { ...defaults, ...vector };
    const expected = { ...defaults.expected, ...vector.expected };
    expect(codeOf(portableValidator(published.keys, audience)(token, expected, now))).toBe(vector.result);
  });

  it("are what is issued today", () => {
    expect(decodeJwt(defaults.token).binding).toEqual(world().authorization.binding);
  });

  it("get the same answer from jose wherever JWS and JWT decide it", async () => {
    const decided = ["ok", "SIGNATURE_INVALID", "WRONG_AUDIENCE", "EXPIRED"];
    for (const vector of published.vectors.filter(({ result }) => decided.includes(result))) {
      const { token, audience, now } = { ...defaults, ...vector };
      const options = { audience, typ: TYPE, algorithms: ["EdDSA"], currentDate: new Date(now) };
      const [{ status }] = await Promise.allSettled([jwtVerify(token, createLocalJWKSet(published.keys), options)]);
      expect([vector.name, status]).toEqual([vector.name, vector.result === "ok" ? "fulfilled" : "rejected"]);
    }
  });
});

describe("a portable authorization", () => {
  it("arrives whole and can be spent", () => {
    const { binding, token, check } = signed();
    expect(must(bindingToSpend(must(check(token)), NOW))).toEqual(binding);
  });

  it("is byte for byte what jose signs, under the key's thumbprint", async () => {
    const { keys, token } = signed();
    const header = { alg: "EdDSA", kid: await calculateJwkThumbprint(keys.keys[0]), typ: TYPE };
    const payload = Buffer.from(token.split(".")[1], "base64url");
    expect(await new CompactSign(payload).setProtectedHeader(header).sign(privateKey)).toBe(token);
  });

  it("rejects a change to any bound field", () => {
    const { binding, token, check } = signed();
    const [header, , signature] = token.split(".");
    const changed = [...variants(decodeJwt(token), (leaf) => leaf + 1)];
    expect(changed.length).toBeGreaterThan(Object.keys(binding).length);
    for (const payload of changed) {
      const forged = `${header}.${Buffer.from(JSON.stringify(payload)).toString("base64url")}.${signature}`;
      expect(codeOf(check(forged))).toBe("SIGNATURE_INVALID");
    }
  });

  it("has one spelling", () => {
    const { token, check } = signed();
    const place = fc.oneof(fc.nat(token.length), fc.integer({ min: token.length - 2, max: token.length }));
    fc.assert(
      fc.property(place, fc.nat(1), fc.string({ maxLength: 1 }), (at, cut, added) => {
        const edited = token.slice(0, at) + added + token.slice(at + cut);
        expect(check(edited).ok).toBe(edited === token);
      }),
    );
  });

  it("rejects a signed payload with any member of the wrong type", () => {
    const { token, check } = signed();
    const wrong = [...variants(decodeJwt(token), () => true), ...variants(decodeJwt(token), (leaf) => [leaf])];
    for (const payload of [...wrong, null, []]) {
      expect(codeOf(check(signJws(TYPE, JSON.stringify(payload), privateKey)))).toBe("TOKEN_MALFORMED");
    }
  });

  it.each(["tenant", "subject", "session", "generation", "toolDigest", "registryVersion", "policyVersion"])(
    "is compared with the %s that the executor expects",
    (field) => {
      const { binding, token, check } = signed();
      const codes = [binding[field], "other", undefined].map((value) => codeOf(check(token, { [field]: value })));
      expect(codes).toEqual(["ok", "BINDING_MISMATCH", "BINDING_MISMATCH"]);
    },
  );

  it("needs an audience and an Ed25519 key", () => {
    const { authorization } = signed();
    expect(codeOf(toPortable(authorization, "", privateKey))).toBe("CLAIM_INVALID");
    const other = generateKeyPairSync("ed448");
    expect(() => toPortable(authorization, "payments", other.privateKey)).toThrow("only Ed25519");
    expect(() => portableValidator({ keys: [other.publicKey.export({ format: "jwk" })] }, "a")).toThrow("only Ed25519");
  });

  it("is limited in size, on both sides", () => {
    const { keys } = signed();
    const huge = world({ tool: doing({ effects: ["pay"], destinations: [account("A".repeat(200_000))] }) });
    expect(codeOf(toPortable(huge.authorization, "payments", privateKey))).toBe("TOKEN_TOO_LARGE");
    const verify = jwsVerifier(TYPE, keys);
    const sized = (length) => "a.b.".padEnd(length, "c");
    expect([sized(262_144), sized(262_145), null].map((given) => codeOf(verify(given)))).toEqual([
      "KEY_UNKNOWN",
      "TOKEN_MALFORMED",
      "TOKEN_MALFORMED",
    ]);
  });
});
