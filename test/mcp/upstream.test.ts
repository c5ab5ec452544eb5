import { expect, onTestFinished, test } from "vitest";
import { envelope } from "../../src/mcp/message.ts";
import { startStdioServer } from "../../src/mcp/upstream.ts";

test("a server that stops reading, with no client to pause, is ended before it fills the memory", async () => {
  const launch = { command: process.execPath, args: ["-e", "setTimeout(() => {}, 90_000)"] };
  const server = await startStdioServer(launch, { receive: () => {}, log: () => {} });
  onTestFinished(() => server.close());
  const message = envelope({ method: "note", params: { text: "a".repeat(16 * 1024 * 1024) } });
  for (let count = 0; count < 10; count++) server.send(message);
  expect(await server.ended).toBe("was ended by SIGTERM");
});
