// `npm start` gives the tour; `npm start -- ARGS` runs the command where the person stands.
if (process.argv.length > 2) {
  process.chdir(process.env.INIT_CWD ?? ".");
  await import("../dist/toolfence.cjs");
} else {
  const { tsImport } = await import("tsx/esm/api");
  await tsImport("./tour.ts", import.meta.url);
}
