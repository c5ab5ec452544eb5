import { expect, onTestFinished, test, vi } from "vitest";
import { readUrl } from "../../src/ledger/sql/postgres-url.ts";

const queriesOf = (address: string) =>
  readUrl(`postgres://${address}`).targets.map((target) => new URLSearchParams(target.split("?")[1]));
const modesOf = (address: string) => queriesOf(address).map((query) => query.get("sslmode"));

test.each([
  ["db.example.com/x", ["verify-full"]],
  ["db.example.com/x?ssl=0", [null]],
  ["localhost/x", [null]],
  ["ledger/x", [null]],
  ["10.0.0.7/x", [null]],
  ["ledger/x?sslmode=prefer", ["verify-full"]],
  ["db.example.com/x?sslmode=prefer", ["verify-full"]],
  ["db.example.com/x?sslmode=allow", ["verify-full"]],
  ["localhost.example.com/x?sslmode=prefer", ["verify-full"]],
  ["localhost/x?sslmode=prefer&host=db.example.com", ["verify-full"]],
  ["localhost/x?sslmode=prefer&sslrootcert=ca.pem", ["verify-full"]],
  ["localhost/x?sslmode=require", ["verify-full"]],
  ["localhost,db.example.com/x?sslmode=prefer", ["no-verify", "disable", "verify-full"]],
  ["[::1]/x?sslmode=allow", ["disable", "no-verify"]],
  ["/x?host=/run/postgresql&sslmode=prefer", ["no-verify", "disable"]],
  ["db.example.com/x?sslmode=require&uselibpqcompat=true", ["require"]],
  ["db.example.com/x?sslmode=disable", ["disable"]],
])("TLS falls back only on this machine: %s", (address, modes) => expect(modesOf(address)).toEqual(modes));

test("the environment gives the host and the mode that the URL leaves out", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("PGHOST", "/run/postgresql");
  expect(modesOf("/x")).toEqual([null]);
  vi.stubEnv("PGHOST", "db.example.com");
  expect(modesOf("/x")).toEqual(["verify-full"]);
  vi.stubEnv("PGSSLMODE", "disable");
  expect([modesOf("/x"), modesOf("/x?sslmode=require")]).toEqual([["disable"], ["verify-full"]]);
});

test("a plus sign and sslrootcert=system mean what they do in psql", () =>
  expect(Object.fromEntries(queriesOf("localhost/x?user=a+b&sslrootcert=system")[0])).toEqual({
    user: "a+b",
    host: "localhost",
    sslmode: "verify-full",
  }));
