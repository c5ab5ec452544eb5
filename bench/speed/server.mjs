// The least an MCP server can do, so that what stands in front of it is what gets measured.
import readline from "node:readline";

const inputSchema = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
const tools = Array.from({ length: Number(process.argv[2] ?? 2) }, (_, index) => ({
  name: ["get_note", "add_note"][index] ?? `get_record_${index}`,
  description: `Works with the notes of shelf ${index}.`,
  inputSchema,
}));
/** The text "rows 5" asks for a table of that many. */
const tableFor = (text) =>
  text.startsWith("rows ")
    ? {
        rows: Array.from({ length: Number(text.slice(5)) }, (_, id) => ({
          id,
          name: `row number ${id}`,
          tags: ["a", "b"],
        })),
      }
    : undefined;
const results = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "bench", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ arguments: { text } }) => ({ structuredContent: tableFor(text), content: [{ type: "text", text }] }),
};

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result: results[method](params) })}\n`);
});
