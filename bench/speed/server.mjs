// The least an MCP server can do, so that what stands in front of it is what gets measured.
import readline from "node:readline";

const inputSchema = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
const tools = Array.from({ length: Number(process.argv[2] ?? 2) }, (_, index) => ({
  name: ["get_note", "add_note"][index] ?? `get_record_${index}`,
  description: `Works with the notes of shelf ${index}.`,
  inputSchema,
}));
const results = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "bench", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": (params) => ({ content: [{ type: "text", text: params.arguments.text }] }),
};

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result: results[method](params) })}\n`);
});
