// A bare MCP server for tests. It lists the tools of one file, logs each line it gets to another, and does what a
// call's `script` argument says.
import { spawn } from "node:child_process";
import fs from "node:fs";
import readline from "node:readline";

const [offerFile, logFile] = process.argv.slice(2);
const offer = () => JSON.parse(fs.readFileSync(offerFile, "utf8"));
const write = (line) => process.stdout.write(`${line}\n`);
const send = (message) => write(JSON.stringify({ jsonrpc: "2.0", ...message }));

function call({ id, params }) {
  const { script = {}, text = "ok" } = params.arguments ?? {};
  for (const line of script.lines ?? []) write(line.replaceAll("$ID", JSON.stringify(id)));
  if (script.exit) process.exit(script.exit);
  if (script.stall) lines.pause();
  if (script.hang) return undefined;
  if (script.spawn) {
    const child = spawn(
      process.execPath,
      ["-e", 'process.on("SIGTERM",()=>{});console.log();setTimeout(()=>{},60000)'],
      { detached: true },
    );
    return void child.stdout.once("data", () => send({ id, result: { content: [], pids: [process.pid, child.pid] } }));
  }
  if (script.input && !params.inputResponses)
    return { resultType: "input_required", inputRequests: script.input, requestState: "theirs" };
  return script.result ?? { content: [{ type: "text", text: text.repeat(script.repeat ?? 1) }] };
}

function list({ id, params }) {
  const { tools, pageSize = tools.length, forClient } = offer();
  const start = Number(params?.cursor ?? 0);
  const shown = forClient && typeof id === "number" ? forClient : tools;
  return {
    tools: shown.slice(start, start + pageSize),
    ...(start + pageSize < shown.length && { nextCursor: String(start + pageSize) }),
  };
}

const methods = {
  initialize: ({ params }) => ({
    protocolVersion: params.protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: offer().serverInfo ?? { name: "scripted", version: "1" },
    instructions: offer().instructions,
  }),
  "tools/list": list,
  "tools/call": call,
};

setTimeout(() => process.exit(), 60_000);
const lines = readline.createInterface({ input: process.stdin });
lines.on("close", () => offer().stubborn || process.exit());
lines.on("line", (line) => {
  fs.appendFileSync(logFile, `${line}\n`);
  const request = JSON.parse(line);
  if (request.id === undefined || !request.method) return;
  const { result: given = {} } = { ...request.params, ...request.params?._meta };
  const result = methods[request.method] ? methods[request.method](request) : given;
  if (result) send({ id: request.id, result });
});
