import { once } from "node:events";
import http from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { requestTo } from "../../src/sandbox/network/dial.ts";

test("a proxy's password is decoded, and a stray percent sign in it stays", async () => {
  const proxy = http.createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  onTestFinished(() => void proxy.close());
  await once(proxy, "listening");
  requestTo(new URL(`http://me:a%40b100%@127.0.0.1:${proxy.address().port}`), { agent: false }).end();
  const [{ headers }] = await once(proxy, "request");
  expect(headers["proxy-authorization"]).toBe(`Basic ${btoa("me:a@b100%")}`);
});
