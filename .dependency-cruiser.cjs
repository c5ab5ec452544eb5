// Top to bottom. A folder imports only from rows below its own.
const rows = [
  ["cli"],
  ["console", "install", "sweep"],
  ["doors"],
  ["guard"],
  ["registry"],
  ["manifest"],
  ["mcp", "config", "ledger", "discover", "sandbox", "undo"],
  ["process"],
  ["scan", "policy", "lineage", "contract"],
  ["effects"],
  ["kernel", "surface", "knowledge"],
  ["text"],
];
const pure = rows.slice(-4).flat();
const under = (folders) => `^src/(${folders.join("|")})/`;

const layerRules = rows.flatMap((row, index) =>
  row.map((folder) => ({
    name: `${folder}-imports-only-lower-rows`,
    severity: "error",
    from: { path: under([folder]) },
    to: { path: "^src/", pathNot: under([folder, ...rows.slice(index + 1).flat()]) },
  })),
);

module.exports = {
  forbidden: [
    ...layerRules,
    { name: "every-file-is-in-a-row", severity: "error", from: { path: "^src/", pathNot: under(rows.flat()) }, to: {} },
    {
      name: "only-process-starts-processes",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/process/" },
      to: {
        path: "^(node:)?(child_process|cluster)$|node_modules/(cross-spawn|@modelcontextprotocol/(sdk/.*/client|client/.*)/stdio)",
      },
    },
    {
      name: "no-io-in-pure-folders",
      severity: "error",
      from: { path: under(pure) },
      to: { path: "^(node:)?(fs|fs/promises|net|http|https|http2|dns|dns/promises|dgram|tls|os)$" },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true },
    },
    {
      name: "no-development-dependencies-at-run-time",
      severity: "error",
      from: { path: "^src/" },
      to: { dependencyTypes: ["npm-dev"], dependencyTypesNot: ["type-only", "npm-peer"] },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    preserveSymlinks: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default", "types"] },
  },
};
