import assert from "node:assert/strict";
import fc from "fast-check";
import * as z from "zod";
import { readMessage } from "../../src/mcp/message.ts";
import { LineReader } from "../../src/mcp/stdio.ts";
import { canonical } from "../../src/text/json.ts";
import { documents, JSON_TOKENS, readingOf } from "./json.ts";
import { damaged, soup, target } from "./target.ts";

const LIMIT = 100;
const CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{}}}';
const MEMBERS = [
  '"jsonrpc":"2.0"',
  '"id":1',
  '"id":null',
  '"id":"\u2028"',
  '"method":"a"',
  '"Method":"b"',
  '"method":1',
  '"params":{}',
  '"params":[]',
  '"params":null',
  '"result":1',
];

const messages = fc.oneof(
  documents,
  damaged(fc.constant(CALL), soup(JSON_TOKENS, 3)),
  fc.shuffledSubarray(MEMBERS, { maxLength: 3 }).map((members) => `{${['"jsonrpc":"2.0"', ...members].join()}}`),
);

const REQUEST = z.strictObject({
  jsonrpc: z.literal("2.0"),
  id: z.custom((id) => typeof id === "string" || typeof id === "number").optional(),
  method: z.string(),
  params: z.custom((params) => typeof params === "object" && !Array.isArray(params)).optional(),
});

function isRequest(line: string): boolean {
  try {
    const message = JSON.parse(line);
    return REQUEST.safeParse(message).success && !Object.hasOwn(message, "__proto__") && !readingOf(line).ambiguous;
  } catch {
    return false;
  }
}

export const FRAMING = [
  target(
    "framing, into lines",
    fc.tuple(fc.array(messages, { maxLength: 4 }), fc.integer({ min: 1, max: 50 })),
    ([lines, step]) => {
      const text = lines.join("\n").toWellFormed();
      const bytes = Buffer.from(text);
      const found: string[] = [];
      const reader = new LineReader(LIMIT, (line, whole) => found.push(whole ? line : "too long"));
      for (let start = 0; start < bytes.length; start += step) reader.push(bytes.subarray(start, start + step));
      reader.flush();
      const expected = text
        .split("\n")
        .filter((line) => line.trim() !== "")
        .map((line) => (Buffer.byteLength(line) > LIMIT ? "too long" : line.replace(/^\ufeff/, "")));
      assert.deepEqual(found, expected);
      return found.includes("too long") ? "with a line too long" : "whole";
    },
  ),
  target("framing, into messages", messages, (line) => {
    const message = readMessage(line, "client");
    assert.equal("method" in message, isRequest(line));
    if (!("method" in message)) return message.kind;
    // What is forwarded must be one line, in which another parser finds what was judged.
    assert.doesNotMatch(canonical(message.json), /[\n\r\u0085\u2028\u2029]/);
    assert.deepEqual(JSON.parse(canonical(message.json)), { ...JSON.parse(line), method: message.method });
    return message.kind;
  }),
];
