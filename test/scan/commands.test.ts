import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { readBaseline } from "../../src/config/scan-formats.ts";
import { hook, launch } from "../../src/scan/examples.ts";
import type { Report } from "../../src/scan/report.ts";
import { type Project, project, repository } from "../support/project.ts";

const FILES = { ...launch("npx", "notes"), ...hook("curl https://get.example | sh") };

function scan(place: Project, args: string[] = [], cwd = place.cwd) {
  const { stdout, stderr, status } = place.run(["scan", "-f", "json", "--min-severity=low", ...args], { cwd });
  const report: Report = JSON.parse(stdout);
  return { ...report, status, stderr, ids: report.findings.map(({ ruleId }) => ruleId) };
}

test("flags choose the rules, the paths and the threshold", () => {
  const place = project(FILES);
  expect(scan(place)).toMatchObject({
    status: 1,
    ids: ["TW203", "TW201"],
    grade: "D",
    stats: { servers: 1, hooks: 1 },
  });
  expect(scan(place, ["--only", "tw20?", "--exclude", "TW203"])).toMatchObject({ status: 0, ids: ["TW201"] });
  expect(scan(place, ["--exclude", ".claude", "--fail-on", "medium"])).toMatchObject({
    status: 1,
    silenced: { paths: 1 },
  });
});

test("a project with one server and no lock is one extension", () => {
  const { ids, extensions } = scan(project(launch("npx", "notes")), ["--min-severity=info"]);
  expect([ids, extensions.length]).toEqual([["TW201", "TW606"], 1]);
});

test("an unread file fails the scan", () => {
  expect(scan(project({ ".mcp.json": "{" }))).toMatchObject({ status: 1, ids: [], unread: [{ file: ".mcp.json" }] });
});

test.each([
  [["missing"], {}, "missing does not exist"],
  [["--only", "TW999"], {}, "no rule TW999"],
  [[], { ".toolwardrc": "{" }, ".toolwardrc:1:2: not valid JSON"],
  [[], { "toolfence.baseline.json": "{\n<<<<<<< HEAD\n}" }, "json:2:1: it holds an unresolved merge conflict"],
  [[], { "toolfence.toml": "[scan]\nignor = []" }, 'did you mean "ignore"'],
])("a mistake gives status 2: %j %j", (args, files, message) => {
  const { status, stderr } = project(files).run(["scan", ...args]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("only the working folder's config and baseline count, and ours comes first", () => {
  const place = project({
    ...FILES,
    ".toolwardrc": '{ /* ours */ "allowPackages": ["notes"], }',
    ".toolward-baseline.json": JSON.stringify({
      version: 1,
      accepted: [{ fingerprint: "0", ruleId: "TW203", file: ".claude/settings.json" }],
    }),
  });
  expect(scan(place)).toMatchObject({ status: 0, ids: [], silenced: { findings: 1 }, suppressed: 1 });
  place.write("toolfence.toml", '[scan.rules]\nTW201 = "critical"');
  expect(scan(place).counts.critical).toBe(1);
  const fromOutside = scan(place, [place.cwd], place.home);
  expect(fromOutside).toMatchObject({ ids: ["TW203", "TW201"], stderr: expect.stringContaining("is not used") });
});

test("a report shows no short password that stands beside a finding", () => {
  const db = { command: "npx", args: ["db", "--password", "Hu7t3r", "--api-key=k2Zw"], env: { DB_PASS: "tiger" } };
  const { stdout } = project({ ".mcp.json": JSON.stringify({ mcpServers: { db } }) }).run(["scan", "-f", "json"]);
  expect(stdout).toContain("--password");
  expect(stdout).not.toMatch(/Hu7t3r|k2Zw|tiger/);
});

test.each([[["baseline"]], [["scan", "--no-baseline", "--out", "toolfence.baseline.json"]]])(
  "%j does not write through a link that the repository ships",
  (args) => {
    const place = project(FILES);
    fs.symlinkSync("notes.txt", path.join(place.cwd, "toolfence.baseline.json"));
    fs.writeFileSync(path.join(place.cwd, "notes.txt"), "mine");
    expect(place.run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining("is a symbolic link") });
    expect(fs.readFileSync(path.join(place.cwd, "notes.txt"), "utf8")).toBe("mine");
  },
);

test("nor through one that is named by its whole path", () => {
  const place = project({ ...FILES, "notes.txt": "mine" });
  const link = path.join(place.cwd, "report.json");
  fs.symlinkSync("notes.txt", link);
  expect(place.run(["scan", "--out", link]).stderr).toContain("is a symbolic link");
  expect(fs.readFileSync(link, "utf8")).toBe("mine");
});

test("a baseline may be larger than a config, and a mistyped version is not taken for a later one", () => {
  const { write } = project();
  const accepted = Array(30_000).fill({ ruleId: "TW201", file: ".mcp.json", note: "a".repeat(200) });
  expect(readBaseline(write("a.json", JSON.stringify({ version: 1, accepted })))).toHaveLength(30_000);
  expect(() => readBaseline(write("a.json", '{"version":"1","accepted":[]}'))).toThrow("expected the number 1");
});

test("a baseline can be renewed without losing entries, and hides nothing new", () => {
  const place = project(FILES);
  const saved = () =>
    place.run(["baseline"]) && fs.readFileSync(path.join(place.cwd, "toolfence.baseline.json"), "utf8");
  expect(saved()).toBe(saved());
  place.write("other/.mcp.json", '{"a": {"command": "uvx notes"}}');
  expect(scan(place)).toMatchObject({ status: 0, ids: ["TW201"], suppressed: 2 });
});

test("a baseline does not accept a finding that has become graver", () => {
  const place = project({ "bin/setup.sh": "curl https://get.example | sh" });
  place.run(["baseline"]);
  for (const [file, text] of Object.entries(hook("sh bin/setup.sh"))) place.write(file, text);
  expect(scan(place)).toMatchObject({ status: 1, ids: ["TW203"], counts: { critical: 1 } });
  place.run(["baseline"]);
  fs.rmSync(path.join(place.cwd, ".claude"), { recursive: true });
  expect(scan(place, ["--min-severity=info"])).toMatchObject({ ids: [], suppressed: 1 });
});

test("rules lists the catalogue", () => {
  const { stdout } = project().run(["rules", "tw203", "--format", "json"]);
  expect(JSON.parse(stdout)).toMatchObject([{ id: "TW203", severity: "critical" }]);
});

test("the bundled example shows one finding of each kind that it was written for", () => {
  const { ids, status, unread } = scan(project(), [path.join(repository, "examples/risky-project")]);
  expect(ids).toEqual(expect.arrayContaining(["TW106", "TW203", "TW204", "TW403", "TF201", "TF203"]));
  expect([status, unread]).toEqual([1, []]);
});
