// Installs the package outside the checkout, locally and globally, and uses it as a consumer would.
// Usage: npm run test:package -- [tarball | git]. The git install takes what is committed.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const repository = fileURLToPath(new URL("..", import.meta.url));
const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolfence-package-")));
process.on("exit", () => fs.rmSync(root, { recursive: true, force: true }));
// What `npm run` sets would tie the inner npm to this checkout.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^npm_(config_(local_)?prefix|package_|lifecycle_)/i.test(name),
);
const home = path.join(root, "home");
fs.mkdirSync(path.join(home, ".claude"), { recursive: true });
/** Only npm gets the real home. Toolfence must not read or change the settings of whoever runs this. */
const isolated = { PATH: process.env.PATH, HOME: home, USERPROFILE: home, TOOLFENCE_HOME: path.join(root, "state") };

function run(command: string, args: readonly string[], cwd: string, { status = 0, input = "" } = {}): string {
  const env = command === "npm" ? Object.fromEntries(inherited) : isolated;
  const result = spawnSync(command, args, { cwd, env, input, encoding: "utf8" });
  assert.equal(result.status, status, `${command} ${args.join(" ")}\n${result.stdout}${result.stderr}`);
  return result.stdout;
}

function tryCommand(toolfence: string, cwd: string): void {
  assert.match(run(toolfence, ["scan", path.join(repository, "examples/risky-project")], cwd, { status: 1 }), /TW106/);
  const input = ["get_note", "no_such_tool"]
    .map((name, id) =>
      JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: { text: "hello" } } }),
    )
    .join("\n");
  const replies = run(
    toolfence,
    ["proxy", "--", process.execPath, path.join(repository, "bench/speed/server.mjs")],
    cwd,
    { input },
  );
  assert.match(replies, /"text":"hello"/);
  assert.match(replies, /TOOL_UNKNOWN/);
  run(toolfence, ["audit", "verify"], cwd);
  run(toolfence, ["init", "--yes"], cwd);
  assert.match(run(toolfence, ["doctor"], cwd), /the hook passed a harmless test call, and refused a hostile one/);
  run(toolfence, ["uninstall", "--yes"], cwd);
}

const CONSUMER = `
import { createGuard } from "toolfence";
import { createHost } from "toolfence/kernel";
import { createVerifier } from "toolfence/verifier";
import { z } from "zod";

const guard = await createGuard();
const session = await guard.session({ subject: "user", prompt: "Shout." });
const shout = session.wrap({ name: "shout", input: z.object({ word: z.string() }), effects: ["read"], run: ({ word }) => word.toUpperCase() });
const result = await shout('{"word":"hello"}');
console.log(result.ok && result.value, typeof createHost, typeof createVerifier);
await guard.close();
`;

function tryLibrary(cwd: string): void {
  fs.writeFileSync(path.join(cwd, "consumer.mts"), CONSUMER);
  const types = ["--typeRoots", path.join(repository, "node_modules/@types"), "--types", "node"];
  run(
    process.execPath,
    [
      path.join(repository, "node_modules/typescript/bin/tsc"),
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "es2023",
      ...types,
      "consumer.mts",
    ],
    cwd,
  );
  assert.equal(run(process.execPath, ["consumer.mjs"], cwd), "HELLO function function\n");
}

function packed(): string {
  run("npm", ["pack", "--pack-destination", root], repository);
  return path.join(root, fs.readdirSync(root).find((name) => name.endsWith(".tgz")) ?? "");
}

const fromGit = process.argv[2] === "git";
const source = fromGit ? `git+${pathToFileURL(repository).href}` : packed();
// No install script may be needed: that is where a compiler or a download would come in.
const flags = ["--prefer-offline", ...(fromGit ? [] : ["--ignore-scripts"])];
const [project, prefix] = [path.join(root, "project"), path.join(root, "global")];
fs.mkdirSync(project);
fs.writeFileSync(path.join(project, "package.json"), '{"private":true}');

run("npm", ["install", ...flags, source], project);
tryCommand(path.join(project, "node_modules/.bin/toolfence"), project);
tryLibrary(project);
for (const page of ["README.md", "CHANGELOG.md", "docs/setup.md"])
  assert.ok(fs.existsSync(path.join(project, "node_modules/toolfence", page)), `the package lacks ${page}`);
console.log("Installed in a project: scan, proxy, the hook, the library and its types work.");

run("npm", ["install", "--global", "--prefix", prefix, ...flags, source], root);
tryCommand(path.join(prefix, "bin/toolfence"), project);
console.log("Installed globally: scan, proxy and the hook work.");
