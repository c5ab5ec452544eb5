// Checked by `npm run typecheck`, which fails when an expected error goes away. Nothing here runs.

import type { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { Agent, tool as agentTool } from "@openai/agents-core";
import { tool } from "ai";
import { expectTypeOf } from "vitest";
import { z } from "zod";
import { guardTools } from "../../src/doors/sdk/ai.ts";
import type { Guard, Session } from "../../src/doors/sdk/index.ts";
import * as kernel from "../../src/doors/sdk/kernel.ts";
import { guardTransport } from "../../src/doors/sdk/mcp.ts";
import { guardTools as guardAgentTools } from "../../src/doors/sdk/openai-agents.ts";

declare const host: kernel.Host;
declare const store: kernel.Store;
declare const decision: kernel.Decision;
declare const authorization: kernel.Authorization;
declare const validated: kernel.ValidatedAuthorization;
declare const expected: kernel.Expectations;
declare const pay: (receipt: kernel.Receipt) => string;

kernel.validate(host.boundary, authorization, expected, 0);
// @ts-expect-error A decision is not an authorization.
kernel.validate(host.boundary, decision, expected, 0);
// @ts-expect-error Nor is a copy of one.
kernel.validate(host.boundary, { ...authorization }, expected, 0);
// @ts-expect-error A boundary is more than its claims.
kernel.validate({ ceiling: host.boundary.ceiling }, authorization, expected, 0);

store.execute(validated, pay);
// @ts-expect-error Only a validated authorization can be spent.
store.execute(authorization, pay);
// @ts-expect-error Nor can a copy of one.
store.execute({ ...validated }, pay);
// @ts-expect-error A validation is not a spend.
pay(validated);
// @ts-expect-error Nor is a look-alike of a receipt.
pay({ run: true, id: "", binding: validated.binding });
// @ts-expect-error The package exports no constructor of a stage.
new kernel.Authorization();

kernel.publishRegistry(host.roles.registry, []);
// @ts-expect-error Each role attests one kind of fact.
kernel.publishRegistry(host.roles.lineage, []);
// @ts-expect-error No string stands for every resource.
kernel.createHost({ effects: ["read"], resources: "*" });

declare const guard: Guard;
declare const session: Session;

const typed = session.wrap({
  name: "send",
  input: z.object({ to: z.string(), copies: z.number().default(1) }),
  run: async (args) => {
    expectTypeOf(args).toEqualTypeOf<{ to: string; copies: number }>();
    return 1;
  },
});
const outcome = await typed({});
// @ts-expect-error A refusal has to be ruled out first.
outcome.value;
if (outcome.ok) expectTypeOf(outcome.value).toEqualTypeOf<number>();

session.wrap({
  name: "send",
  input: {
    type: "object",
    properties: { to: { type: "array", items: { type: "string" } }, speed: { enum: ["slow", "fast"] } },
    required: ["to"],
  },
  run: ({ to, speed }) => {
    expectTypeOf(to).toEqualTypeOf<string[]>();
    expectTypeOf(speed).toEqualTypeOf<"slow" | "fast" | undefined>();
  },
});

const tools = { send: tool({ inputSchema: z.object({ to: z.string() }), execute: ({ to }) => to }) };
expectTypeOf(await guardTools(session, tools)).toEqualTypeOf(tools);

const send = agentTool({
  name: "send",
  description: "",
  parameters: z.object({ to: z.string() }),
  execute: ({ to }) => to,
});
new Agent({ name: "mail", tools: await guardAgentTools(session, [send]) });

declare const transport: StdioServerTransport | WebStandardStreamableHTTPServerTransport;
expectTypeOf(await guardTransport(guard, transport, { server: "mail", release: "1", subject: "u" })).toEqualTypeOf<
  typeof transport
>();
