import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { readSettings } from "../../src/config/config.ts";
import { loadManifest } from "../../src/manifest/load.ts";
import { factsSchema } from "../../src/policy/input.ts";
import { parsePolicies } from "../../src/policy/parse.ts";
import { validateAlone } from "../../src/policy/validate.ts";
import { project, repository } from "../support/project.ts";
import { anchorsOf, pages } from "./pages.ts";
import { invocationsIn, parsed } from "./support.ts";

const REFERENCES = ["commands", "config-keys", "rules"].map((name) => `docs/${name}.md`);
const manual = pages.filter(({ name }) => name === "README.md" || name.startsWith("docs/"));

test("the manual has at most 20,000 words, examples included, beside three generated references", () => {
  const written = manual.filter(({ name }) => !REFERENCES.includes(name));
  // A table's bars and rules are no words.
  const words = written.flatMap(({ text }) => text.split(/\s+/)).filter((word) => /[\p{L}\p{N}]/u.test(word));
  expect(words.length).toBeLessThanOrEqual(20_000);
});

test("the README leads to every page", () => {
  const { text } = pages.find(({ name }) => name === "README.md");
  expect(manual.map(({ name }) => name).filter((name) => !text.includes(`](${name}`))).toEqual(["README.md"]);
});

test("the files and npm scripts that the manual names exist", () => {
  const { scripts } = JSON.parse(fs.readFileSync(path.join(repository, "package.json"), "utf8"));
  const missing = pages.flatMap(({ name, prose, commands }) => {
    const text = name === "docs/rules.md" ? "" : [prose, ...commands].join("\n");
    const files = text.match(/(?<=[`\s])(bench|scripts|src|test|examples)\/[\w./-]*\w/g) ?? [];
    const run = text.match(/(?<=npm run )[\w:]+/g) ?? [];
    return [
      ...files.filter((file) => !fs.existsSync(path.join(repository, file))),
      ...run.filter((one) => !scripts[one]),
    ];
  });
  expect(missing).toEqual([]);
});

test("commands named in running text and in hosts' configs exist, with those flags", async () => {
  const faults = [];
  for (const { name, prose, code } of pages.filter((page) => page.name !== "docs/commands.md")) {
    const inline = Array.from(prose.matchAll(/`(toolfence [^`]+)`/g), ([, line]) => line.replace(/\s+/g, " "));
    const configured = code("json").flatMap((block) =>
      Array.from(block.matchAll(/"command": "toolfence",\s*"args": (\[[^\]]*\])/g), ([, args]) => JSON.parse(args)),
    );
    for (const args of [...inline.flatMap(invocationsIn), ...configured]) {
      // Running text may name a command and leave out what it takes.
      await parsed(args).catch(
        ({ code, message }) => /missing|\.help$/i.test(code) || faults.push(`${name}: ${args.join(" ")}: ${message}`),
      );
    }
  }
  expect(faults).toEqual([]);
});

test("the config examples load", async () => {
  const examples = pages.filter(({ name }) => name !== "docs/manifests.md");
  const blocks = examples.flatMap(({ name, code }) => code("toml").map((text) => [name, text]));
  expect(blocks.length).toBeGreaterThan(5);
  for (const [name, text] of blocks) await readSettings(name, text);
});

test("the manifest examples load, together", () => {
  const files = {};
  for (const text of pages.find(({ name }) => name === "docs/manifests.md").code("toml")) {
    const file = text.startsWith("[scope]")
      ? "scope.toml"
      : text.startsWith("[types.")
        ? "toolclad.toml"
        : "a.clad.toml";
    files[file] = (files[file] ?? "") + text;
  }
  expect(loadManifest(path.join(project(files).cwd, "a.clad.toml")).document.tool.name).toBe("whois");
});

test("the Cedar examples are valid", () => {
  const policies = pages.flatMap(({ name, code }) => code("cedar").flatMap((text) => parsePolicies({ name, text })));
  expect(policies).not.toEqual([]);
  expect(validateAlone(policies, factsSchema({ order_cents: "integer" }))).toEqual([]);
});

test("relative links lead to files and headings that exist", () => {
  const broken = pages.flatMap(({ name, prose }) =>
    Array.from(prose.replace(/`[^`\n]*`/g, "").matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)/g)).flatMap(
      ([link, file, anchor]) => {
        const target = file ? path.posix.join(path.posix.dirname(name), file) : name;
        const headings = anchorsOf(pages.find((page) => page.name === target)?.prose ?? "");
        return fs.existsSync(path.join(repository, target)) && (!anchor || headings.includes(anchor))
          ? []
          : [`${name}: ${link}`];
      },
    ),
  );
  expect(broken).toEqual([]);
});
