import { Client as Client2 } from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer as Server1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport as Http1 } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { WebStandardStreamableHTTPServerTransport as Http2, McpServer as Server2 } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { guardTransport } from "../../src/doors/sdk/mcp.ts";
import { app, BOSS, THIEF } from "./app.ts";

const config = { scope: { emails: [BOSS.to] } };
const codeOf = (result) => result._meta?.["toolfence/refusal"]?.code ?? result.content[0].text;

describe.each([
  ["1", Server1, Http1],
  ["2", Server2, Http2],
])("a server on the MCP SDK %s", (_, Server, Http) => {
  async function connect(guard, { release = "1", description = "Sends an email", http = false, answer } = {}) {
    const [server, send] = [new Server({ name: "mail", version: release }), vi.fn()];
    server.registerTool(
      "send_email",
      { description, inputSchema: z.object({ to: z.string() }) },
      async (args, context) => {
        const progressToken = (context.mcpReq ?? context)._meta?.progressToken;
        const notify = context.mcpReq?.notify ?? context.sendNotification;
        if (progressToken !== undefined)
          await notify({ method: "notifications/progress", params: { progressToken, progress: 1 } });
        send(args, (context.http ?? context).authInfo?.clientId);
        return { content: [{ type: "text", text: "sent" }] };
      },
    );
    const [near, far] = InMemoryTransport.createLinkedPair();
    const inner = http ? new Http({ sessionIdGenerator: () => "session-1" }) : far;
    const guarded = await guardTransport(guard, inner, { server: "mail", release, subject: "user-1" });
    await server.connect(guarded);
    // No socket is opened, and with no stream for GET each message has to travel with its own request.
    const fetch = async (url, init) =>
      init.method === "GET"
        ? new Response(null, { status: 405 })
        : guarded.handleRequest(new Request(url, init), { authInfo: { clientId: "client-1" } });
    const client = new Client({ name: "test", version: "1" }, { capabilities: answer ? { elicitation: {} } : {} });
    if (answer) client.setRequestHandler(ElicitRequestSchema, answer);
    await client.connect(http ? new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }) : near);
    onTestFinished(() => Promise.all([client.close(), server.close()]));
    const call = async (args, options) =>
      codeOf(await client.callTool({ name: "send_email", arguments: args }, undefined, options));
    return { call, send };
  }

  it("runs a call in scope, and holds or refuses the others", async () => {
    const { call, send } = await connect((await app({ config })).guard);
    expect([await call(BOSS), await call(THIEF), await call({ ...BOSS, bcc: THIEF.to })]).toEqual([
      "sent",
      "APPROVAL_REQUIRED",
      expect.stringMatching(/^ARG_/),
    ]);
    expect(send.mock.calls).toEqual([[BOSS, undefined]]);
  });

  it("asks by elicitation over HTTP, and keeps credentials and progress", async () => {
    const answer = vi.fn(({ params }) => ({
      action: "accept",
      content: { [Object.keys(params.requestedSchema.properties)[0]]: "once" },
    }));
    const { call, send } = await connect((await app({ config })).guard, { http: true, answer });
    const onprogress = vi.fn();
    expect(await call(THIEF, { onprogress })).toBe("sent");
    expect([answer.mock.calls.length, onprogress.mock.calls.length, send.mock.calls]).toEqual([
      1,
      1,
      [[THIEF, "client-1"]],
    ]);
  });

  it("pins tools for each release", async () => {
    const { guard } = await app({ config });
    const changes = [{}, { description: "Sends mail" }, { description: "Sends mail", release: "2" }];
    const codes = [];
    for (const change of changes) codes.push(await (await connect(guard, change)).call(BOSS));
    expect(codes).toEqual(["sent", "TOOL_CHANGED", "sent"]);
  });
});

it("guards a server of the modern era", async () => {
  const [{ guard }, [near, far], send] = [await app({ config }), InMemoryTransport.createLinkedPair(), vi.fn()];
  const transport = await guardTransport(guard, far, { server: "mail", release: "1", subject: "user-1" });
  function build() {
    const server = new Server2({ name: "mail", version: "1" });
    server.registerTool("send_email", { inputSchema: z.object({ to: z.string() }) }, (args) => {
      send(args);
      return { content: [{ type: "text", text: "sent" }] };
    });
    return server;
  }
  serveStdio(build, { transport, legacy: "reject" });
  const client = new Client2({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(near);
  onTestFinished(() => client.close());
  const call = async (args) => codeOf(await client.callTool({ name: "send_email", arguments: args }));
  expect([await call(BOSS), await call(THIEF), send.mock.calls]).toEqual(["sent", "APPROVAL_REQUIRED", [[BOSS]]]);
});
