import fs from "node:fs";
import { build } from "esbuild";
import embedCedar from "./embed-cedar.mjs";

const { exports } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const common = { bundle: true, outdir: "dist", logLevel: "warning" };
const forNode = { ...common, platform: "node", target: "node20.19", mainFields: ["module", "main"] };

// The ESM build of tinyglobby calls `createRequire(import.meta.url)`, which breaks a user's bundle: CommonJS has no such
// URL, and the usual ESM banner declares the same name. So the library loads its CommonJS build.
const GLOB = "tinyglobby.cjs";
const commonJsGlob = {
  name: GLOB,
  setup({ onResolve, onEnd }) {
    onResolve({ filter: /^tinyglobby$/ }, () => ({ path: `./${GLOB}`, external: true }));
    onEnd(() => fs.writeFileSync(`dist/${GLOB}`, 'module.exports = require("tinyglobby");\n'));
  },
};

const library = {
  ...forNode,
  entryPoints: Object.values(exports).flatMap(
    ({ types }) => types?.replace(/^\.\/dist\/types(.*)\.d\.ts$/, "src$1.ts") ?? [],
  ),
  entryNames: "[name]",
  format: "esm",
  splitting: true,
  packages: "external",
  external: ["#cedar"],
  plugins: [commonJsGlob],
};

// The command takes its dependencies in, since Node needs twice as long to load them as hundreds of small files.
// Native code, and what only the gateway uses, stays outside.
const command = {
  ...forNode,
  entryPoints: { cli: "src/cli/main.ts", "hook-replies": "src/doors/hook/replies.ts" },
  format: "esm",
  splitting: true,
  external: ["#cedar", "libsql", "pg", "pino", "prom-client", "openid-client", "@modelcontextprotocol/client"],
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  metafile: true,
};

// CommonJS, because Node starts that sooner and a hook pays for every start.
const launcher = {
  ...forNode,
  entryPoints: { toolfence: "src/cli/launcher.ts" },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  banner: { js: "#!/usr/bin/env node" },
};

const consolePage = {
  ...common,
  entryPoints: [
    ...["app.ts", "style.css", "index.html", "icon.svg"].map((file) => `src/console/page/${file}`),
    "docs/refusals.md",
  ],
  entryNames: "[name]",
  format: "esm",
  loader: { ".html": "copy", ".svg": "copy", ".md": "copy" },
  outdir: "dist/page",
};

/** Code that is copied into a bundle takes its licence along. */
function noticesFor({ inputs }) {
  const folders = new Set(
    Object.keys(inputs).flatMap((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  return [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
    const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const texts = files.map((file) => fs.readFileSync(`${folder}/${file}`, "utf8"));
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
}

fs.rmSync("dist", { recursive: true, force: true });
embedCedar();
const [{ metafile }] = await Promise.all([command, library, launcher, consolePage].map((options) => build(options)));
fs.writeFileSync("dist/THIRD-PARTY.txt", noticesFor(metafile).join("\n\n"));
fs.chmodSync("dist/toolfence.cjs", 0o755);
