// Tries the packed library under the frameworks that are too large for `npm test`: about 1 GB, with Node 22 for Mastra.
// Linux only; needs PostgreSQL, `unshare` and `ip`.
// Usage: npm run test:frameworks -- [FOLDER [mastra | claude | next]...]. A FOLDER keeps the packages for the next run.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const PACKAGES = [
  ...["@anthropic-ai/claude-agent-sdk@0.3.358", "@anthropic-ai/sdk", "@modelcontextprotocol/sdk@1", "zod@4"],
  ...["@mastra/core@1.85.0", "ai@6", `node-linux-${process.arch}@22`, "next@16.5.3", "react@19", "react-dom@19"],
];

const repository = fileURLToPath(new URL("..", import.meta.url));
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-frameworks-")));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));
const [given = path.join(scratch, "app"), ...chosen] = process.argv.slice(2);
const app = path.resolve(given);
const [home, work] = [path.join(scratch, "home"), path.join(scratch, "work")];
for (const folder of [app, home, work]) fs.mkdirSync(folder, { recursive: true });
/** Only npm gets the real home. */
const env = {
  PATH: process.env.PATH,
  HOME: home,
  TOOLFENCE_HOME: path.join(scratch, "state"),
  NEXT_TELEMETRY_DISABLED: "1",
};

const inApp = (file: string): string => path.join(app, file);
const npm = (cwd: string, ...args: string[]): string =>
  execFileSync("npm", [...args, "--loglevel=error"], { cwd, encoding: "utf8" }).trim();

/** In a network of its own, which leads nowhere. */
function offline(cwd: string, ...argv: string[]): void {
  const script = 'ip link set lo up && exec "$@"';
  execFileSync("unshare", ["--map-root-user", "--net", "sh", "-c", script, "sh", ...argv], {
    cwd,
    env,
    stdio: "inherit",
  });
}

function install(): void {
  const tarball = npm(repository, "pack", "--pack-destination", scratch).split("\n").at(-1) ?? "";
  fs.writeFileSync(inApp("package.json"), '{"private":true,"type":"module"}');
  fs.rmSync(inApp("package-lock.json"), { force: true });
  npm(
    app,
    "install",
    "--prefix",
    app,
    "--prefer-offline",
    "--ignore-scripts",
    "--legacy-peer-deps",
    "--no-audit",
    path.join(scratch, tarball),
    ...PACKAGES,
  );
  fs.cpSync(path.join(repository, "test/frameworks"), app, { recursive: true });
  fs.cpSync(path.join(repository, "examples/frameworks"), inApp("recipes"), { recursive: true });
}

function claude(): void {
  const types = ["--typeRoots", path.join(repository, "node_modules/@types"), "--types", "node", "--skipLibCheck"];
  const tsc = [path.join(repository, "node_modules/typescript/bin/tsc"), "--strict", "--module", "nodenext"];
  offline(app, process.execPath, ...tsc, ...types, "claude-agent-sdk.mts");
  offline(work, process.execPath, inApp("claude-agent-sdk.mjs"));
}

/** The standalone folder is moved away first, so that nothing can be found in the app's own `node_modules`. */
async function next(): Promise<void> {
  offline(app, process.execPath, inApp("node_modules/next/dist/bin/next"), "build", "next");
  const deployed = path.join(scratch, "deployed");
  fs.cpSync(inApp("next/.next/standalone"), deployed, { recursive: true, verbatimSymlinks: true });
  const { freePort, startPostgres } = await import(path.join(repository, "test/support/postgres.ts"));
  const [postgres, port] = [await startPostgres(), await freePort()];
  const settings = { ...env, LEDGER_URL: await postgres.database(), PORT: String(port), HOSTNAME: "127.0.0.1" };
  const server = spawn(process.execPath, ["next/server.js"], {
    cwd: deployed,
    env: settings,
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    await once(server.stdout, "data");
    assert.equal(await (await fetch(`http://127.0.0.1:${port}/`)).text(), "refunded POLICY_DENIED");
  } finally {
    server.kill();
    postgres.remove();
  }
}

const mastra = (): void =>
  offline(work, inApp(`node_modules/node-linux-${process.arch}/bin/node`), inApp("mastra.mjs"));

install();
for (const [name, trial] of Object.entries({ mastra, claude, next })) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  await trial();
  console.log(`${name}: works`);
}
