import { once } from "node:events";
import fs from "node:fs";
import { expect, test } from "vitest";
import { eventually, proxied } from "../support/raw-client.ts";

test("a client that vanishes leaves every call with its outcome", async () => {
  const { call, child, exited, place } = await proxied();
  await call("echo");
  child.stdout.destroy();
  void call("note", { script: { hang: true, lines: ['{"jsonrpc":"2.0","method":"notifications/message"}'] } });
  await exited;
  const outcomes = place.records().flatMap(({ outcome }) => outcome ?? []);
  expect(outcomes.sort()).toEqual(["ok", "unknown"]);
});

test("a client that does not want the log is still served", async () => {
  const { call, child, exited } = await proxied();
  child.stderr.destroy();
  const calls = async () => {
    await call("echo", { script: { lines: ["a banner"] } });
    return (await call("echo")).result.content[0].text;
  };
  expect(await Promise.race([calls(), exited])).toBe("ok");
});

test("a signal ends the proxy though its client has stopped reading", async () => {
  const { call, child } = await proxied();
  await call("echo");
  child.stdout.pause();
  void call("echo", { script: { repeat: 2_000_000 } });
  await eventually(() => expect(child.stdout.readableLength).toBeGreaterThan(0));
  child.kill("SIGTERM");
  const left = await once(child, "exit", { signal: AbortSignal.timeout(25_000) }).catch(() => "it stayed");
  child.stdout.destroy();
  expect(left).toEqual([0, null]);
});

test("a proxy that ends does not bring back a state folder that was removed", async () => {
  const { call, close, place } = await proxied();
  await call("echo");
  fs.rmSync(place.state, { recursive: true });
  expect(await close()).toBe(0);
  expect(fs.existsSync(place.state)).toBe(false);
});

test("a proxy with 30 MB queued for a stuck server ends when its client goes", async () => {
  const { call, send, child, exited } = await proxied();
  await call("echo", { script: { stall: true } });
  const notice = { method: "notifications/message", params: { data: "x".repeat(10_000_000) } };
  for (let sent = 0; sent < 3; sent++) send(notice);
  child.stdin.end();
  expect(await exited).toEqual([0, null]);
}, 45_000);
