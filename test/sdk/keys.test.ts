import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { jwsVerifier, publicJwk, signJws } from "../../src/kernel/jws.ts";
import { KeyRing, readPublicKeys } from "../../src/ledger/keys.ts";
import { project } from "../support/project.ts";

const signer = (ring, now) => publicJwk(ring.signingKey(now)).kid;

it("verifies what an old key signed until that key is removed", () => {
  const ring = new KeyRing(project().state);
  const [token, first] = [signJws("test", "text", ring.signingKey(100)), signer(ring, 100)];
  const verifies = () => jwsVerifier("test", ring.publicKeys())(token).ok;
  expect(ring.rotate(0, 101).kid).toBe(signer(ring, 101));
  expect(ring.list().map(({ privateKey }) => privateKey !== undefined)).toEqual([false, true]);
  expect(verifies()).toBe(true);
  expect([ring.remove("../ledger"), ring.remove(first), verifies()]).toEqual([false, true, false]);
});

it("publishes a delayed key before it signs", () => {
  const ring = new KeyRing(project().state);
  const [first, second] = [signer(ring, 100), ring.rotate(50, 200).kid];
  expect(ring.publicKeys().keys.map(({ kid }) => kid)).toEqual([first, second]);
  expect([signer(ring, 249), signer(ring, 250)]).toEqual([first, second]);
});

it("makes a new key when the one in force is removed", () => {
  const ring = new KeyRing(project().state);
  const [first, second] = [signer(ring, 100), ring.rotate(0, 200).kid];
  ring.remove(second);
  expect([first, second]).not.toContain(signer(ring, 300));
});

it("reads an export as editors save it, and names one that it cannot read", () => {
  const { state, write, cwd } = project();
  const ring = new KeyRing(state);
  ring.rotate();
  const text = JSON.stringify(ring.publicKeys(), null, 2);
  expect(readPublicKeys(write("a.json", `\ufeff${text.replaceAll("\n", "\r\n")}`))).toEqual(ring.publicKeys());
  expect(() => readPublicKeys(write("b.json", Buffer.from(text, "utf16le")))).toThrow(
    /b\.json is not a UTF-8 JSON set/,
  );
  expect(() => readPublicKeys(path.join(cwd, "c.json"))).toThrow("c.json does not exist");
});

it("manages keys from the command line, and never prints a private one", () => {
  const { run, state } = project();
  const [{ kid }] = JSON.parse(run(["keys", "export"]).stdout).keys;
  const file = path.join(state, "keys", `${kid}.jwk`);
  const stored = fs.readFileSync(file, "utf8");
  const { d } = JSON.parse(stored);
  if (process.platform !== "win32") expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  const next = run(["keys", "rotate", "--after", "60"]).stdout.trim();
  expect(run(["keys", "list"]).stdout).toMatch(new RegExp(`^${kid}  signing .*\n${next}  waiting `));
  expect(run(["keys", "remove", "-unknown"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no key with that id"),
  });
  expect(run(["keys", "remove", next]).status).toBe(0);
  expect(JSON.parse(run(["keys", "export"]).stdout).keys).toEqual([
    { kty: "OKP", crv: "Ed25519", x: expect.any(String), kid },
  ]);
  fs.writeFileSync(file, stored.replace('"d":"', '"d":'));
  const { status, stderr } = run(["keys", "list"]);
  expect([status, stderr.includes(file), stderr.includes(d.slice(0, 8))]).toEqual([2, true, false]);
});
