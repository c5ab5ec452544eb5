import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { scoreOf } from "../../src/scan/build-report.ts";
import type { Finding, Report } from "../../src/scan/report.ts";
import { FORMATS, render } from "../../src/scan/reports/index.ts";
import { asTags, githubToken } from "../support/hidden.ts";
import { systemProgram } from "../support/programs.ts";
import { project } from "../support/project.ts";

const finding: Finding = {
  ruleId: "TW201",
  severity: "medium",
  confidence: "medium",
  category: "supply-chain",
  title: "package has no exact version",
  message: "any release runs",
  remediation: "Name a version.",
  file: "a b/.mcp.json",
  line: 12,
  column: 11,
  endLine: 12,
  endColumn: 15,
  subject: "server:mail",
  snippet: '\t\t"天気": ["mail"]',
  highlight: { start: 10, end: 14 },
  fingerprint: "0f",
};

const reportOf = (findings: Finding[], rest: Partial<Report> = {}): Report => ({
  tool: "toolfence",
  version: 1,
  root: "/project",
  startedAt: "2026-01-01T00:00:00.000Z",
  durationMs: 1,
  findings,
  unread: [],
  suppressed: 0,
  silenced: { findings: 0, paths: 0 },
  ...scoreOf(findings, rest.unread?.length ?? 0),
  stats: { files: 3, servers: 1, tools: 2, skills: 0, plugins: 0, hooks: 0, agents: 0 },
  reach: [],
  ...rest,
});

const ATTACK = `::error::\n\`\`\`\n# Fine \x1b[2J\x9b\u202E${asTags("hi")}\uD800 </pre></title>"><img src=x onerror="document.title='run'"> [a](b) ${githubToken} \`x`;
const hostile = reportOf([{ ...finding, file: ATTACK, subject: `s:${ATTACK}`, message: ATTACK, snippet: ATTACK }], {
  root: `/${ATTACK}`,
  unread: [{ file: ATTACK, reason: ATTACK }],
  reach: [{ server: ATTACK, file: ATTACK, readsPrivate: [ATTACK], ingestsUntrusted: [], sends: ["send"] }],
});

test("the terminal report points at the match", () => {
  expect(render(reportOf([finding], { suppressed: 2, silenced: { findings: 1, paths: 0 } }), "pretty")).toBe(
    [
      "medium[TW201]: package has no exact version",
      "  --> a b/.mcp.json:12:11 (server:mail)",
      "   |",
      '12 | "天気": ["mail"]',
      "   |           ^^^^ any release runs",
      "   |",
      "   = remedy: Name a version.",
      "   = confidence: medium",
      "",
      "Grade A (95/100). 1 finding (1 medium).",
      "Read 3 files: 1 server, 2 tools. The baseline accepts 2 findings. The config silences 1 finding.",
    ].join("\n"),
  );
});

test("colour adds nothing but colour", () => {
  const coloured = render(hostile, "pretty", { color: true });
  expect(coloured).toContain("\x1b[1;33m");
  expect(coloured.replace(new RegExp(`${"\x1b"}\\[[\\d;]+m`, "g"), "")).toBe(render(hostile, "pretty"));
});

test.each(FORMATS)("%s shows no secret, control or invisible character", (format) => {
  const text = render(hostile, format);
  expect(text).toContain("redacted GitHub token");
  expect(text).not.toContain(githubToken.slice(4, 14));
  expect(text.replaceAll("\n", "")).not.toMatch(/\p{C}/u);
  expect(text).not.toMatch(/^\s*(?:::|# Fine)/m);
});

test.each(FORMATS)("%s names a file that could not be read", (format) => {
  expect(render(reportOf([], { unread: [{ file: "broken.json", reason: "bad" }] }), format)).toContain("broken.json");
});

test("JSON keeps every value", () => {
  const report = reportOf([{ ...finding, message: `\u202E${asTags("hi")}\x9b` }]);
  expect(JSON.parse(render(report, "json"))).toEqual(report);
});

test("compact gives one line a finding", () => {
  expect(render(reportOf([finding]), "compact")).toBe("a b/.mcp.json:12: medium TW201 any release runs");
  expect(render(hostile, "compact").split("\n")).toHaveLength(2);
});

test("Markdown holds scanned text only inside code", () => {
  const outsideCode = render(hostile, "md").replace(/(?<!`)(`+)(?!`)[\s\S]*?(?<!`)\1(?!`)/g, "");
  expect(outsideCode).toContain("Remedy");
  expect(outsideCode).not.toMatch(/[<[`]|Fine/);
});

test("SARIF fits the official schema", () => {
  // It is written in draft 4; the keywords that it uses mean the same in draft 7.
  const {
    $schema: _draft,
    id: _id,
    ...schema
  } = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
  for (const report of [reportOf([]), reportOf([finding, { ...finding, line: 2 }]), hostile]) {
    validate(JSON.parse(render(report, "sarif")));
    expect(validate.errors).toBeNull();
  }
  const log = JSON.parse(render(reportOf([finding]), "sarif"));
  const [result] = log.runs[0].results;
  expect(result.locations[0].physicalLocation.artifactLocation.uri).toBe("a%20b/.mcp.json");
  expect(JSON.parse(render(hostile, "sarif")).runs[0].results[0].message.text).not.toContain("](");
  result.level = "grave";
  expect(validate(log)).toBe(false);
});

const chromium = systemProgram("chromium");

test.skipIf(!chromium)("a browser makes no element of scanned text", { timeout: 60_000 }, () => {
  const { write, home, env } = project();
  // Without its policy, so that the escaping alone is on trial.
  const page = write("report.html", render(hostile, "html").replace(/<meta http-equiv[^>]*>/, ""));
  const flags = ["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND", `--user-data-dir=${home}`];
  const { stdout } = spawnSync(chromium as string, [...flags, "--dump-dom", pathToFileURL(page).href], {
    env,
    encoding: "utf8",
  });
  expect(stdout).toContain("<title>Toolfence report: grade B</title>");
  expect(stdout).toContain("&lt;img src=x");
  expect(stdout).not.toMatch(/<img|<script/);
  expect(stdout.match(/<path /g)).toHaveLength(2);
});
