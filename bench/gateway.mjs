// Median HTTP round trip of one tool call through the gateway, with every fence on, beside two bridges that enforce nothing.
//   npm install --prefix DIR supergateway@4.0.0 mcp-proxy@6.7.19
//   npm run build && unshare --net --map-root-user sh -c 'ip link set lo up && npx tsx bench/gateway.mjs DIR'
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { session } from "../test/gateway/client.ts";
import { startIssuer } from "../test/gateway/issuer.ts";
import { freePort } from "../test/support/postgres.ts";

const [ROUNDS, WARM_UP, CALLS] = [60, 20, 25];
assert.ok(process.argv[2], "give the folder in which supergateway and mcp-proxy are installed");
assert.ok(
  Object.values(os.networkInterfaces())
    .flat()
    .every(({ internal }) => internal),
  "supergateway listens on every interface: run this in a network namespace that has only loopback",
);
const ours = (file) => fileURLToPath(new URL(`../${file}`, import.meta.url));
const theirs = (file) => path.resolve(process.argv[2], "node_modules", file);
const server = [process.execPath, ours("node_modules/@modelcontextprotocol/server-everything/dist/index.js"), "stdio"];
const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "tf-bench-"));
const issuer = await startIssuer();

const toolfence = (effect) => (port) => {
  const config = path.join(cwd, `${effect}.toml`);
  const gateway = `[gateway]\nrequests_per_minute = 1000000\n[gateway.auth]\nissuer = "${issuer.url}"`;
  fs.writeFileSync(config, `${gateway}\n[tools."*/echo"]\neffects = ["${effect}"]\n`);
  return [ours("dist/toolfence.cjs"), "proxy", "--config", config, "--name", effect, "--listen", port, "--", ...server];
};
const COMMANDS = {
  "toolfence, read": toolfence("read"),
  "toolfence, write": toolfence("write"),
  supergateway: (port) => [
    theirs("supergateway/dist/index.js"),
    ...["--stdio", server.map((word) => JSON.stringify(word)).join(" "), "--port", port],
    ...["--outputTransport", "streamableHttp", "--stateful", "--logLevel", "none"],
  ],
  "mcp-proxy": (port) => [
    theirs("mcp-proxy/dist/bin/mcp-proxy.mjs"),
    "--host",
    "127.0.0.1",
    "--port",
    port,
    "--",
    ...server,
  ],
};

async function connect(origin) {
  const headers = { authorization: await issuer.bearer("bench", origin) };
  for (let tries = 0; ; tries++) {
    try {
      return await session(`${origin}/mcp`, { headers });
    } catch (error) {
      if (tries === 120) throw error;
      await sleep(500);
    }
  }
}

const children = [];
try {
  const arms = [];
  for (const [name, command] of Object.entries(COMMANDS)) {
    const port = String(await freePort());
    const env = { PATH: process.env.PATH, HOME: cwd, TOOLFENCE_HOME: path.join(cwd, port) };
    const log = fs.openSync(path.join(cwd, `${port}.log`), "w");
    children.push(spawn(process.execPath, command(port), { cwd, env, stdio: ["pipe", log, log] }));
    arms.push({ name, client: await connect(`http://127.0.0.1:${port}`), times: [] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { client, times } of arms) {
      for (let index = 0; index < CALLS; index++) {
        const message = `call ${round} ${index}`;
        const start = performance.now();
        const { result } = await client.call("echo", { message });
        if (round >= WARM_UP) times.push(performance.now() - start);
        assert.equal(result.content[0].text, `Echo: ${message}`);
      }
    }
  }
  const at = ({ times }, share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)];
  const bar = Math.min(...arms.slice(2).map((arm) => at(arm, 0.5)));
  for (const arm of arms) {
    const [median, tail] = [at(arm, 0.5), at(arm, 0.99)];
    console.log(
      `${arm.name.padEnd(18)} median ${median.toFixed(2)} ms  p99 ${tail.toFixed(2)} ms  ${(median / bar).toFixed(2)}x`,
    );
  }
  console.log(`load average ${os.loadavg()[0].toFixed(1)} on ${os.availableParallelism()} cores`);
  if (at(arms[0], 0.5) > bar) process.exitCode = 1;
} finally {
  await Promise.all(children.map((child) => child.kill() && new Promise((resolve) => child.once("exit", resolve))));
  issuer.close();
  fs.rmSync(cwd, { recursive: true, force: true });
}
