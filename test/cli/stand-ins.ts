import { expect, onTestFinished } from "vitest";
import { listenOnLoopback, startFixture } from "../gateway/fixture/http.ts";
import { storeOf } from "../gateway/support.ts";
import { startPostgres } from "../support/postgres.ts";
import { proxied } from "../support/raw-client.ts";
import type { Stage } from "./stage.ts";

export async function closedAfter(starting) {
  const server = await starting;
  onTestFinished(server.close);
  return server;
}

const clients = new WeakMap();

export async function question(stage: Stage) {
  if (!clients.has(stage)) clients.set(stage, await proxied(stage));
  const reply = await clients.get(stage).call("mail", { to: `${crypto.randomUUID()}@example.com` });
  return /approve (\w+)/.exec(reply.result.content[0].text)[1];
}

async function rememberedAnswer(stage: Stage) {
  const { approvals } = await storeOf(stage);
  expect((await approvals.answer(await question(stage), "always", "test")).ok).toBe(true);
  return (await approvals.remembered())[0].id;
}

async function cutOffCall(stage: Stage) {
  const client = await proxied(stage);
  void client.call("note", { script: { exit: 1 } });
  await client.exited;
  return (await (await storeOf(stage)).spends.unknown())[0].id;
}

async function database() {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  return postgres.database();
}

async function model() {
  const reply = {
    choices: [{ message: { role: "assistant", content: "No." } }],
    usage: { prompt_tokens: 1, completion_tokens: 1 },
  };
  const { origin } = await closedAfter(listenOnLoopback((_, response) => response.end(JSON.stringify(reply))));
  return origin;
}

/** What the manual makes up, and how to get a real one on this machine. */
const STAND_INS: [RegExp, (stage: Stage) => string | Promise<string>][] = [
  [/(?<=(approve|deny) )k7m2p9qa/, question],
  [/(?<=revoke )k7m2p9qa/, rememberedAnswer],
  [/(?<=reconcile )\w{32}/, cutOffCall],
  [/(?<=restore )\w{6}/, async (stage) => (await (await storeOf(stage)).policies.list())[0].version.slice(0, 6)],
  [/https:\/\/mcp\.example\.com\/mcp/, async () => (await closedAfter(startFixture())).url],
  [/postgres:\/\/\S+/, database],
  [/http:\/\/localhost:11434/, model],
  [/(?<=--listen )\S+/, () => "127.0.0.1:0"],
  // The whole sweep takes long, and only repeats its shapes.
  [/(?<=toolfence sweep)/, () => " --variations 1"],
];

export async function withStandIns(written: string, stage: Stage) {
  let line = written;
  for (const [madeUp, real] of STAND_INS) if (madeUp.test(line)) line = line.replace(madeUp, await real(stage));
  expect(line, "a test reaches nothing but its own servers").not.toMatch(/:\/\/(?!(\w+@)?127\.0\.0\.1:)/);
  return line;
}
