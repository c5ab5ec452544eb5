import { expect, it } from "vitest";
import { proxyFor, userProxyIn } from "../../src/sandbox/network/dial.ts";
import { accessTo, mayUseAddress, onlyFetches } from "../../src/sandbox/network/rules.ts";

// These are decisions alone. Nothing here connects.

const rules = {
  send: ["git.corp.test", "*.apps.test", "db.test:5432", "10.9.0.0/16"],
  fetch: ["docs.test", "mirror.test", "*"],
  configured: ["mirror.test"],
};

it.each([
  ["a.apps.test", "93.184.216.34", true],
  ["a.apps.test", "10.0.0.1", false],
  ["a.apps.test", "10.9.3.4", true],
  ["a.apps.test", "::ffff:192.168.0.1", false],
  ["a.apps.test", "fd12::1", false],
  ["a.apps.test", "64:ff9b::a00:1", false],
  ["docs.test", "192.168.1.1", false],
  ["mirror.test", "192.168.1.1", true],
  ["git.corp.test", "10.0.0.1", true],
  ["git.corp.test", "169.254.169.254", false],
  ["git.corp.test", "100.100.100.200", false],
  ["git.corp.test", "168.63.129.16", false],
  ["git.corp.test", "fd00:ec2::254", false],
  ["git.corp.test", "127.0.0.1", false],
  ["git.corp.test", "::ffff:127.0.0.53", false],
  ["git.corp.test", "::", false],
  ["10.0.0.1", "10.0.0.1", false],
])("%s may be reached at %s: %s", (hostname, address, expected) => {
  expect(mayUseAddress(rules, { hostname, port: 443 }, address)).toBe(expected);
});

it("grants a host by its whole name, and by its port if it has one", () => {
  const access = (hostname: string, port = 443) => accessTo({ ...rules, fetch: ["docs.test"] }, { hostname, port });
  expect([access("db.test", 5432), access("docs.test"), access("a.apps.test")]).toEqual(["send", "fetch", "send"]);
  expect([access("db.test"), access("docs.test.evil.test"), access("xapps.test")].filter(Boolean)).toEqual([]);
});

it.each([
  ["GET", "/a?b", false, true],
  ["GET", "/a", true, false],
  ["PUT", "/pkg", false, false],
  ["POST", "/acme/site.git/git-upload-pack", true, true],
  ["POST", "/acme/site.git/git-receive-pack", true, false],
  ["POST", "/gists?/git-upload-pack", true, false],
  ["POST", "/-/npm/v1/security/advisories/bulk", true, true],
  ["POST", "/-/npm/v1/security/../../user", true, false],
])("%s %s (body: %s) only fetches: %s", (method, path, hasBody, expected) => {
  expect(onlyFetches(method, path, hasBody)).toBe(expected);
});

it("reads the user's proxy as curl does", () => {
  const proxy = userProxyIn({ HTTPS_PROXY: "proxy.test:3128", no_proxy: ".corp.test, 10.0.0.0/8" });
  const via = (hostname: string, scheme = "https" as const) => proxyFor(proxy, scheme, { hostname, port: 443 })?.host;
  expect([via("a.test"), via("git.corp.test"), via("corp.test"), via("10.1.1.1"), via("a.test", "http")]).toEqual([
    "proxy.test:3128",
    ...Array(4).fill(undefined),
  ]);
});
