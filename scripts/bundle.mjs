import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";

const { dependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const forNode = { bundle: true, platform: "node", target: "node20.19", outdir: "dist", logLevel: "warning" };
const commonJs = { ...forNode, format: "cjs", outExtension: { ".js": ".cjs" }, mainFields: ["module", "main"] };

/** Puts other text in place of the source files that match. Node reads through all of a bundle before it runs any. */
const replacing = (filter, contentsFor) => ({
  name: "replace",
  setup: (bundler) =>
    bundler.onLoad({ filter }, ({ path: file }) => {
      const contents = contentsFor(path.basename(file, ".ts"));
      return contents === undefined ? undefined : { contents };
    }),
});

/** A module's function of no arguments, replaced by the data that it returns. */
async function precomputed(entry, filter, name) {
  const { outputFiles } = await build({ ...forNode, entryPoints: [entry], format: "esm", write: false });
  const module = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  const json = JSON.stringify(module[name]());
  return replacing(filter, () => `export const ${name} = () => JSON.parse(${JSON.stringify(json)});`);
}

const phraseTable = await precomputed("src/scan/prose/phrase-table.ts", /prose.phrase-table\.ts$/, "phraseTable");

const modules = () =>
  build({
    ...forNode,
    entryPoints: {
      cli: "src/cli/main.ts",
      ...Object.fromEntries(
        ["index", "kernel", "verifier", "ai", "openai-agents", "mcp"].map((name) => [name, `src/doors/sdk/${name}.ts`]),
      ),
    },
    format: "esm",
    packages: "external",
    splitting: true,
    plugins: [phraseTable],
  });

const consolePage = () =>
  build({
    entryPoints: ["app.ts", "style.css", "index.html", "icon.svg"].map((file) => `src/console/page/${file}`),
    bundle: true,
    format: "esm",
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "dist/page",
    logLevel: "warning",
  });

// CommonJS, because Node starts that sooner and a hook pays for every start.
const launcher = () =>
  build({
    ...commonJs,
    entryPoints: { toolfence: "src/cli/launcher.ts" },
    banner: { js: "#!/usr/bin/env node" },
    external: ["./scan.cjs"],
    metafile: true,
  });

// What `proxy` and `scan` need in order to start. Node takes twice as long to load it as hundreds of small files.
const AT_START =
  "commander diff env-paths fastest-levenshtein ipaddr.js jsonc-parser picomatch toml-eslint-parser zod".split(" ");

const oneFile = {
  ...commonJs,
  define: { "import.meta.url": "importMetaUrl" },
  banner: { js: '"use strict"; const importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
  supported: { "dynamic-import": false },
  minifyWhitespace: true,
  lineLimit: 200,
  metafile: true,
};

/** These functions of a module, from a file beside the bundle that is loaded at their first call. */
const deferred = (filter, file, names) =>
  replacing(filter, () =>
    names.map((name) => `export const ${name} = (...args) => require("./${file}").${name}(...args);`).join(""),
  );

/** One command as one file. */
const quickStart = (command, inlined, plugins = []) =>
  build({
    ...oneFile,
    entryPoints: { [command]: "src/cli/main.ts" },
    external: ["./*.cjs", ...Object.keys(dependencies).filter((name) => ![...AT_START, ...inlined].includes(name))],
    plugins: [
      replacing(/cli[\\/]commands[\\/]/, (name) => (name === command ? undefined : "")),
      phraseTable,
      ...plugins,
    ],
  });

const deferredShellParser = deferred(/unbash.dist.parser\.js$/, "shell-parser.cjs", ["parse", "forEachChild"]);

const stdioProxy = () =>
  quickStart(
    "proxy",
    ["cross-spawn", "which", "unbash"],
    [
      // The launcher gives `--listen` and `--url` to the whole program.
      replacing(/(cli.run-gateway|mcp.http.upstream|mcp.client)\.ts$/, () => ""),
      deferred(/guard.read-command\.ts$/, "read-command.cjs", ["commandReader"]),
      deferredShellParser,
    ],
  );

const scan = () =>
  quickStart(
    "scan",
    ["tinyglobby", "unbash", "yaml"],
    [
      deferredShellParser,
      deferred(/tinyglobby.dist.index\.mjs$/, "glob.cjs", [
        "convertPathToPattern",
        "glob",
        "globSync",
        "isDynamicPattern",
      ]),
      deferred(/yaml.dist.index\.js$/, "yaml-parser.cjs", [
        "isAlias",
        "isMap",
        "isScalar",
        "isSeq",
        "parseAllDocuments",
      ]),
    ],
  );

const deferredParts = () =>
  build({
    ...oneFile,
    minifySyntax: true,
    plugins: [phraseTable],
    entryPoints: {
      "read-command": "src/guard/read-command.ts",
      "shell-parser": "unbash",
      "yaml-parser": "yaml",
      glob: "tinyglobby",
      "prose-worker": "src/cli/prose-worker.ts",
    },
  });

/** Code that is copied into a bundle takes its licence along. */
function noticesFor(builds) {
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {}));
  const folders = new Set(inputs.flatMap((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
    const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [
      `${name} ${version} (${license})`,
      ...files.map((file) => fs.readFileSync(`${folder}/${file}`, "utf8")),
    ].join("\n\n");
  });
}

fs.rmSync("dist", { recursive: true, force: true });
const builds = await Promise.all([modules(), consolePage(), launcher(), stdioProxy(), deferredParts(), scan()]);
fs.writeFileSync("dist/THIRD-PARTY.txt", noticesFor(builds).join("\n\n"));
fs.chmodSync("dist/toolfence.cjs", 0o755);
