import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { maskInPlace, maskingLines } from "../../src/doors/exec/output.ts";
import { SecretMatcher } from "../../src/guard/content/secret-matcher.ts";

const mask = async (text: string) => (text.includes("hunter2") ? text.replaceAll("hunter2", "***") : null);
const through = (chunks: (string | Buffer)[], how = mask) => buffer(Readable.from(chunks).pipe(maskingLines(how)));

it("masks a secret that is split between two reads of bulk output", async () => {
  const lines = "line\n".repeat(13_107);
  expect(String(await through(["a", `${lines}hun`, "ter2\n"]))).toBe(`a${lines}***\n`);
});

it("masks a split secret when the mask is slower than the wait for a line's end", async () => {
  const slow = (text: string) => sleep(80).then(() => mask(text));
  expect(String(await through(["a\nhun", "ter2\n"], slow))).toBe("a\n***\n");
});

it("holds back a line that may end in half a secret, however long the command pauses", async () => {
  const matcher = new SecretMatcher([["PHRASE", "correct horse! staple"]], [["DB_PASSWORD", "hunter2"]]);
  const unfinished = ["key: ghp_", "correct ", "correct horse!", "password: ", "Go on? ", "Testing..."];
  expect(unfinished.map((text) => matcher.mayEndInSecret(text))).toEqual([true, true, true, true, false, false]);
  const stream = maskingLines(async (text, isUnfinished) =>
    isUnfinished && matcher.mayEndInSecret(text) ? "" : mask(text),
  );
  stream.write("a hun");
  await sleep(120);
  expect(String(await buffer(stream.end("ter2")))).toBe("a ***");
});

it("masks a secret across the cut in a very long line", async () =>
  expect(String(await through([`${"x".repeat(1024 * 1024)}hun`, "ter2"])).replace(/x+/, "x")).toBe("x***"));

it("passes every byte on as it is", async () => {
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  expect(await through([bytes, bytes])).toEqual(Buffer.concat([bytes, bytes]));
});

it("shows a prompt while the command waits for its answer", async () => {
  const stream = maskingLines(mask);
  stream.write("Go on? ");
  expect(String(await once(stream, "data"))).toBe("Go on? ");
});

async function inFile(content: string, how = mask) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "output-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const file = path.join(folder, "output");
  fs.writeFileSync(file, content);
  await maskInPlace(file, how);
  return fs.readFileSync(file, "utf8");
}

it("masks a failed command's file, however much output pads it", async () => {
  // The second secret lies across the end of a read.
  const content = `hunter2\n${"x".repeat(8 * 1024 * 1024 - 12)}\nhunter2\n`;
  expect((await inFile(content)).replace(/x+/, "x")).toBe("***\nx\n***\n");
});

it("withholds a failed command's file that cannot be masked", async () => {
  const shown = await inFile("hunter2\n", () => Promise.reject(new Error("the daemon has gone")));
  expect(shown).toMatch(/^The command ran, but Toolfence withheld its output.*the daemon has gone\n$/);
  expect(await inFile("hunter2\n", async () => "")).toBe("");
});
