// A server on the official v2 SDK. Each tool logs its run to a file; an invitation and a plan first ask for a date.
import fs from "node:fs";
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [logFile] = process.argv.slice(2);
const done = (text) => {
  fs.appendFileSync(logFile, `${text}\n`);
  return { content: [{ type: "text", text }] };
};
const date = { type: "object", properties: { date: { type: "string" } }, required: ["date"] };
const askDate = () =>
  inputRequired({
    inputRequests: { when: inputRequired.elicit({ message: "When?", requestedSchema: date }) },
    requestState: "opaque\u001fstate",
  });
const answered = ({ mcpReq }) =>
  mcpReq.inputResponses && `${JSON.stringify(mcpReq.inputResponses)} ${encodeURIComponent(mcpReq.requestState())}`;

serveStdio(() => {
  const server = new McpServer({ name: "modern", version: "1" });
  const inputSchema = z.object({ to: z.string() });
  server.registerTool("get_sum", { inputSchema: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) =>
    done(String(a + b)),
  );
  server.registerTool("send_invitation", { inputSchema }, ({ to }, context) =>
    answered(context) ? done(`${to} ${answered(context)}`) : askDate(),
  );
  server.registerTool("get_more", {}, () => {
    server.registerTool("get_time", {}, () => done("noon"));
    return done("added");
  });
  server.registerPrompt("plan", {}, (context) =>
    answered(context)
      ? { messages: [{ role: "user", content: { type: "text", text: answered(context) } }] }
      : askDate(),
  );
  return server;
});
