import { expect, onTestFinished, test, vi } from "vitest";
import { envelope } from "../../src/mcp/message.ts";
import { Requester } from "../../src/mcp/requester.ts";
import { startStdioServer } from "../../src/mcp/upstream.ts";

test("a server that stops reading, with no client to pause, is ended before it fills the memory", async () => {
  const launch = { command: process.execPath, args: ["-e", "setTimeout(() => {}, 90_000)"] };
  const server = await startStdioServer(launch, { receive: () => {}, log: () => {} });
  onTestFinished(() => server.close());
  const message = envelope({ method: "note", params: { text: "a".repeat(16 * 1024 * 1024) } });
  for (let count = 0; count < 10; count++) server.send(message);
  expect(await server.ended).toBe("was ended by SIGTERM");
});

test("a request that is given up already, such as the form for a cancelled call, is not sent", async () => {
  const send = vi.fn();
  await expect(new Requester(send).request("ping", {}, { signal: AbortSignal.abort() })).rejects.toThrow("in time");
  expect(send).not.toHaveBeenCalled();
});
