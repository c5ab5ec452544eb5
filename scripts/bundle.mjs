import fs from "node:fs";
import { build } from "esbuild";

const shared = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  packages: "external",
  outdir: "dist",
  logLevel: "warning",
};
const entryPoints = {
  cli: "src/cli/main.ts",
  index: "src/doors/sdk/index.ts",
  kernel: "src/doors/sdk/kernel.ts",
  verifier: "src/doors/sdk/verifier.ts",
  ai: "src/doors/sdk/ai.ts",
  "openai-agents": "src/doors/sdk/openai-agents.ts",
  mcp: "src/doors/sdk/mcp.ts",
};

fs.rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({
    ...shared,
    entryPoints,
    format: "esm",
    splitting: true,
  }),
  build({
    entryPoints: ["app.ts", "style.css", "index.html", "icon.svg"].map((file) => `src/console/page/${file}`),
    bundle: true,
    format: "esm",
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "dist/page",
    logLevel: "warning",
  }),
  // The launcher is CommonJS because Node starts that sooner, and a hook pays for every start.
  build({
    ...shared,
    entryPoints: { toolfence: "src/cli/launcher.ts" },
    format: "cjs",
    packages: "bundle",
    outExtension: { ".js": ".cjs" },
    banner: { js: "#!/usr/bin/env node" },
    plugins: [
      {
        name: "main-stays-a-module",
        setup: (bundler) =>
          bundler.onResolve({ filter: /^\.\/main\.ts$/ }, () => ({ path: "./cli.js", external: true })),
      },
    ],
  }),
]);
fs.chmodSync("dist/toolfence.cjs", 0o755);
