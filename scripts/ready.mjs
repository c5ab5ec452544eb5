// Installs what is missing, then builds. It runs before any dependency exists, so it is plain JavaScript.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { dependencies, devDependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const wanted = Object.keys({ ...dependencies, ...devDependencies });

if (!wanted.every((name) => fs.existsSync(`node_modules/${name}`))) {
  // Standard output stays empty: it may be about to carry MCP.
  const { status } = spawnSync("npm ci --include=dev --ignore-scripts --global=false", {
    shell: true,
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) process.exit(2);
}
await import("./bundle.mjs");
