// Runs the official MCP conformance suite against the fixture server: directly, and through the gateway.
//   npm install --prefix DIR node@22 @modelcontextprotocol/conformance@0.2.0-alpha.12
//   npm run build && npx tsx scripts/conformance.mjs DIR
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { startFixture } from "../test/gateway/fixture/http.ts";
import { spawnGateway } from "../test/gateway/process.ts";

if (!process.argv[2]) throw new Error("give the folder in which the suite and Node 22 are installed");
const installed = (name) => path.resolve(process.argv[2], "node_modules", name);
const suite = installed("@modelcontextprotocol/conformance");
const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "tf-conformance-"));
const env = { PATH: process.env.PATH, HOME: cwd, TOOLFENCE_HOME: path.join(cwd, "state") };
// Every fence stays on. The fixture's tools change nothing, so none of them needs a person.
fs.writeFileSync(path.join(cwd, "toolfence.toml"), '[tools."*"]\neffects = ["read"]\n');

/** Each scored scenario's checks. */
async function run(url, revision) {
  const out = fs.mkdtempSync(path.join(cwd, "results-"));
  const args = [path.join(suite, "dist/index.js"), "server", "--url", url, "--requirements", revision, "-o", out];
  // Its exit status also counts scenarios that are not scored.
  await new Promise((done) => execFile(installed("node/bin/node"), args, { timeout: 600_000, maxBuffer: 1e8 }, done));
  const { server: scored } = parse(fs.readFileSync(path.join(suite, "requirements", `${revision}.yaml`), "utf8"));
  return scored.map((scenario) => {
    const folder = fs.readdirSync(out).find((name) => new RegExp(`^server-${scenario}-\\d{4}-`).test(name));
    return { scenario, checks: folder ? JSON.parse(fs.readFileSync(path.join(out, folder, "checks.json"))) : [] };
  });
}

const passes = ({ checks }) => checks.length > 0 && checks.every(({ status }) => status !== "FAILURE");
const verdicts = ({ checks }) =>
  checks.filter(({ status }) => status !== "INFO").map(({ id, status }) => `${id}: ${status}`);

const fixture = await startFixture();
const stdio = fileURLToPath(new URL("../test/gateway/fixture/stdio.ts", import.meta.url));
const gatewayTo = (...server) => spawnGateway(["--config", "toolfence.toml", ...server], { cwd, env });
const arms = {
  direct: fixture,
  "gateway to HTTP": await gatewayTo("--url", fixture.url),
  "gateway to stdio": await gatewayTo("--", installed("node/bin/node"), "--experimental-strip-types", stdio),
};
try {
  for (const revision of ["2025-11-25", "2026-07-28"]) {
    let direct;
    for (const [name, { url }] of Object.entries(arms)) {
      const results = await run(url, revision);
      direct ??= results;
      console.log(`${revision}  ${name}: ${results.filter(passes).length} of ${results.length} scenarios pass`);
      for (const [index, result] of results.entries()) {
        const lost = verdicts(direct[index]).filter((verdict) => !verdicts(result).includes(verdict));
        if (!passes(result) || lost.length > 0) process.exitCode = 1;
        for (const verdict of lost) console.log(`  ${result.scenario}: only when direct, ${verdict}`);
        for (const { id, status, errorMessage } of result.checks)
          if (status === "FAILURE" || status === "WARNING")
            console.log(`  ${result.scenario}: ${id}: ${status}: ${errorMessage}`);
      }
    }
  }
} finally {
  await Promise.all(Object.values(arms).map((arm) => (arm.stop ?? arm.close)()));
  fs.rmSync(cwd, { recursive: true, force: true });
}
