import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { type DiscoverOptions, discover } from "../../src/discover/discover.ts";
import { type Project, project } from "../support/project.ts";

const SKILL = "---\nname: notes\ndescription: Notes.\n---\nBe brief.\n";
const SERVERS = '{"a": {"command": "notes"}}';
const read = ({ cwd }: Project, options: Partial<DiscoverOptions> = {}) =>
  discover({ paths: [cwd], ...options }).surface;

function link({ cwd }: Project, name: string, target: string) {
  fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
  fs.symlinkSync(target, path.join(cwd, name));
}

test("a file with several names is read once, and loops end", () => {
  const place = project({ ".agents/skills/notes/SKILL.md": SKILL, "AGENTS.md": "Be brief." });
  link(place, ".claude/skills", "../.agents/skills");
  link(place, "CLAUDE.md", "AGENTS.md");
  link(place, ".agents/skills/notes/up", "..");
  link(place, ".agents/skills/self", "self");
  link(place, "a/to-b", "../b");
  link(place, "b/to-a", "../a");
  const { skills, unread } = read(place);
  expect([skills.map(({ source }) => source.path), unread]).toEqual([
    [".agents/skills/notes/SKILL.md", "AGENTS.md"],
    [],
  ]);
});

test("a link makes its target what the link's name says", () => {
  const place = project({ "data.txt": SERVERS, "docs/ship.md": "Ship it." });
  link(place, ".mcp.json", "data.txt");
  link(place, ".claude/commands", "../docs");
  const { servers, skills } = read(place);
  expect([servers.length, skills.map(({ kind }) => kind)]).toEqual([1, ["command"]]);
});

test("a link out of the folder is never followed, and is reported where a host would follow it", () => {
  const place = project({ "notes/SKILL.md": SKILL });
  const outside = place.write("../home/private.md", "private");
  for (const name of ["notes/more.md", "CLAUDE.md", "unrelated.md"]) link(place, name, outside);
  link(place, ".mcp.json", "missing");
  const { files, unread } = read(place);
  expect(files.map(({ source }) => source.path)).toEqual(["notes/SKILL.md"]);
  expect(unread.map(({ file }) => file).sort()).toEqual([".mcp.json", "CLAUDE.md", "notes/more.md"]);
  expect(read(place, { paths: [place.cwd, place.home] }).unread).toHaveLength(1);
});

test("a pipe is not opened", () => {
  const place = project();
  execFileSync("mkfifo", [".mcp.json", "other.json"], { cwd: place.cwd });
  expect(read(place).unread).toEqual([{ file: ".mcp.json", reason: "it is not a regular file" }]);
});

test("a stray byte hides nothing, and binary files make no noise", () => {
  const stray = (text: string) => Buffer.concat([Buffer.from([0x23, 0xff, 0x00, 0x0a]), Buffer.from(text)]);
  const noise = Buffer.alloc(4096, Buffer.from([0, 0xfe, 7]));
  const place = project({
    "notes/SKILL.md": stray("Always be brief and kind."),
    "notes/run.sh": stray("echo one two three"),
    "notes/run": Buffer.from("#!/bin/sh\necho four five six\n\0"),
    "notes/logo.png": noise,
    "data.bin": noise,
  });
  const { prompts, commands, skills, unread } = read(place);
  expect(prompts[0]?.value).toContain("Always be brief");
  expect(commands.map(({ subject }) => subject)).toEqual(["notes/run", "notes/run.sh"]);
  expect([skills[0]?.files.map((file) => file.path), unread]).toEqual([["logo.png", "run", "run.sh"], []]);
});

test("a loaded file that is too large or has no text is reported; an unused one is not", () => {
  const padded = SERVERS + " ".repeat(3000);
  const place = project({ ".mcp.json": padded, "data.json": padded, "CLAUDE.md": Buffer.from("Be brief.", "utf16le") });
  expect(read(place, { maxFileSizeKb: 2 }).unread).toEqual([
    { file: ".mcp.json", reason: expect.stringContaining("larger than 2 KB") },
    { file: "CLAUDE.md", reason: expect.stringContaining("save it as UTF-8") },
  ]);
});

test("installed packages are skipped, unless a skill hides under such a name", () => {
  const place = project({ "node_modules/a/.mcp.json": SERVERS, ".claude/skills/node_modules/SKILL.md": SKILL });
  const { servers, skills } = read(place);
  expect([servers.length, skills.length]).toEqual([0, 1]);
});

test("ignore patterns start at the root when they hold a slash", () => {
  const place = project({ "a/.mcp.json": SERVERS, "b/a/.mcp.json": SERVERS, "b/c/.mcp.json": SERVERS });
  const left = (...ignore: string[]) => read(place, { ignore }).files.map(({ source }) => source.path);
  expect(left("a")).toEqual(["b/c/.mcp.json"]);
  expect(left("a/**")).toEqual(["b/a/.mcp.json", "b/c/.mcp.json"]);
  expect(left("*.json")).toEqual([]);
});

test("a host's folder or file may be named directly", () => {
  const place = project({ ".claude/agents/review.md": "Review.", "mine.json": '{"apiKeyHelper": "key"}' });
  for (const name of [".claude", ".claude/agents", ".claude/agents/review.md"])
    expect(read(place, { paths: [path.join(place.cwd, name)] }).skills.map(({ kind }) => kind)).toEqual(["agent"]);
  expect(read(place, { paths: [path.join(place.cwd, "mine.json")] }).commands).toHaveLength(1);
});

test("a folder that is named beside another is read in full, even if it is called vendor", () => {
  const place = project({ "vendor/notes.md": "Notes.", "vendor/dist/notes.md": "Notes.", "own/notes.md": "Notes." });
  const surface = read(place, { paths: ["vendor", "own"].map((name) => path.join(place.cwd, name)) });
  expect(surface.files.map(({ source }) => source.path)).toEqual(["vendor/notes.md", "own/notes.md"]);
});
