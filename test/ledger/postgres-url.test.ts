import { expect, test } from "vitest";
import { readUrl } from "../../src/ledger/sql/postgres-url.ts";

test.each([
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
])("TLS falls back only on this machine: %s", (address, modes) => {
  const { targets } = readUrl(`postgres://${address}`);
  expect(targets.map((target) => new URLSearchParams(target.split("?")[1]).get("sslmode"))).toEqual(modes);
});
