import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import * as z from "zod";
import vectors from "../../docs/portable-vectors.json" with { type: "json" };
import { type PublicKeys, publicJwk, signJws } from "../../src/kernel/jws.ts";
import { portableReader } from "../../src/kernel/portable.ts";
import { JSON_TOKENS } from "./json.ts";
import { damaged, soup, target } from "./target.ts";

// The payload as docs/portable-format.md gives it. Parsing puts members in this order.
const EFFECTS = ["read", "write", "delete", "send", "pay", "execute", "admin"] as const;
const name = z
  .string()
  .min(1)
  .max(1024)
  .refine((text) => text.isWellFormed());
const count = z.int().min(0);
const names = (...keys: string[]): Record<string, typeof name> => Object.fromEntries(keys.map((key) => [key, name]));
const rises = <T>(ranks: readonly T[]): boolean => ranks.slice(1).every((rank, at) => (ranks[at] as T) < rank);
const resource = z.object({ kind: z.enum(["path", "url", "host", "email", "account", "name"]), value: z.string() });
const PAYLOAD = z
  .object({
    ...{ v: z.literal(1), aud: z.literal("payments"), iat: count, exp: count },
    binding: z.object({
      ...names("id", "replayId"),
      ...{ consumptionId: name.nullable(), generation: count },
      ...names("subject", "tenant", "session"),
      delegation: z.array(name),
      ...names("server", "tool", "toolDigest", "requestDigest", "registryVersion", "policyVersion"),
      scope: z.object({
        effects: z
          .array(z.enum(EFFECTS))
          .min(1)
          .refine((all) => rises(all.map((effect) => EFFECTS.indexOf(effect)))),
        resources: z.array(resource).refine((all) => rises(all.map(({ kind, value }) => `${kind}:${value}`))),
      }),
      approval: z.object(names("id", "approver")).nullable(),
      obligations: z.array(z.object(names("name", "value"))),
      ...{ issuedAt: count, expiresAt: count },
    }),
  })
  .refine(
    ({ iat, exp, binding: { issuedAt, expiresAt } }) =>
      iat === Math.floor(issuedAt / 1000) &&
      exp === Math.ceil(expiresAt / 1000) &&
      Math.abs(expiresAt - issuedAt) <= 300_000,
  );

function isSpecified(text: string): boolean {
  try {
    return JSON.stringify(PAYLOAD.parse(JSON.parse(text))) === text;
  } catch {
    return false;
  }
}

const { token: genuine } = vectors.defaults;
const payload = Buffer.from(genuine.split(".")[1] ?? "", "base64url").toString();
const readGenuine = portableReader(vectors.keys as PublicKeys, "payments");
const { privateKey } = generateKeyPairSync("ed25519");
const readSigned = portableReader({ keys: [publicJwk(privateKey)] }, "payments");

const KEYS = [...new Set(Array.from(payload.matchAll(/"(\w+)":/g), ([, key]) => key))];
const ODD = [
  undefined,
  null,
  "",
  "x",
  "x".repeat(1025),
  "\ud800",
  0,
  -1,
  1.5,
  2 ** 53,
  true,
  [],
  [""],
  ["pay", "read"],
  ["read", "pay"],
  [null],
  {},
];

/** The payload with one member replaced or left out. */
const edited = fc
  .tuple(fc.constantFrom(...KEYS), fc.constantFrom(...ODD))
  .map(([chosen, odd]) => JSON.stringify(JSON.parse(payload), (key, value) => (key === chosen ? odd : value)));

export const PORTABLE = [
  target("portable authorizations, damaged", damaged(fc.constant(genuine), soup([..."Aa0-_.= "], 3)), (token) => {
    const read = readGenuine(token);
    assert.equal(read.ok, token === genuine);
    return read.ok ? "unchanged" : read.refusal.code;
  }),
  // Signed again after the damage, so that the payload's reader is reached.
  target(
    "portable authorizations, signed but malformed",
    fc.oneof(edited, damaged(fc.constant(payload), soup(JSON_TOKENS, 3))),
    (text) => {
      const read = readSigned(signJws("toolfence-authorization+jwt", text, privateKey));
      assert.equal(read.ok, isSpecified(text.toWellFormed()));
      if (read.ok) assert.deepEqual(read.value, JSON.parse(text.toWellFormed()).binding);
      return read.ok ? "accepted" : read.refusal.code;
    },
  ),
];
