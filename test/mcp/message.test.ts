import fc from "fast-check";
import { expect, test } from "vitest";
import { listTools } from "../../src/mcp/list-tools.ts";
import { readMessage, salvage } from "../../src/mcp/message.ts";
import { LineReader } from "../../src/mcp/stdio.ts";
import { canonical } from "../../src/text/json.ts";
import { lossless } from "../support/json.ts";

function linesOf(chunks: Buffer[], limit = 10_000) {
  const lines = [];
  const reader = new LineReader(limit, (line, whole) => lines.push({ line, whole }));
  for (const chunk of chunks) reader.push(chunk);
  reader.flush();
  return lines;
}

test("lines come out the same wherever the bytes are cut", () => {
  const line = fc.string({ unit: "grapheme" }).map((text) => `x${text}`);
  fc.assert(
    fc.property(fc.array(line), fc.array(fc.nat(200)), (lines, cuts) => {
      const bytes = Buffer.from(lines.join("\n"));
      const edges = [0, ...cuts.sort((a, b) => a - b), Number.POSITIVE_INFINITY];
      const chunks = edges.slice(1).map((end, index) => bytes.subarray(edges[index], end));
      expect(linesOf(chunks).map(({ line }) => line)).toEqual(lines);
    }),
  );
});

test.each([
  ['{"jsonrpc":"2.0","id":"a","result":"', '"}'],
  ['{"result":{"id":9,"text":"', '"},"jsonrpc":"2.0","id":"a"}'],
])("a line past the limit keeps its id, and the next line is whole: %s", (head, tail) => {
  const chunks = [head, ...Array(50).fill("x".repeat(1000)), `${tail}\nnext\n`].map((text) => Buffer.from(text));
  const [long, next] = linesOf(chunks);
  expect(long.whole).toBe(false);
  expect(long.line.length).toBeLessThanOrEqual(2048);
  expect(salvage(long.line, "")).toMatchObject({ id: "a", hasMethod: false });
  expect(next).toEqual({ line: "next", whole: true });
});

test.each([
  '{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call"}',
  '{"jsonrpc":"2.0","id":1,"method":"ping","param\u017f":{}}',
  '{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call"}',
  '{"jsonrpc":"2.0","id":1,"method":["tools/call"]}',
  '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":["echo",{}]}',
  '{"jsonrpc":"2.0","id":1,"method":"tools/call","result":{}}',
  '{"jsonrpc":"2.0","id":null,"method":"tools/call"}',
  '{"id":1,"method":"tools/call"}',
  "[]",
])("a client's %s is unreadable", (line) => expect(readMessage(line, "client").kind).toBe("unreadable"));

test("a response cannot carry a call under another spelling", () => {
  const { json } = readMessage('{"jsonrpc":"2.0","id":1,"result":{},"METHOD":"tools/call"}', "client");
  expect(canonical(json)).toBe('{"jsonrpc":"2.0","id":1,"result":{}}');
});

test("a server's untidy response is kept, with one reading", () => {
  const { json } = readMessage(
    '{"jsonrpc":"2.0","id":1,"error":null,"result":{"a":1,"a":"\\ud83d"},"Result":{}}',
    "server",
  );
  expect(canonical(json)).toBe('{"jsonrpc":"2.0","id":1,"result":{"a":"\\ud83d"}}');
});

test("listing follows an empty cursor, and stops at a circle", async () => {
  const paged = (pages) => async (_method, params) => lossless(pages[params.cursor ?? "first"]);
  const { tools } = await listTools(paged({ first: { tools: ["a"], nextCursor: "" }, "": { tools: ["b"] } }));
  expect(tools).toEqual(["a", "b"]);
  const circle = paged({ first: { tools: ["a"], nextCursor: "x" }, x: { tools: ["a", "b"], nextCursor: "x" } });
  expect((await listTools(circle)).tools).toEqual(["a", "b"]);
});

test("a list that ends with an empty cursor and starts again is taken once", async () => {
  const first = { tools: ["a"], nextCursor: "x" };
  const pages = { "": first, x: { tools: ["b"], nextCursor: "" } };
  const { tools } = await listTools(async (_method, { cursor = "" }) => lossless(pages[cursor]));
  expect(tools).toEqual(["a", "b"]);
});

test.each([
  '{"level":30,"id":1,"msg":"handling a call"}',
  '{"level":30,"id":1,"method":"tools/call"}',
  'sending {"result":{},"jsonrpc":"2.0","id":1}',
  '{ got: {"method":"ping","jsonrpc":"2.0","id":1}',
])("a server's log line %s fails no request", (line) =>
  expect(readMessage(line, "server")).toMatchObject({ kind: "unreadable", id: undefined }),
);

test("a request whose method is misspelt is the client's to be told of", () =>
  expect(readMessage('{"jsonrpc":"2.0","id":1,"Method":"ping","params":{}}', "client")).toMatchObject({
    kind: "unreadable",
    hasMethod: true,
  }));
