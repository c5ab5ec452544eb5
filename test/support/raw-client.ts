import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { onTestFinished, vi } from "vitest";
import { command, type Project, project, repository } from "./project.ts";

const text = { type: "string" };
export const tool = (name: string, properties = {}, description = `The ${name} tool.`) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { text, script: { type: "object" }, ...properties } },
});
export const TOOLS = [
  tool("echo"),
  tool("note"),
  tool("mail", { to: text }),
  tool("pay", { account: text, amount: { type: "number" } }),
];
export const CONFIG = `
[tools."s/*"]
effects = ["read"]
[tools."s/note"]
effects = ["write"]
[tools."s/mail"]
effects = ["send"]
args.to = { type = "email", destination = true }
[tools."s/pay"]
effects = ["pay"]
args.account = { destination = true }
`;

export const refusalOf = ({ result }) => result?._meta?.["toolfence/refusal"];
export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

/** A project with the scripted server's files. */
export function scripted({ config = CONFIG, offer = {} } = {}) {
  const place = project({ "toolfence.toml": config });
  const [offerFile, logFile] = ["offer.json", "received"].map((name) => path.join(place.root, name));
  const setOffer = (next) => fs.writeFileSync(offerFile, JSON.stringify({ tools: TOOLS, ...next }));
  setOffer(offer);
  fs.writeFileSync(logFile, "");
  const received = () => fs.readFileSync(logFile, "utf8");
  const calls = () =>
    received()
      .split("\n")
      .filter((line) => line.includes('"method":"tools/call"'))
      .map((line) => JSON.parse(line).params);
  const server = [process.execPath, path.join(repository, "test/support/scripted-server.mjs"), offerFile, logFile];
  const records = () =>
    place
      .run(["audit", "export"])
      .stdout.split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return {
    ...place,
    setOffer,
    received,
    calls,
    records,
    server,
    proxyArgs: ["proxy", "--config", "toolfence.toml", "--name", "s", "--", ...server],
  };
}

/** A client on the command's stdio that can send what an SDK never would. */
export function rawClient({ cwd, env }: Project, args: string[]) {
  const child = spawn(process.execPath, [command, ...args], { cwd, env });
  const exited = once(child, "close");
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  child.stdin.on("error", () => {});
  const [lines, errors, waiting] = [[], [], new Set<(message) => void>()];
  child.stderr.on("data", (chunk) => errors.push(chunk));
  readline.createInterface({ input: child.stdout }).on("line", (line) => {
    lines.push(line);
    for (const waiter of waiting) waiter(Object.assign(JSON.parse(line), { line }));
  });
  const next = (test) =>
    new Promise((resolve) => {
      const waiter = (message) => test(message) && waiting.delete(waiter) && resolve(message);
      waiting.add(waiter);
    });
  const send = (message) =>
    child.stdin.write(`${typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let count = 100;
  const reply = (id) => next((message) => message.id === id && !message.method);
  const request = (method: string, params = {}, id = count++) => {
    send({ id, method, params });
    return reply(id);
  };
  const call = (name: string, args = {}, more = {}) => request("tools/call", { name, arguments: args, ...more });
  const initialize = async (capabilities = {}) => {
    const greeting = await request("initialize", {
      protocolVersion: "2025-06-18",
      capabilities,
      clientInfo: { name: "raw", version: "1" },
    });
    send({ method: "notifications/initialized" });
    return greeting;
  };
  const listed = async () => (await request("tools/list")).result.tools.map(({ name }) => name);
  const close = async () => {
    child.stdin.end();
    return (await exited)[0];
  };
  return {
    child,
    exited,
    lines,
    stderr: () => errors.join(""),
    send,
    next,
    reply,
    request,
    call,
    initialize,
    listed,
    close,
  };
}

export async function proxied(place = scripted(), capabilities = {}) {
  const client = rawClient(place, place.proxyArgs);
  await client.initialize(capabilities);
  return { ...client, place };
}
