// Installs what is missing, then builds. It runs before any dependency exists, so it is plain JavaScript.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { dependencies, devDependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const wanted = Object.keys({ ...dependencies, ...devDependencies });

if (!wanted.every((name) => fs.existsSync(`node_modules/${name}`))) {
  // `npm install -g` of a git URL passes its settings down, and the build tools would land in the global folder.
  const inherited = /^npm_config_(global|location|prefix|local_prefix|dry_run)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  // Standard output stays empty: it may be about to carry MCP.
  const options = { shell: true, env, stdio: ["ignore", 2, 2] };
  if (spawnSync("npm ci --include=dev --ignore-scripts --loglevel=error", options).status !== 0) process.exit(2);
}
await import("./bundle.mjs");
