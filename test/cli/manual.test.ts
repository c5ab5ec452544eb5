import { execFileSync, spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readSettings } from "../../src/config/config.ts";
import { loadManifest } from "../../src/manifest/load.ts";
import { parsePolicies } from "../../src/policy/parse.ts";
import { validateAlone } from "../../src/policy/validate.ts";
import { command, project, repository } from "../support/project.ts";
import { rawClient, scripted, tool } from "../support/raw-client.ts";
import { anchorsOf, pages } from "./manual.ts";
import { invocationsIn, parsed } from "./support.ts";

/** Only these are run. The rest need a terminal, a download, a URL or an id, or take long, and are only parsed. */
const SELF_CONTAINED = new RegExp(
  `^(${[
    "approvals (list|remembered)",
    "audit (tail|verify|export|unknown|revoke|revoked|checkpoint|prune)",
    "baseline|capture|daemon stop|doctor|hook|hosts|lock|replay|rules|scan|suggest|verify",
    "config (show|schema|sign)",
    "keys (list|export|rotate)",
    "manifest .*",
    "pins list",
    "policy (show|check|explain|versions)",
  ].join("|")})$`,
);
const NEEDS_MORE = /:\/\/|--follow|--lift| -- |\bnpx\b|\bcurl\b|list_issues|whois/;
/** These end with 1 when they have something to report. */
const REPORTS = /^(scan|doctor|policy explain)$/;

const titlesIn = (line: string) => Promise.all(invocationsIn(line).map(parsed));
const runs = (line: string, title: string) =>
  !NEEDS_MORE.test(line) &&
  (SELF_CONTAINED.test(title) || (/^(init|uninstall)$/.test(title) && /--(yes|dry-run)/.test(line)));

/** A project with the files, the server and the history that the manual takes for granted. */
async function prepared(text: string) {
  const place = scripted({ config: "", offer: { tools: [tool("read_text_file", { path: { type: "string" } })] } });
  const [program, ...args] = place.server;
  place.write(".mcp.json", JSON.stringify({ mcpServers: { notes: { command: program, args } } }));
  place.write("../home/.claude/settings.json", "{}");
  place.write("admin.pem", generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }));
  fs.chmodSync(place.write("../bin/toolfence", `#!/bin/sh\nexec '${process.execPath}' '${command}' "$@"\n`), 0o755);
  if (text.includes("examples/"))
    fs.cpSync(path.join(repository, "examples"), path.join(place.cwd, "examples"), { recursive: true });
  if (text.includes("git_log")) {
    const git = (...words: string[]) => execFileSync("git", words, { cwd: place.cwd, env: place.env, stdio: "pipe" });
    git("init");
    git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Start");
  }
  if (/toolfence (audit|policy|pins|suggest)/.test(text)) {
    const client = rawClient(place, ["proxy", "--name", "filesystem", "--", ...place.server]);
    await client.initialize();
    await client.call("read_text_file", { path: "toolfence.toml" });
    await client.close();
  }
  if (text.includes("toolfence hook")) onTestFinished(() => void place.run(["daemon", "stop"]));
  return { cwd: place.cwd, env: { ...place.env, PATH: `${path.join(place.root, "bin")}:${place.env.PATH}` } };
}

const withCommands = pages.filter(({ commands }) => commands.some((line) => invocationsIn(line).length > 0));

test.each(withCommands)(
  "the commands of $name work",
  async ({ commands }) => {
    let { cwd, env } = await prepared(commands.join("\n"));
    for (const line of commands) {
      if (/^cd [\w/-]+$/.test(line)) {
        cwd = path.join(cwd, line.slice(3));
        fs.mkdirSync(cwd, { recursive: true });
      }
      const titles = await titlesIn(line).catch((error) => expect.fail(`${line}: ${error.message}`));
      if (titles.length === 0 || !titles.every((title) => runs(line, title))) continue;
      const { status, stderr } = spawnSync("sh", ["-c", line], { cwd, env, encoding: "utf8", timeout: 50_000 });
      expect(REPORTS.test(titles.at(-1)) ? [0, 1] : [0], `${line}\n${stderr}`).toContain(status);
    }
  },
  180_000,
);

test("commands named in running text and in hosts' configs exist, with those flags", async () => {
  const faults = [];
  for (const { name, prose, code } of pages) {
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
  expect(validateAlone(policies)).toEqual([]);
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
