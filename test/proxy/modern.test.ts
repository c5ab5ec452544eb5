import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { command, project, repository } from "../support/project.ts";
import { eventually } from "../support/raw-client.ts";
import { terminal } from "../support/terminal.ts";

async function connect(guarded: boolean, answers: string[] = []) {
  const place = project({ runs: "" });
  const server = [path.join(repository, "test/support/modern-server.mjs"), path.join(place.cwd, "runs")];
  const args = guarded ? [command, "proxy", "--name", "m", "--", process.execPath, ...server] : server;
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: "2026-07-28" } } },
  );
  const asked = [];
  client.setRequestHandler("elicitation/create", ({ params }) => {
    asked.push(params.message);
    return { action: "accept", content: params.message === "When?" ? { date: "May" } : { answer: answers.shift() } };
  });
  const { cwd, env } = place;
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "ignore" }));
  onTestFinished(() => client.close());
  const call = (name: string, args = {}) => client.callTool({ name, arguments: args });
  return { client, call, asked, place, runs: () => fs.readFileSync(server[1], "utf8").split("\n").filter(Boolean) };
}

test("the v2 SDK gets the same results in the 2026-07-28 era, through our question and the server's", async () => {
  const [direct, guarded] = await Promise.all([connect(false), connect(true, ["once", "no"])]);
  const tour = async ({ client, call }) => [
    await client.listTools(),
    await call("get_sum", { a: 1, b: 2 }),
    await call("send_invitation", { to: "r@x.example" }),
    await client.getPrompt({ name: "plan" }),
  ];
  expect(await tour(guarded)).toEqual(await tour(direct));
  expect(guarded.asked).toEqual([
    expect.stringMatching(/^Toolfence: m\/send_invitation .* r@x\.example/),
    ...direct.asked,
  ]);
  const declined = await guarded.call("send_invitation", { to: "r@x.example" });
  expect(declined._meta["toolfence/refusal"].code).toBe("APPROVAL_DENIED");
  expect(guarded.runs()).toEqual(direct.runs());
  await guarded.client.close();
  const records = guarded.place
    .run(["audit", "export"])
    .stdout.trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const spent = records.filter(({ type, spend }) => type === "call" && spend);
  expect([...new Map(spent.map(({ spend, tool }) => [spend, tool])).values()]).toEqual([
    "get_sum",
    "send_invitation",
    "prompts/get",
  ]);
});

test("a subscriber hears when the server adds a tool, and again when a person accepts it", async () => {
  const { client, call, place } = await connect(true);
  let notices = 0;
  client.setNotificationHandler("notifications/tools/list_changed", () => void notices++);
  await client.listen({ toolsListChanged: true });
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);
  await call("get_more");
  await eventually(() => expect(notices).toBe(1));
  expect(await names()).not.toContain("get_time");
  await terminal(place, ["pins", "accept", "m"]).answer("Accept", "y");
  await eventually(() => expect(notices).toBe(2));
  expect(await names()).toContain("get_time");
});
