// Writes the type declarations of the package's entry points, and of the files that those refer to.
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

process.chdir(path.join(import.meta.dirname, ".."));
const [folder = "dist/types"] = process.argv.slice(2);
const entries = Object.values(JSON.parse(fs.readFileSync("package.json", "utf8")).exports).filter(({ types }) => types);
const files = new Set(
  entries.map(({ types }) => path.normalize(types.replace(/^\.\/dist\/types(.*)\.d\.ts$/, "src$1.ts"))),
);

// Each file is translated alone, with no type checking, which takes a fraction of the time.
for (const fileName of files) {
  const { outputText, diagnostics } = ts.transpileDeclaration(fs.readFileSync(fileName, "utf8"), {
    fileName,
    reportDiagnostics: true,
    compilerOptions: { target: ts.ScriptTarget.ES2023, strict: true },
  });
  for (const { messageText } of diagnostics) {
    console.error(`${fileName}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`);
    process.exitCode = 1;
  }
  const text = outputText.replace(/ from "(\.[^"]*)\.ts"/g, (_, stem) => {
    files.add(path.join(path.dirname(fileName), `${stem}.ts`));
    return ` from "${stem}.js"`;
  });
  const target = path.join(folder, path.relative("src", fileName).replace(/\.ts$/, ".d.ts"));
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(target, text);
}
