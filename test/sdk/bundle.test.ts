import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { hasPostgres, startPostgres } from "../support/postgres.ts";
import { project, repository } from "../support/project.ts";

const REQUIRE = 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);';

describe.skipIf(!hasPostgres)("an agent on PostgreSQL, bundled by esbuild", () => {
  const servers = [];
  beforeAll(async () => void servers.push(await startPostgres()));
  afterAll(() => servers[0]?.remove());

  it.each([
    ["cjs", "agent.cjs", ""],
    ["esm", "agent.mjs", REQUIRE],
  ])("runs as one %s file, with no node_modules", async (format, name, js) => {
    const { cwd, env } = project({ "own.cedar": "" });
    const contents =
      'import { refundTwice } from "./test/frameworks/refund.mjs"; refundTwice({ policies: ["*.cedar"] }).then(console.log);';
    const outfile = path.join(cwd, name);
    const options = { bundle: true, platform: "node", format, banner: { js }, logLevel: "error" };
    await build({ stdin: { contents, resolveDir: repository }, outfile, ...options });
    const run = promisify(execFile)(process.execPath, [outfile], {
      cwd,
      env: { ...env, LEDGER_URL: await servers[0].database() },
    });
    expect((await run).stdout).toBe("refunded POLICY_DENIED\n");
  });
});
