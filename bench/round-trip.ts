// Runs init and then uninstall on real host files, each in a temporary home, and compares every byte.
// Usage: npx tsx bench/round-trip.ts DATA, where DATA/scan/configs.jsonl has {id, path, content} on each line.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { applyInit, changesAnything, planInit } from "../src/install/init.ts";
import { applyUninstall, planUninstall } from "../src/install/uninstall.ts";
import { HOSTS } from "../src/knowledge/hosts/index.ts";
import { isProjectPath } from "../src/knowledge/paths.ts";

const [data] = process.argv.slice(2);
if (!data) throw new Error("usage: npx tsx bench/round-trip.ts DATA");

const PROJECT_FILES = HOSTS.flatMap(({ servers }) => Object.keys(servers)).filter(isProjectPath);
const SAVED_AS: Record<string, (text: string) => string> = {
  "as published": (text) => text,
  "with a byte-order mark and CRLF": (text) => `\uFEFF${text.replace(/\r?\n/g, "\r\n")}`,
};

/** Most of the files are a plugin's, which init leaves alone, so each also goes where init does edit one of its kind. */
function placesFor(file: string): string[] {
  const usual = PROJECT_FILES.find((known) => `/${file}`.endsWith(`/${known}`));
  const others = file.endsWith(".toml")
    ? ["home/.codex/config.toml"]
    : ["home/.claude/settings.json", "home/.gemini/settings.json", "home/.cursor/hooks.json", "project/.mcp.json"];
  return [...new Set([`project/${usual ?? file}`, ...others])];
}

const snapshot = (root: string): string =>
  JSON.stringify(
    fs
      .readdirSync(root, { recursive: true, encoding: "utf8" })
      .filter((name) => name !== "state")
      .sort()
      .map((name) => [
        name,
        fs.statSync(path.join(root, name)).isFile() && fs.readFileSync(path.join(root, name), "hex"),
      ]),
  );

async function roundTrip(file: string, content: string, tally: Map<string, number>): Promise<boolean> {
  const count = (what: string): unknown => tally.set(what, (tally.get(what) ?? 0) + 1);
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-")));
  const at = (name: string): string => path.join(root, name);
  for (const place of placesFor(file)) {
    fs.mkdirSync(path.dirname(at(place)), { recursive: true });
    fs.writeFileSync(at(place), content);
  }
  const { platform, execPath: node } = process;
  const setup = { machine: { home: at("home"), platform, env: {}, systemRoot: at("system") }, project: at("project") };
  const config = at("home/.config/toolfence/toolfence.toml");
  const installation = { node, script: at("toolfence.cjs"), config, state: at("state"), stateMoved: false, platform };
  const options = { setup, installation, remote: true, observe: false };

  const before = snapshot(root);
  const plan = await planInit(options);
  for (const { reason } of [...plan.faults, ...applyInit(plan, installation)]) count(`file left: ${reason}`);
  for (const { done, left } of plan.hosts) {
    for (const line of done) count(line.startsWith("wrap") ? "servers wrapped" : "hooks added");
    for (const line of left) count(`server left: ${line.slice(line.indexOf(": ") + 2)}`);
  }
  const isSettled = !changesAnything(await planInit(options));
  applyUninstall(planUninstall(setup, installation), setup, installation);
  const isRestored = snapshot(root) === before;
  fs.rmSync(root, { recursive: true });
  return isSettled && isRestored;
}

const lines = fs.readFileSync(path.join(data, "scan/configs.jsonl"), "utf8").trim().split("\n");
const files = lines.map((line) => JSON.parse(line) as { id: string; path: string; content: string });
for (const [form, save] of Object.entries(SAVED_AS)) {
  const tally = new Map<string, number>();
  const failed: string[] = [];
  for (const { id, path: file, content } of files) if (!(await roundTrip(file, save(content), tally))) failed.push(id);
  console.log(`${form}: ${files.length - failed.length} of ${files.length} restored ${failed.join(" ")}`);
  for (const [what, times] of tally) console.log(`  ${String(times).padStart(4)} ${what}`);
  if (failed.length > 0) process.exitCode = 1;
}
