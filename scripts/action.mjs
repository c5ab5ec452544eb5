// The body of the GitHub Action (action.yml): a report for the log, a job summary, a SARIF file and the outputs.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const { INPUTS, TOOLFENCE_SCRIPT, RUNNER_TEMP, GITHUB_OUTPUT, GITHUB_STEP_SUMMARY } = process.env;
const LARGEST_SUMMARY = 1024 * 1024;

const inputs = JSON.parse(INPUTS);
if (!["scan", "verify"].includes(inputs.command)) {
  console.error("toolfence: the input `command` must be scan or verify");
  process.exit(2);
}
const flags = ["fail-on", "min-severity", "only", "baseline", "config"]
  .filter((name) => inputs[name])
  .map((name) => `--${name}=${inputs[name]}`);
const paths = inputs.paths.split(inputs.paths.includes("\n") ? /\r?\n/ : " ").filter(Boolean);

function report(format, output) {
  const args = [TOOLFENCE_SCRIPT, inputs.command, ...flags, `--format=${format}`, "--", ...paths];
  const { status } = spawnSync(process.execPath, args, { stdio: ["ignore", output, "inherit"] });
  if (status !== 0 && status !== 1) process.exit(2);
  return status;
}

/** Code scanning takes paths from the top of the repository, wherever the scan started. */
function rebase(run) {
  const root = path.relative(process.cwd(), fileURLToPath(run.originalUriBaseIds.SCANROOT.uri));
  const folders = root.split(path.sep).filter(Boolean).map(encodeURIComponent);
  for (const { locations } of [...run.results, ...run.invocations[0].toolExecutionNotifications]) {
    const { physicalLocation } = locations[0];
    physicalLocation.artifactLocation = { uri: [...folders, physicalLocation.artifactLocation.uri].join("/") };
  }
}

// Scanned text is about to enter the log, where the runner would obey a workflow command in it.
const resume = randomUUID();
fs.writeSync(1, `::stop-commands::${resume}\n`);
process.on("exit", () => fs.writeSync(1, `::${resume}::\n`));
process.exitCode = report(inputs.format, "inherit");

const folder = fs.mkdtempSync(path.join(RUNNER_TEMP, "toolfence-"));
const [sarifFile, markdownFile] = ["sarif", "md"].map((format) => {
  const file = path.join(folder, `report.${format}`);
  report(format, fs.openSync(file, "w"));
  return file;
});

const markdown = fs.readFileSync(markdownFile);
const summary = markdown.length > LARGEST_SUMMARY ? markdown.subarray(0, markdown.indexOf("\n## ")) : markdown;
fs.appendFileSync(GITHUB_STEP_SUMMARY, summary);

const sarif = JSON.parse(fs.readFileSync(sarifFile, "utf8"));
const [run] = sarif.runs;
rebase(run);
fs.writeFileSync(sarifFile, JSON.stringify(sarif));

const { score, grade, counts } = run.properties;
const { critical, high } = counts;
const outputs = { score, grade, findings: run.results.length, critical, high, "sarif-file": sarifFile };
for (const [name, value] of Object.entries(outputs)) fs.appendFileSync(GITHUB_OUTPUT, `${name}=${value}\n`);
