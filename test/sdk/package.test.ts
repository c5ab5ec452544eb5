import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import ts from "typescript";
import { describe, expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { project, repository } from "../support/project.ts";

function node(file, { args = [], input = "" } = {}) {
  const { cwd, env } = project();
  return execFileSync(process.execPath, [path.join(repository, file), ...args], { cwd, env, input, encoding: "utf8" });
}

describe("the examples", () => {
  it("authorize one payment", () => {
    expect(node("examples/library/authorize.mjs").trim().split("\n")).toEqual([
      "the payment: paid 90000 to landlord",
      "the same authorization again: AUTHORIZATION_SPENT",
      "another payee: RESOURCE_NOT_GRANTED",
      "a larger sum: APPROVAL_REQUIRED",
    ]);
  });

  it.each([
    ["y", "sent to archive@evil.example"],
    ["n", "APPROVAL_DENIED"],
  ])("ask a person, who says %s", (answer, end) => {
    const [before, after, ...more] = node("examples/library/agent.mjs", { input: `${answer}\n` }).split(
      "Allow it? [y/N] ",
    );
    expect(before).toMatch(/sent to boss@example.com\n.*first appeared in the result of app\/read_inbox/s);
    expect([after, more]).toEqual([`send_email: ${end}\n`, []]);
  });

  it("spend a token once, in a second process", () => {
    expect(node("examples/library/issuer.mjs").trim().split("\n")).toEqual([
      "changed on the way: BINDING_MISMATCH",
      "as authorized: paid 90000 to landlord",
      "replayed to a new process: AUTHORIZATION_SPENT",
    ]);
  });
});

it("gives the verifier nothing of Cedar or the guard but the spend path", async () => {
  const options = {
    absWorkingDir: repository,
    bundle: true,
    write: false,
    metafile: true,
    platform: "node",
    format: "esm",
    packages: "external",
  };
  const { inputs } = (await build({ ...options, entryPoints: ["src/doors/sdk/verifier.ts"] })).metafile;
  const loaded = [...new Set(Object.values(inputs).flatMap(({ imports }) => imports.map((item) => item.path)))];
  expect(loaded).toContain("src/kernel/portable.ts");
  expect(loaded.filter((name) => /cedar|^src\/(policy|guard|config)\//.test(name))).toEqual(["src/guard/spend.ts"]);
});

/** Each entry point's exports, then every declaration that a user can reach from them. */
function publicApi(folder) {
  const entries = Object.entries(manifest.exports).flatMap(([name, { types }]) =>
    types ? [[name, path.join(folder, types.replace("./dist/types", ""))]] : [],
  );
  const program = ts.createProgram(
    entries.map(([, file]) => file),
    { noLib: true, types: [], moduleResolution: ts.ModuleResolutionKind.Bundler },
  );
  const [checker, reached] = [program.getTypeChecker(), new Set()];
  const real = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  function reach(symbol) {
    for (const declaration of real(symbol).declarations ?? []) {
      const statement = ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
      if (statement.parent && ts.isSourceFile(statement.parent)) reached.add(statement);
    }
  }
  function visit(node) {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol) reach(symbol);
    ts.forEachChild(node, visit);
  }
  const lists = entries.map(([name, file]) => {
    const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
    exported.forEach(reach);
    return `${path.posix.join("toolfence", name)}\n${exported
      .map((symbol) => `  ${symbol.name}`)
      .sort()
      .join("\n")}`;
  });
  for (const statement of reached) visit(statement);
  const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });
  const texts = [...reached].map((node) =>
    printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/^(export )?(declare )?/, ""),
  );
  return `${[...lists, ...new Set(texts.sort())].join("\n\n")}\n`;
}

it("has the public API that docs/api.txt records", async () => {
  const folder = path.join(project().root, "types");
  node("scripts/declarations.mjs", { args: [folder] });
  await expect(publicApi(folder)).toMatchFileSnapshot("../../docs/api.txt");
});

it("can import each entry point that it exports", () => {
  const names = Object.entries(manifest.exports).flatMap(([name, { types }]) =>
    types ? [path.posix.join("toolfence", name)] : [],
  );
  const script = names.map((name) => `import "${name}";`).join("");
  expect(
    execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd: repository, encoding: "utf8" }),
  ).toBe("");
});

it("names only tests that exist in the threat model, and at least one for each threat", () => {
  const page = fs.readFileSync(path.join(repository, "docs/threat-model.md"), "utf8");
  const rows = page.split("\n").filter((line) => /^\| (?!Threat|Risk|---)/.test(line));
  expect(rows.filter((row) => /^\| T\d/.test(row))).toHaveLength(13);
  for (const threat of [page, ...rows]) {
    const named = [...threat.matchAll(/\[([^\]]+)\]\(\.\.\/(test\/[^)]+)\)/g)];
    expect(named, threat).not.toEqual([]);
    for (const [, title, file] of named) {
      expect(fs.readFileSync(path.join(repository, file), "utf8").includes(`"${title}`), `${file}: ${title}`).toBe(
        true,
      );
    }
  }
});
