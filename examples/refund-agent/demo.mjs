// Plays the whole story, with each part in a process of its own. Set TOOLFENCE_LEDGER_URL to play it on PostgreSQL.
import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const home = fs.mkdtempSync(path.join(os.tmpdir(), "refunds-"));
const env = {
  ...process.env,
  TOOLFENCE_HOME: home,
  REFUND_WEBHOOK_SECRET: `whsec_${randomBytes(32).toString("base64")}`,
};
const options = { cwd: import.meta.dirname, env };

const supervisor = spawn(process.execPath, ["supervisor.mjs"], { ...options, stdio: ["ignore", "pipe", "inherit"] });
const lines = createInterface(supervisor.stdout)[Symbol.asyncIterator]();
const supervisorSays = async () => (await lines.next()).value;

async function agent(...args) {
  const { stdout } = await promisify(execFile)(process.execPath, ["agent.mjs", ...args], options);
  return stdout.trim().split("\n");
}

try {
  env.REFUND_WEBHOOK_URL = await supervisorSays();
  console.log(`a large refund: ${await agent("customer-1", "20000", "order-1")}`);
  console.log(await supervisorSays());
  console.log(`the same call again: ${await agent("customer-1", "20000", "order-1")}`);

  // 300.00 of the day's limit is left. Three processes try to refund 100.00 three times each.
  const race = [2, 5, 8].map((first) =>
    agent("customer-1", "10000", ...[0, 1, 2].map((next) => `order-${first + next}`)),
  );
  const results = (await Promise.all(race)).flat();
  const count = (start) => results.filter((result) => result.startsWith(start)).length;
  console.log(`a race: ${count("refunded")} ran, ${count("LIMIT_EXCEEDED")} passed the limit`);
  console.log(`another customer: ${await agent("customer-2", "10000", "order-21")}`);
} finally {
  supervisor.kill();
  await once(supervisor, "exit");
  fs.rmSync(home, { recursive: true });
}
